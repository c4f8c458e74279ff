package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/photo"
	"waldo/internal/servers/parallel"
)

// An item is a sample with its features, and its photo as it may be published.
type item struct {
	dataset.Sample
	jpeg []byte
}

// iterItems visits a part's items in order, a few at a time.
type iterItems func(visit func([]item) error) error

// loadItems loads the next few items while the last are being written.
func loadItems(ctx context.Context, from dataset.Source, samples []dataset.Sample, report func(int)) iterItems {
	const itemsAtOnce = 50
	l := loader{from, make(chan struct{}, min(parallel.Cores()+1, 8))}
	return func(visit func([]item) error) error {
		group, ctx := errgroup.WithContext(ctx)
		loaded := make(chan []item)
		group.Go(func() error {
			defer close(loaded)
			for some := range slices.Chunk(samples, itemsAtOnce) {
				items := make([]item, len(some))
				for i := range items {
					items[i].Sample = some[i]
				}
				if err := eachItem(ctx, items, l.load); err != nil {
					return err
				}
				select {
				case loaded <- items:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		})
		group.Go(func() error {
			count := 0
			for items := range loaded {
				if err := visit(items); err != nil {
					return err
				}
				count += len(items)
				report(count)
			}
			return nil
		})
		return group.Wait()
	}
}

func eachItem(ctx context.Context, items []item, work func(context.Context, *item) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// Most of them are waiting for storage.
	group.SetLimit(parallel.Cores() + 16)
	for i := range items {
		group.Go(func() error { return work(ctx, &items[i]) })
	}
	return group.Wait()
}

type loader struct {
	from dataset.Source
	// large has a slot for each photo in memory that was shrunk to be mined, whose file can have a hundred megabytes.
	large chan struct{}
}

func (l loader) load(ctx context.Context, it *item) error {
	err := l.loadPhoto(ctx, it)
	if err == nil && it.FeaturesKey != "" {
		it.Features, err = l.from.Object(ctx, it.FeaturesKey)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("sample %s: %w; if it was not removed just now, run `waldo doctor`", it.ID, err)
	}
	if err != nil {
		return fmt.Errorf("sample %s: %w", it.ID, err)
	}
	return nil
}

func (l loader) loadPhoto(ctx context.Context, it *item) error {
	if max(it.Width, it.Height) >= photo.WorkingSide {
		l.large <- struct{}{}
		defer func() { <-l.large }()
	}
	file, err := l.from.Object(ctx, it.ImageKey)
	if err != nil {
		return err
	}
	it.jpeg, err = photo.Publish(ctx, file)
	return err
}
