package activities

import (
	"context"
	"errors"
	"fmt"

	"waldo/internal/curate"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/model/analysis"
	"waldo/internal/photo/duplicate"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A Crawler has the activities that need the network or the catalog, and no model.
type Crawler struct {
	Catalog  *catalog.Catalog
	Blobs    *blob.Store
	Token    string
	Patience wikimedia.Patience
}

func (c *Crawler) client(mine catalog.Mine) (*wikimedia.Client, error) {
	client, err := wikimedia.NewClient(*mine.Spec.Site, c.Token, c.Catalog.Budget(mine.Spec.Site.BudgetName()))
	if err == nil {
		client.Patience = c.Patience
	}
	return client, err
}

// An Outline is what a workflow needs to know of its mine.
type Outline struct {
	Until     catalog.Stage
	BatchSize int
}

// Begin readies a mine: failed and outdated files go back in line, and if walk is set, a pass starts or resumes.
func (c *Crawler) Begin(ctx context.Context, id int64, walk bool) (Outline, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return Outline{}, err
	}
	// Most of a folder's files reach the photo models, and few of a site's.
	outline := Outline{Until: mine.Spec.Until, BatchSize: 24}
	if mine.Spec.Site != nil {
		outline.BatchSize = 200
		client, err := c.client(mine)
		if err != nil {
			return outline, err
		}
		// A site that is down later is waited for. One that never answers is more likely a wrong address.
		if err := client.Ping(ctx); errors.Is(err, wikimedia.ErrUnanswered) {
			return outline, fmt.Errorf("%w: %w; check --commons-url, --wikidata-url and the crawl worker's network", errBadSource, err)
		} else if err != nil {
			return outline, err
		}
	}
	if walk {
		if err := c.Catalog.BeginPass(ctx, mine); err != nil {
			return outline, err
		}
	}
	return outline, c.Catalog.Requeue(ctx, mine.SourceID, analysis.CaptionVersion, analysis.PhotoVersion)
}

// Discover lists more of a mine's source, and reports whether that was the last of it.
func (c *Crawler) Discover(ctx context.Context, id int64) (done bool, err error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return false, err
	}
	if mine.Spec.Site == nil {
		return true, c.listFolder(ctx, mine)
	}
	return c.walkSite(ctx, mine)
}

// NextBatch covers the next files, after an id, that have work left.
func (c *Crawler) NextBatch(ctx context.Context, id, after int64, size int) (catalog.Batch, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return catalog.Batch{}, err
	}
	return c.Catalog.NextBatch(ctx, mine, after, size)
}

// Collate drops the copies of each photo but the best. It reports whether that has made more work.
func (c *Crawler) Collate(ctx context.Context, id int64) (more bool, err error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return false, err
	}
	var index duplicate.Index
	var changed []catalog.File
	err = c.Catalog.EachSignature(ctx, mine.CollectionID, func(f catalog.File) error {
		original := index.Original(f.ID, f.Signature, f.Width, f.Height)
		if original == f.ID && f.Dropped != "" {
			changed = append(changed, catalog.File{ID: f.ID})
		} else if original != f.ID && (f.DuplicateOf == nil || *f.DuplicateOf != original) {
			changed = append(changed, catalog.File{ID: f.ID, DuplicateOf: &original, Dropped: drop.Duplicate})
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if err := c.Catalog.SaveDuplicates(ctx, mine, changed); err != nil {
		return false, err
	}
	batch, err := c.Catalog.NextBatch(ctx, mine, 0, 1)
	return batch.Last > 0, err
}

// Finish ends a mine, and fails if no file came through it.
func (c *Crawler) Finish(ctx context.Context, id int64) (catalog.Funnel, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return catalog.Funnel{}, err
	}
	if err := c.Catalog.FinishPass(ctx, mine); err != nil {
		return catalog.Funnel{}, err
	}
	funnel, err := c.Catalog.Funnel(ctx, mine.CollectionID)
	if err == nil && funnel.Surviving() == 0 {
		err = catalog.Conflict("nothing was kept: %s", funnel.Losses())
	}
	return funnel, err
}

// A Plan is a training run that has been recorded.
type Plan struct {
	Run  int64
	Name string
}

// Prepare freezes a version of a mine's collection, and records a run on it.
func (c *Crawler) Prepare(ctx context.Context, id int64, name string, request trainer.Request) (Plan, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return Plan{}, err
	}
	version, err := c.curator().Build(ctx, mine.CollectionID, dataset.Selection{})
	if err != nil {
		return Plan{}, err
	}
	run, err := c.Catalog.AddRun(ctx, version, name, request)
	return Plan{run.ID, run.Name}, err
}

func (c *Crawler) curator() curate.Curator { return curate.Curator{Catalog: c.Catalog, Blobs: c.Blobs} }
