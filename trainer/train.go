package trainer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"runtime"
	"time"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

// ErrUntrainable marks a failure that would happen again.
var ErrUntrainable = errors.New("cannot train")

// A Job is one training run.
type Job struct {
	Request     Request
	Data        Data
	Dataset     string // names the data in the checkpoints
	Features    string // names what made its features
	Checkpoints Checkpoints
	Hub         hub.Hub
	Report      func(Progress) // called after each step

	// SaveEvery is the least time between two checkpoints to resume from. Zero means a minute.
	SaveEvery time.Duration
}

// Progress is how far a run has come.
type Progress struct {
	Step        int     `json:"step"`
	Steps       int     `json:"steps"`
	Loss        float64 `json:"loss"`
	Samples     int     `json:"samples"` // in the latest step
	Tokens      int     `json:"tokens"`  // their words and boxes
	SecondsLeft int     `json:"seconds_left"`
}

// Left is how long the rest of the run should take.
func (p Progress) Left() time.Duration { return time.Duration(p.SecondsLeft) * time.Second }

// run is a job in memory.
type run struct {
	Job
	linker    *Linker
	optimizer *torch.AdamW
}

// Train carries a job to its last step, from its latest checkpoint if it has one, and leaves the best model among the
// checkpoints.
func Train(ctx context.Context, job Job) (Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run{Job: job}
	defer r.close()
	if finished, err := r.begin(ctx); err != nil || r.linker == nil {
		return finished, err
	}
	record := &r.linker.Record
	c := record.Config
	batches := newStream(ctx, c, r.linker.tokenizer, job.Data, &record.Cursors)
	if job.SaveEvery == 0 {
		job.SaveEvery = time.Minute
	}

	started, firstStep, nextSave := time.Now(), record.Step, time.Now().Add(job.SaveEvery)
	for record.Step < c.Steps {
		if err := ctx.Err(); err != nil {
			return Record{}, err
		}
		record.Step++
		progress, err := r.step(batches)
		if err != nil {
			return Record{}, err
		}
		slog.Debug("trained",
			"step", progress.Step, "samples", progress.Samples, "tokens", progress.Tokens, "loss", progress.Loss)
		record.LossSum += progress.Loss
		if record.Step%c.ValidateEvery == 0 || record.Step == c.Steps {
			if err := r.validate(ctx); err != nil {
				return Record{}, err
			}
		}
		if now := time.Now(); now.After(nextSave) && record.Step < c.Steps {
			weights, moments := &r.linker.model.store, &r.optimizer.State
			if err := record.save(ctx, job.Checkpoints, ResumeFile, r.linker.options, weights, moments); err != nil {
				return Record{}, fmt.Errorf("save step %d: %w", record.Step, err)
			}
			// However slow storage is, saving takes a twentieth of the time at most.
			nextSave = time.Now().Add(max(job.SaveEvery, 20*time.Since(now)))
		}
		// The first step waits for data, so the speed is taken from those after it.
		if record.Step == firstStep+1 {
			started = time.Now()
		}
		perStep := time.Since(started).Seconds() / float64(max(record.Step-firstStep-1, 1))
		progress.SecondsLeft = int(perStep * float64(c.Steps-record.Step))
		job.Report(progress)
	}
	// The record alone marks the run as finished, and frees the optimizer's space.
	return *record, record.save(ctx, job.Checkpoints, ResumeFile, r.linker.options)
}

func computeOptions() torch.Options {
	return torch.Options{Device: torch.BestDevice(), Threads: runtime.GOMAXPROCS(0)}
}

// begin makes the model and optimizer, from the latest checkpoint or from the start. For a run that has finished it
// makes neither, and gives the record.
func (r *run) begin(ctx context.Context) (finished Record, err error) {
	if err := r.Request.Check(); err != nil {
		return finished, fmt.Errorf("%w: %w", ErrUntrainable, err)
	}
	_, samples := r.Data.Source.Size(dataset.Train)
	c := Configure(r.Request, samples)
	build := func(record Record, weights torch.Source) (err error) {
		if r.linker, err = newLinker(ctx, r.Hub, record, weights); err != nil {
			return err
		}
		return torch.Run(r.linker.options, func(s *torch.Scope) {
			saved := weights
			if record.Step == 0 {
				saved = torch.NoTensors
			}
			r.optimizer = newOptimizer(s, r.linker.model, saved)
		})
	}
	err = readCheckpoint(ctx, r.Checkpoints, ResumeFile, func(record Record, weights torch.Source) error {
		if !reflect.DeepEqual(record.Config, c) || record.Dataset != r.Dataset {
			return fmt.Errorf("%w: the checkpoint there is of a run with other settings or data", ErrUntrainable)
		}
		if record.Step == c.Steps {
			finished = record
			return nil
		}
		return build(record, weights)
	})
	if !missing(err) {
		return finished, err
	}
	record := Record{Format: checkpointFormat, Config: c, Dataset: r.Dataset, Features: r.Features}
	return finished, withStartingWeights(ctx, r.Hub, c, func(weights torch.Source) error {
		return build(record, weights)
	})
}

func withStartingWeights(ctx context.Context, from hub.Hub, c Config, use func(torch.Source) error) error {
	if !c.uses(Pretraining) {
		return use(fresh(c))
	}
	if c.UNITER != "" {
		checkpoint, err := torch.ReadPickle(c.UNITER)
		if err == nil {
			err = use(pretrained(checkpoint, "uniter.").Or(fresh(c)))
		}
		if err != nil {
			return fmt.Errorf("%w from the UNITER checkpoint: %w", ErrUntrainable, err)
		}
		return nil
	}
	path, err := from.Path(ctx, hub.BERT, hub.Weights)
	if err != nil {
		return err
	}
	weights, err := torch.OpenWeights(path)
	if err != nil {
		return err
	}
	defer weights.Close()
	return use(pretrained(weights.Read, "bert.").Or(fresh(c)))
}

// step takes one optimizer step.
func (r *run) step(from *stream) (Progress, error) {
	record := &r.linker.Record
	c := record.Config
	progress := Progress{Step: record.Step, Steps: c.Steps}
	batches, err := from.step(record.Step)
	if err != nil {
		return progress, err
	}
	options := r.linker.options
	options.Training, options.Mixed = true, !c.Float32
	terms, norm := map[string]float64{}, 0.0
	err = torch.Run(options, func(s *torch.Scope) {
		// Seeding each step leaves no random state to save.
		s.Seed(int64(dataset.Rank(c.Seed, fmt.Sprint(record.Step)) >> 1))
		for _, b := range batches {
			s.Discard(func() {
				total := s.Zeros(1)
				for _, term := range losses(s, c, b, r.linker.model.forward(s, b)) {
					terms[term.name] += float64(term.value.Values()[0]) / float64(len(batches))
					total = total.Add(term.value)
				}
				total.Scale(1 / float64(len(batches))).Backward()
			})
			for _, e := range b.examples {
				progress.Samples, progress.Tokens = progress.Samples+1, progress.Tokens+e.length()
			}
		}
		norm = r.optimizer.Step(s, record.Step, c.learningRate(record.Step))
	})
	for _, name := range []string{Intra, Inter, Null, presence, transport} {
		progress.Loss += terms[name]
	}
	if err == nil && (math.IsNaN(progress.Loss+norm) || math.IsInf(progress.Loss+norm, 0)) {
		err = fmt.Errorf("%w: at step %d the losses are %v and the gradient's norm is %g; "+
			"check the batch that starts with sample %s",
			ErrUntrainable, record.Step, terms, norm, batches[0].examples[0].ID)
	}
	return progress, err
}

// validate saves the model if it is the best so far. Without a validation split, the last is the best.
func (r *run) validate(ctx context.Context) error {
	record := &r.linker.Record
	report, err := r.linker.Evaluate(ctx, r.Data, dataset.Validation)
	if err != nil {
		return err
	}
	steps := (record.Step-1)%record.Config.ValidateEvery + 1
	point, best := Point{Step: record.Step, Loss: record.LossSum / float64(steps)}, record.Step == record.Config.Steps
	record.LossSum = 0
	if report.Links > 0 {
		point.Accuracy, best = new(report.Methods[Model].Accuracy), true
		for _, earlier := range record.Curve {
			best = best && *point.Accuracy >= *earlier.Accuracy
		}
	}
	record.Curve = append(record.Curve, point)
	if !best {
		return nil
	}
	record.BestStep = record.Step
	return record.save(ctx, r.Checkpoints, ModelFile, r.linker.options, &r.linker.model.store)
}

func (r *run) close() {
	if r.linker != nil {
		r.linker.Close()
	}
	if r.optimizer != nil {
		r.optimizer.State.Close()
	}
}
