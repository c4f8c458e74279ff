package trainer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/servers/parallel"
)

// ErrUntrainable marks a failure that would happen again.
var ErrUntrainable = errors.New("cannot train")

// A Job is one training run.
type Job struct {
	Request     Request
	Data        Data
	Dataset     string // names the data in the checkpoints
	Features    string // names the detector that made its stored features
	Checkpoints Checkpoints
	Hub         hub.Hub
	// FromModel gives a local path to the model that the request names. It is called only if the run has no checkpoint.
	FromModel func(context.Context) (path string, err error)

	// SaveEvery is the least time between two checkpoints to resume from. Zero means a minute.
	SaveEvery time.Duration
}

// The stages that come before the first step.
const (
	ReadingStage = "reading"
	FeatureStage = "features"
)

// Progress is how far a run has come.
type Progress struct {
	// Stage is empty once the steps have begun. Until then, Done and Total count its samples.
	Stage string `json:"stage,omitempty"`
	Done  int    `json:"done,omitempty"`
	Total int    `json:"total,omitempty"`

	Step        int     `json:"step"`
	Steps       int     `json:"steps"`
	Loss        float64 `json:"loss"`
	Samples     int     `json:"samples"` // in the latest step
	Tokens      int     `json:"tokens"`  // their words and boxes
	SecondsLeft int     `json:"seconds_left"`
}

// Left is how long the rest of the stage, or of the steps, should take. It is zero while that is not known.
func (p Progress) Left() time.Duration { return time.Duration(p.SecondsLeft) * time.Second }

// run is a job in memory.
type run struct {
	Job
	data      *prepared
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
	if err := r.data.extract(ctx); err != nil {
		return Record{}, err
	}
	record := &r.linker.Record
	c := record.Config
	batches := newStream(ctx, c, r.linker.tokenizer, r.data, &record.Cursors)
	saveEvery := cmp.Or(job.SaveEvery, time.Minute)

	started, firstStep, nextSave := time.Now(), record.Step, time.Now().Add(saveEvery)
	for record.Step < c.Steps {
		if err := ctx.Err(); err != nil {
			return Record{}, err
		}
		record.Step++
		stepStarted := time.Now()
		progress, err := r.step(batches)
		if err != nil {
			return Record{}, err
		}
		slog.Debug("trained", "step", progress.Step, "samples", progress.Samples, "tokens", progress.Tokens,
			"loss", progress.Loss, "seconds", time.Since(stepStarted).Seconds())
		record.LossSum += progress.Loss
		if err := r.addPoint(ctx); err != nil {
			return Record{}, err
		}
		if now := time.Now(); now.After(nextSave) && record.Step < c.Steps {
			weights, moments := &r.linker.store, &r.optimizer.State
			if err := record.save(ctx, job.Checkpoints, ResumeFile, r.linker.options, weights, moments); err != nil {
				return Record{}, fmt.Errorf("save step %d: %w", record.Step, err)
			}
			// However slow storage is, saving takes a twentieth of the time at most.
			nextSave = time.Now().Add(max(saveEvery, 20*time.Since(now)))
		}
		// The first step warms caches up, so the speed is taken from those after it.
		if record.Step == firstStep+1 {
			started = time.Now()
		}
		perStep := time.Since(started).Seconds() / float64(max(record.Step-firstStep-1, 1))
		progress.SecondsLeft = int(perStep * float64(c.Steps-record.Step))
		job.Data.report(progress)
	}
	// The record alone marks the run as finished, and frees the optimizer's space.
	return *record, record.save(ctx, job.Checkpoints, ResumeFile, r.linker.options)
}

func computeOptions() torch.Options {
	return torch.Options{Device: torch.BestDevice(), Threads: parallel.Cores()}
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
	precision := c.precision(thisMachine(options.Device))
	record.notePrecision(precision)
	options.Training, options.Mixed = true, precision != Float32
	terms, norm := map[string]float64{}, 0.0
	err = torch.Run(options, func(s *torch.Scope) {
		// Seeding each step leaves no random state to save.
		s.Seed(int64(dataset.Rank(c.Seed, fmt.Sprint(record.Step)) >> 1))
		for _, b := range batches {
			s.Discard(func() {
				total := s.Zeros(1)
				for _, term := range r.linker.losses(s, b) {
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
	for _, name := range slices.Sorted(maps.Keys(terms)) {
		progress.Loss += terms[name]
	}
	if err == nil && (math.IsNaN(progress.Loss+norm) || math.IsInf(progress.Loss+norm, 0)) {
		err = fmt.Errorf("%w: at step %d the losses are %v and the gradient's norm is %g; "+
			"check the batch that starts with sample %s",
			ErrUntrainable, record.Step, terms, norm, batches[0].examples[0].ID)
	}
	return progress, err
}

func (r *run) close() {
	if r.data != nil {
		r.data.close()
	}
	if r.linker != nil {
		r.linker.Close()
	}
	if r.optimizer != nil {
		r.optimizer.State.Close()
	}
}
