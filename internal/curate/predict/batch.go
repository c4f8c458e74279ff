package predict

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"waldo/internal/caption"
	"waldo/internal/model/analysis"
	"waldo/internal/servers/parallel"
	"waldo/internal/source"
)

// An Outcome is the result for one photo of many, or why it has none.
type Outcome struct {
	Result // has only its Source if there is an error
	Err    error

	Done, Total int
}

type listed struct {
	source.Item
	known []caption.Known
}

// LinkAll links every photo of a source, several at a time, and gives the outcomes in the source's order. It stops
// only for a fault of the source, of a model or of emit.
func (p Predictor) LinkAll(ctx context.Context, from source.Source, emit func(Outcome) error) error {
	if _, err := p.Linker(); err != nil {
		return err
	}
	var items []listed
	err := source.Each(ctx, from, func(item source.Item, known []caption.Known) error {
		items = append(items, listed{item, known})
		return nil
	})
	if err != nil {
		return err
	}

	// The queue's length bounds the photos in memory. It lets some be fetched while others are analysed.
	queue := make(chan chan Outcome, 2*parallel.Cores())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queue)
		for i, item := range items {
			promised := make(chan Outcome, 1)
			select {
			case queue <- promised:
			case <-ctx.Done():
				return ctx.Err()
			}
			group.Go(func() error {
				result, err := p.linkItem(ctx, from, item)
				result.Source = item.Name
				promised <- Outcome{result, err, i + 1, len(items)}
				return nil
			})
		}
		return nil
	})
	group.Go(func() error {
		for promised := range queue {
			outcome := <-promised
			if err := ctx.Err(); err != nil {
				return err
			}
			if errors.Is(outcome.Err, analysis.ErrNotLoaded) {
				return outcome.Err
			}
			if err := emit(outcome); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func (p Predictor) linkItem(ctx context.Context, from source.Source, item listed) (Result, error) {
	switch {
	case item.Dropped != "":
		return Result{}, fmt.Errorf("it cannot be used (%s)", item.Dropped)
	case item.Reading.Failure != "":
		return Result{}, errors.New(item.Reading.Failure)
	}
	file, err := from.Open(ctx, item.Image)
	if err != nil {
		return Result{}, err
	}
	return p.Link(ctx, Photo{File: file, Caption: item.Description, Known: item.known})
}
