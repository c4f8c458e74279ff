package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"waldo/internal/curate/annotate"
	"waldo/internal/model/analysis"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// An Annotator has the activities that run the mining models.
type Annotator struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Models  *analysis.Models
}

// Annotate finds the people and faces in a batch's photos, and links them with the references known so far.
func (a *Annotator) Annotate(ctx context.Context, work Work) error {
	job, err := a.job(ctx, work)
	if err != nil {
		return err
	}
	return job.Annotate(ctx)
}

// Link matches the people named in a batch's kept photos to their faces.
func (a *Annotator) Link(ctx context.Context, work Work) error {
	job, err := a.job(ctx, work)
	if err != nil {
		return err
	}
	return job.Link(ctx)
}

func (a *Annotator) job(ctx context.Context, work Work) (*annotate.Job, error) {
	mine, err := a.Catalog.Mine(ctx, work.Mine)
	return &annotate.Job{
		Catalog: a.Catalog, Blobs: a.Blobs, Models: a.Models,
		Mine: mine, Batch: work.Batch, Retried: activity.GetInfo(ctx).Attempt > 1,
	}, err
}
