package ingest

import (
	"context"
	"errors"

	"waldo/internal/source"
)

// listAll records an exhaustive source up to the mine's limit, and withdraws what it no longer has.
func (in Ingester) listAll(ctx context.Context) error {
	var identities []string
	var unchanged []int64
	record := func(page source.Page) error {
		for _, person := range page.People {
			identities = append(identities, person.Identity)
		}
		if err := in.Catalog.RelocatePortraits(ctx, in.Mine, page.People); err != nil {
			return err
		}
		if err := in.Catalog.SavePeople(ctx, in.Mine, page.People); err != nil {
			return err
		}
		ids, err := in.Catalog.SaveChanges(ctx, in.Mine, page.Items)
		unchanged = append(unchanged, ids...)
		return err
	}
	whole, err := in.listUnlessShrunk(ctx, record)
	if err != nil {
		return err
	}
	if err := in.Catalog.WithdrawPortraits(ctx, in.Mine.SourceID, identities); err != nil || !whole {
		return err
	}
	return in.Catalog.DropUnseen(ctx, in.Mine, unchanged)
}

var errLimit = errors.New("the limit is reached")

// listToLimit reports whether it got to the end of the source.
func (in Ingester) listToLimit(ctx context.Context, record source.Recorder) (whole bool, err error) {
	count, limit := 0, in.Mine.Spec.Limit
	_, err = in.Source.List(ctx, func(page source.Page) error {
		overLimit := limit > 0 && count+len(page.Items) > limit
		if overLimit {
			page.Items = page.Items[:limit-count]
		}
		count += len(page.Items)
		in.Report(count)
		if err := record(page); err != nil || !overLimit {
			return err
		}
		return errLimit
	})
	if errors.Is(err, errLimit) {
		return false, nil
	}
	return true, err
}
