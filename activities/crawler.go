package activities

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"waldo/internal/curate"
	"waldo/internal/curate/annotate"
	"waldo/internal/source"
	"waldo/internal/source/ingest"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// A Crawler has the activities that need a source or the catalog, and no model.
type Crawler struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Sources source.Kinds
}

func (c *Crawler) ingester(ctx context.Context, id int64) (ingest.Ingester, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return ingest.Ingester{}, err
	}
	opened, err := c.Sources.Open(ctx, id, mine.Settings)
	progress := func(position any) { report(ctx, position) }
	return ingest.Ingester{Catalog: c.Catalog, Blobs: c.Blobs, Mine: mine, Source: opened, Report: progress}, err
}

// An Outline is what a workflow needs to know of its mine.
type Outline struct {
	Until     catalog.Stage
	BatchSize int
}

// Begin readies a mine: failed and outdated files go back in line, and if walk is set, a pass starts or resumes.
func (c *Crawler) Begin(ctx context.Context, id int64, walk bool) (Outline, error) {
	in, err := c.ingester(ctx, id)
	if err != nil {
		return Outline{}, err
	}
	if err := in.Source.Check(ctx); err != nil {
		return Outline{}, err
	}
	if walk {
		if err := c.Catalog.BeginPass(ctx, in.Mine); err != nil {
			return Outline{}, err
		}
	}
	if err := objects.RequeueLost(ctx, c.Catalog, c.Blobs, in.Mine.SourceID); err != nil {
		return Outline{}, err
	}
	outline := Outline{Until: in.Mine.Spec.Until, BatchSize: in.Source.Traits().BatchSize}
	return outline, annotate.Requeue(ctx, c.Catalog, in.Mine, captionVersion(in.Mine))
}

// Discover lists more of a mine's source, and reports whether that was the last of it.
func (c *Crawler) Discover(ctx context.Context, id int64) (done bool, err error) {
	in, err := c.ingester(ctx, id)
	if err != nil {
		return false, err
	}
	return in.Discover(ctx)
}

// NextBatch covers the next files, after an id, that have work left.
func (c *Crawler) NextBatch(ctx context.Context, id, after int64, size int) (catalog.Batch, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return catalog.Batch{}, err
	}
	return c.Catalog.NextBatch(ctx, mine, after, size)
}

// Download stores a batch's images and portraits. It gives the files that are ready for the photo models, a few to a
// batch.
func (c *Crawler) Download(ctx context.Context, work Work) ([]catalog.Batch, error) {
	// About two seconds of work on one core.
	const photosAtOnce = 8
	in, err := c.ingester(ctx, work.Mine)
	if err != nil {
		return nil, err
	}
	if err := in.Download(ctx, work.Batch); err != nil {
		return nil, err
	}
	stored, err := c.Catalog.ToAnnotate(ctx, in.Mine, work.Batch)
	var batches []catalog.Batch
	for some := range slices.Chunk(stored, photosAtOnce) {
		batches = append(batches, catalog.Batch{First: some[0].ID, Last: some[len(some)-1].ID})
	}
	return batches, err
}

// Prune removes files after an id that the source has deleted. It gives the id to go on from, or zero at the end.
func (c *Crawler) Prune(ctx context.Context, id, after int64) (next int64, err error) {
	in, err := c.ingester(ctx, id)
	if err != nil {
		return 0, err
	}
	deleted, next, err := in.Deleted(ctx, after)
	if err != nil || len(deleted) == 0 {
		return next, err
	}
	if err := c.curator().Remove(ctx, in.Mine.CollectionID, deleted); err != nil {
		return 0, err
	}
	return next, c.curator().SweepOrWarn(ctx)
}

// NextToLink covers the next files that are due for linking, and stores any portrait that they still lack. After is
// zero on the first call of a mine.
func (c *Crawler) NextToLink(ctx context.Context, id, after int64) (catalog.Batch, error) {
	in, err := c.ingester(ctx, id)
	if err != nil {
		return catalog.Batch{}, err
	}
	batch, err := annotate.NextToLink(ctx, c.Catalog, in.Mine, after == 0)
	if err != nil {
		return batch, err
	}
	if err := in.DownloadPortraits(ctx, batch, true); err != nil {
		return batch, err
	}
	// A caption can name someone whom only another of the collection's sources knows.
	others, err := c.Catalog.OtherMinesWithPortraits(ctx, in.Mine, batch)
	for _, other := range others {
		if err := c.downloadPortraitsOf(ctx, other, batch); err != nil {
			slog.Warn("another source's portraits could not be fetched; mine that source again", "mine", other)
		}
	}
	return batch, err
}

// downloadPortraitsOf gives up soon, since a source that is out of reach must not hold up the mine of another.
func (c *Crawler) downloadPortraitsOf(ctx context.Context, mine int64, batch catalog.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	in, err := c.ingester(ctx, mine)
	if err != nil {
		return err
	}
	return in.DownloadPortraits(ctx, batch, true)
}

// Collate drops the copies of each photo but the best, and reports whether that has made more work. Once there is none,
// it resolves who is who.
func (c *Crawler) Collate(ctx context.Context, id int64) (more bool, err error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return false, err
	}
	if err := c.curator().Collate(ctx, mine); err != nil {
		return false, err
	}
	batch, err := c.Catalog.NextBatch(ctx, mine, 0, 1)
	if err != nil || batch.Last > 0 {
		return batch.Last > 0, err
	}
	return false, c.curator().Resolve(ctx, mine.CollectionID)
}

// Finish ends a mine, and fails if no file came through it.
func (c *Crawler) Finish(ctx context.Context, id int64) (catalog.Funnel, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return catalog.Funnel{}, err
	}
	if err := c.curator().RemoveHeldBack(ctx, mine.CollectionID); err != nil {
		return catalog.Funnel{}, err
	}
	// A mine that stops before the photos has not resolved its names yet.
	if err := c.curator().Resolve(ctx, mine.CollectionID); err != nil {
		return catalog.Funnel{}, err
	}
	if err := c.curator().SweepOrWarn(ctx); err != nil {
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

func (c *Crawler) curator() curate.Curator { return curate.Curator{Catalog: c.Catalog, Blobs: c.Blobs} }
