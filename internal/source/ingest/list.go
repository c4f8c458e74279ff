package ingest

import (
	"context"
	"time"

	"waldo/internal/source"
)

// Describing waits for this many items of one group, so that a source can make full requests.
const describedAtOnce = 200

// Discover lists and describes for a few seconds, and reports whether the source has no more.
func (in Ingester) Discover(ctx context.Context) (done bool, err error) {
	const duration = 3 * time.Second
	for started := time.Now(); !done && time.Since(started) < duration; {
		described, err := in.describe(ctx, describedAtOnce)
		if err == nil && !described {
			done, err = in.list(ctx)
		}
		if err != nil {
			return false, err
		}
	}
	for more := done; more && err == nil; {
		more, err = in.describe(ctx, 1)
	}
	return done, err
}

// describe takes a group that has at least so many items waiting, and reports whether there was one.
func (in Ingester) describe(ctx context.Context, least int) (bool, error) {
	items, err := in.Catalog.ToDescribe(ctx, in.Mine.SourceID, least, describedAtOnce)
	if err != nil || len(items) == 0 {
		return false, err
	}
	return true, in.Source.Describe(ctx, items, func(page source.Page) error { return in.record(ctx, page) })
}

func (in Ingester) list(ctx context.Context) (done bool, err error) {
	if in.Source.Traits().Exhaustive {
		return true, in.listAll(ctx)
	}
	return in.Source.List(ctx, func(page source.Page) error { return in.record(ctx, page) })
}

func (in Ingester) record(ctx context.Context, page source.Page) error {
	if err := in.Catalog.SavePeople(ctx, in.Mine, page.People); err != nil {
		return err
	}
	return in.Catalog.SaveListing(ctx, in.Mine, page.Items, in.Source.Traits().Exhaustive)
}
