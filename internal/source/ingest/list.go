package ingest

import (
	"context"
	"errors"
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

var errLimit = errors.New("the limit is reached")

// listAll reads an exhaustive source up to the mine's limit, and withdraws what it no longer has.
func (in Ingester) listAll(ctx context.Context) error {
	var identities []string
	count, limit := 0, in.Mine.Spec.Limit
	_, listErr := in.Source.List(ctx, func(page source.Page) error {
		for _, person := range page.People {
			identities = append(identities, person.Identity)
		}
		overLimit := limit > 0 && count+len(page.Items) > limit
		if overLimit {
			page.Items = page.Items[:limit-count]
		}
		count += len(page.Items)
		in.Report(count)
		if err := in.record(ctx, page); err != nil || !overLimit {
			return err
		}
		return errLimit
	})
	if listErr != nil && !errors.Is(listErr, errLimit) {
		return listErr
	}
	if err := in.Catalog.WithdrawPortraits(ctx, in.Mine.SourceID, identities); err != nil || listErr != nil {
		return err
	}
	return in.Catalog.DropUnseen(ctx, in.Mine)
}

func (in Ingester) record(ctx context.Context, page source.Page) error {
	if err := in.Catalog.SavePeople(ctx, in.Mine, page.People); err != nil {
		return err
	}
	return in.Catalog.SaveListing(ctx, in.Mine, page.Items, in.Source.Traits().Exhaustive)
}
