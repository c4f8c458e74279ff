package activities

import (
	"context"
	"fmt"
	"os"

	"waldo/internal/curate"
	"waldo/internal/dataset"
	"waldo/internal/model/analysis"
	"waldo/internal/servers/metrics"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A Trainer has the activities of the train queue.
type Trainer struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Models  *analysis.Models
}

func (t *Trainer) curator() curate.Curator { return curate.Curator{Catalog: t.Catalog, Blobs: t.Blobs} }

// withJob calls use with everything that a run reads and writes, and clears up after it. Each attempt reads the version
// afresh, so one that fails because a sample was removed meanwhile is followed by one that does without it.
func (t *Trainer) withJob(ctx context.Context, run curate.Run, use func(trainer.Job) error) error {
	version, err := t.Catalog.VersionByID(ctx, run.VersionID)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "waldo-train-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	defer metrics.TrainingLoss.DeleteLabelValues(run.String())
	checkpoints := blob.Folder{Store: t.Blobs, Prefix: run.Prefix, Scratch: scratch}
	return use(trainer.Job{
		Request: run.Request, Dataset: version.String(), Features: version.Manifest.Extractor, Hub: t.Models.Hub,
		Data: t.curator().TrainingData(version, t.Models, func(progress trainer.Progress) {
			report(ctx, progress)
			metrics.TrainedSamples.WithLabelValues(run.String()).Add(float64(progress.Samples))
			metrics.TrainingLoss.WithLabelValues(run.String()).Set(progress.Loss)
		}),
		Checkpoints: checkpoints,
		FromModel:   func(ctx context.Context) (string, error) { return checkpoints.Fetch(ctx, trainer.StartFile) },
	})
}

// Train takes a run to its last step, from wherever any worker left it.
func (t *Trainer) Train(ctx context.Context, id int64) error {
	run, err := t.curator().RunByID(ctx, id)
	if err != nil {
		return err
	}
	return t.withJob(ctx, run, func(job trainer.Job) error {
		record, err := trainer.Train(ctx, job)
		if err != nil {
			return err
		}
		return t.curator().EndTraining(ctx, run, record)
	})
}

// Score evaluates a run's best model on the held-out splits.
func (t *Trainer) Score(ctx context.Context, id int64) error {
	run, err := t.curator().RunByID(ctx, id)
	if err != nil || run.Reports != nil {
		return err
	}
	return t.withJob(ctx, run, func(job trainer.Job) error {
		reports, err := job.Score(ctx, dataset.Validation, dataset.Test)
		if err != nil {
			return fmt.Errorf("score %s: %w", run, err)
		}
		return t.Catalog.SaveReports(ctx, id, reports)
	})
}
