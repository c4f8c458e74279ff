package curate

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/photo"
	"waldo/internal/store/catalog"
)

// Import copies a dataset, with its own splits and ids, into a new version of a collection.
func (c Curator) Import(
	ctx context.Context, name string, from dataset.Source, report func(samples int),
) (version catalog.Version, err error) {
	d := newDraft(c.Blobs)
	for _, split := range dataset.Splits {
		shards, _ := from.Size(split)
		for index := range shards {
			samples, err := from.Shard(ctx, split, index)
			if err != nil {
				return version, err
			}
			if err := c.copyObjects(ctx, from, samples); err != nil {
				return version, err
			}
			if err := d.add(ctx, split, samples, nil); err != nil {
				return version, err
			}
			report(len(d.members))
		}
	}
	collection, err := c.Catalog.AddCollection(ctx, name)
	if err != nil {
		return version, err
	}
	err = c.Catalog.Exclusively(ctx, collection.ID, func(rows *catalog.Catalog) error {
		version, err = d.record(ctx, rows, collection.ID)
		return err
	})
	return version, err
}

func (c Curator) copyObjects(ctx context.Context, from dataset.Source, samples []dataset.Sample) error {
	const copies = 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copies)
	for i := range samples {
		for kind, key := range map[string]*string{"images": &samples[i].ImageKey, "features": &samples[i].FeaturesKey} {
			if *key == "" {
				continue
			}
			group.Go(func() error {
				content, err := from.Object(ctx, *key)
				if err == nil && key == &samples[i].ImageKey {
					samples[i].Width, samples[i].Height, err = photo.WholeSize(ctx, content)
				}
				if err != nil {
					return fmt.Errorf("sample %s: %w", samples[i].ID, err)
				}
				*key, err = c.Blobs.Put(ctx, kind, content)
				return err
			})
		}
	}
	return group.Wait()
}
