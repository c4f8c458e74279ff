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

// WithJob calls use with everything that a run reads and writes, and clears up after it.
func WithJob(ctx context.Context, t *Trainer, run curate.Run, use func(trainer.Job) error) error {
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
	return use(trainer.Job{
		Request: run.Request, Dataset: version.String(), Features: version.Manifest.Extractor, Hub: t.Models.Hub,
		Data: trainer.Data{
			Source:  dataset.Stored{Manifest: version.Manifest, Objects: t.Blobs},
			Extract: t.Models.Features,
			Cache:   t.Blobs,
		},
		Checkpoints: blob.Folder{Store: t.Blobs, Prefix: run.Prefix, Scratch: scratch},
		Report: func(progress trainer.Progress) {
			report(ctx, progress)
			metrics.TrainedSamples.WithLabelValues(run.String()).Add(float64(progress.Samples))
			metrics.TrainingLoss.WithLabelValues(run.String()).Set(progress.Loss)
		},
	})
}

// Train takes a run to its last step, from wherever any worker left it.
func (t *Trainer) Train(ctx context.Context, id int64) error {
	run, err := curate.Curator{Catalog: t.Catalog}.RunByID(ctx, id)
	if err != nil {
		return err
	}
	return WithJob(ctx, t, run, func(job trainer.Job) error {
		record, err := trainer.Train(ctx, job)
		if err != nil {
			return err
		}
		return t.Catalog.SaveRecord(ctx, id, record)
	})
}

// Score evaluates a run's best model on the held-out splits.
func (t *Trainer) Score(ctx context.Context, id int64) error {
	run, err := curate.Curator{Catalog: t.Catalog}.RunByID(ctx, id)
	if err != nil || run.Reports != nil {
		return err
	}
	return WithJob(ctx, t, run, func(job trainer.Job) error {
		reports, err := job.Score(ctx, dataset.Validation, dataset.Test)
		if err != nil {
			return fmt.Errorf("score %s: %w", run, err)
		}
		return t.Catalog.SaveReports(ctx, id, reports)
	})
}
