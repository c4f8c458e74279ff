// Package parallel spreads the items of a batch over goroutines.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each calls work for the numbers below count, so many at once. It starts no more after a failure or a cancellation,
// and reports either, so that a batch that was cut short never passes for a whole one.
func Each(ctx context.Context, atOnce, count int, work func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return work(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
