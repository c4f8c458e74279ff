package trainer

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/trainer/builtin"
)

// begin reads the data, and makes the model and optimizer, from the latest checkpoint or from the start. For a run
// that has finished it makes neither, and gives the record.
func (r *run) begin(ctx context.Context) (finished Record, err error) {
	if err := r.Request.Check(); err != nil {
		return finished, fmt.Errorf("%w: %w", ErrUntrainable, err)
	}
	found := false
	err = readCheckpoint(ctx, r.Checkpoints, ResumeFile, func(record Record, weights torch.Source) error {
		found, finished = true, record
		return r.resume(ctx, record, weights)
	})
	if found || !missing(err) {
		return finished, err
	}
	return finished, r.start(ctx)
}

// resume keeps the checkpoint's settings, even if the data has lost samples since, or the presets have changed.
func (r *run) resume(ctx context.Context, record Record, weights torch.Source) error {
	if !record.wasAsked(r.Request) {
		return fmt.Errorf("%w: the checkpoint there is of a run with other settings; choose another --out or --as",
			ErrUntrainable)
	}
	otherData := fmt.Errorf("%w: the checkpoint there is of a run on other data or labels; choose another --out, "+
		"and add --from-model to go on from it", ErrUntrainable)
	if record.Dataset != r.Dataset {
		return otherData
	}
	finished := record.Step == record.Config.Steps
	if finished && r.Data.Frozen {
		return nil
	}
	if err := r.readData(ctx, record.Config); err != nil {
		return err
	}
	switch {
	case record.Content == "" && !r.Data.Frozen:
		slog.Warn("the checkpoint is of an earlier waldo, and cannot show whether the labels have changed since")
	case record.Content != r.data.digest():
		return otherData
	}
	if finished {
		return nil
	}
	return r.build(ctx, record, weights, weights)
}

// wasAsked reports whether the record is of a run with this request.
func (record Record) wasAsked(r Request) bool {
	if record.Asked != nil {
		return reflect.DeepEqual(*record.Asked, r)
	}
	// Format 1 has the request only as its preset completed it.
	c := record.Config
	r.Head, r.Steps, r.Rate = cmp.Or(r.Head, c.Head), cmp.Or(r.Steps, c.Steps), cmp.Or(r.Rate, c.Rate)
	return reflect.DeepEqual(c.Request, r)
}

func (r *run) readData(ctx context.Context, c Config) (err error) {
	splits := []string{dataset.Train, dataset.Validation}
	if !r.Data.Frozen {
		splits = dataset.Splits
	}
	r.data, err = r.Data.read(ctx, c.needs(), splits...)
	if err == nil && r.data.links == 0 {
		err = fmt.Errorf("%w: no training sample has a link", ErrUntrainable)
	}
	return err
}

func (r *run) start(ctx context.Context) error {
	c := Configure(r.Request, 0)
	if err := r.readData(ctx, c); err != nil {
		return err
	}
	samples := r.data.examples
	if !c.corrects() {
		_, samples = r.Data.Source.Size(dataset.Train)
	}
	c = Configure(r.Request, samples)
	record := Record{
		Format: checkpointFormat, Config: c, Asked: &r.Request,
		Dataset: r.Dataset, Content: r.data.digest(), Features: r.Features,
	}
	if c.corrects() {
		record.Builtin, record.Features = builtin.Version, siglip.Version
	}
	if c.FromModel == "" {
		return withStartingWeights(ctx, r.Hub, c, func(weights torch.Source) error {
			return r.build(ctx, record, weights, torch.NoTensors)
		})
	}
	path, err := r.FromModel(ctx)
	if missing(err) {
		return fmt.Errorf("%w from %s: %w", ErrUntrainable, c.FromModel, err)
	} else if err != nil {
		return err
	}
	return readCheckpointFile(path, c.FromModel, func(parent Record, weights torch.Source) error {
		if err := cmp.Or(parent.checkInputs(), parent.Config.checkSameNetwork(c)); err != nil {
			return err
		}
		record.InheritedTrust, record.Earlier = parent.Trust, parent.Datasets()
		// The weights fit the inputs that they were trained on.
		record.Builtin, record.Config.Layout = parent.Builtin, parent.Config.Layout
		return r.build(ctx, record, weights, torch.NoTensors)
	})
}

// checkSameNetwork refuses to go on from a model with other weights than the run needs.
func (c Config) checkSameNetwork(other Config) error {
	differs := func(part string) bool { return c.uses(part) != other.uses(part) }
	if c.Head != other.Head || c.Layers != other.Layers || slices.ContainsFunc([]string{Visual, Spatial}, differs) {
		return fmt.Errorf("%w from %s, which was trained with --preset %s --head %s and --without %q; "+
			"leave those flags out to keep them", ErrUntrainable, other.FromModel, c.Preset, c.Head, c.Without)
	}
	return nil
}

func (r *run) build(ctx context.Context, record Record, weights, moments torch.Source) (err error) {
	r.linker, err = newLinker(ctx, r.Hub, record, weights)
	if err != nil {
		return err
	}
	return torch.Run(r.linker.options, func(s *torch.Scope) { r.optimizer = newOptimizer(s, r.linker, moments) })
}
