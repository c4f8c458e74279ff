package curate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/dataset/release"
	"waldo/internal/photo"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// Import copies a release, with its own splits and ids, into a new version of a collection. Each shard is recorded as
// it is done, so after a failure or an interruption the same call copies only what is left or has changed. An
// error from report stops it.
func (c Curator) Import(
	ctx context.Context, name string, from *release.Release, report func(samples int) error,
) (version catalog.Version, err error) {
	im := &importer{Curator: c, name: name, from: from, report: report}
	// A release that fails at once leaves no empty collection behind.
	im.collection = sync.OnceValues(func() (catalog.Collection, error) { return c.Catalog.AddCollection(ctx, name) })
	stamps, err := im.copyShards(ctx)
	if err != nil {
		return version, err
	}
	collection, err := im.collection()
	if err != nil {
		return version, err
	}
	err = c.Catalog.Exclusively(ctx, collection.ID, func(rows *catalog.Catalog) error {
		d := newDraft(c.Blobs)
		for _, split := range dataset.Splits {
			for _, stamp := range stamps[split] {
				samples, err := rows.ImportedShard(ctx, collection.ID, stamp)
				if err != nil {
					return err
				}
				if err := d.add(ctx, split, samples, nil); err != nil {
					return err
				}
			}
		}
		version, err = d.record(ctx, rows, collection.ID)
		if err != nil {
			return err
		}
		return rows.FinishImport(ctx, collection.ID)
	})
	if err != nil {
		return version, err
	}
	return version, c.SweepOrWarn(ctx)
}

type importer struct {
	Curator
	name       string
	from       *release.Release
	collection func() (catalog.Collection, error)

	mutex  sync.Mutex
	done   int
	report func(samples int) error
}

func (im *importer) advance(samples int) error {
	im.mutex.Lock()
	defer im.mutex.Unlock()
	im.done += samples
	return im.report(im.done)
}

// copyShards gives the stamps of each split's shards. One is read while another is stored, and a failure lets the other
// finish.
func (im *importer) copyShards(ctx context.Context) (map[string][]string, error) {
	var group errgroup.Group
	group.SetLimit(2)
	var failed atomic.Bool
	stamps := map[string][]string{}
	for _, split := range dataset.Splits {
		shards, _ := im.from.Size(split)
		own := make([]string, shards)
		stamps[split] = own
		for index := range own {
			group.Go(func() (err error) {
				if !failed.Load() {
					own[index], err = im.copyShard(ctx, split, index)
				}
				if err != nil {
					failed.Store(true)
				}
				return err
			})
		}
	}
	return stamps, group.Wait()
}

func (im *importer) copyShard(ctx context.Context, split string, index int) (stamp string, err error) {
	stamp, err = im.from.Stamp(ctx, split, index)
	if err != nil {
		return "", err
	}
	copied, err := im.Catalog.CountImported(ctx, im.name, stamp)
	if err != nil {
		return "", err
	}
	if copied > 0 {
		return stamp, im.advance(copied)
	}
	samples, err := im.from.Shard(ctx, split, index)
	if err != nil {
		return "", err
	}
	writer := objects.NewWriter(im.Catalog, im.Blobs)
	defer writer.Close(ctx)
	if err := im.copySamples(ctx, writer, samples); err != nil {
		return "", err
	}
	collection, err := im.collection()
	if err != nil {
		return "", err
	}
	return stamp, im.Catalog.SaveImportedShard(ctx, collection.ID, stamp, samples)
}

func (im *importer) copySamples(ctx context.Context, writer *objects.Writer, samples []dataset.Sample) error {
	const samplesAtOnce = 12
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(samplesAtOnce)
	for i := 0; i < len(samples) && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return im.copySample(groupCtx, writer, &samples[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// copySample replaces the sample's paths with the keys of stored objects.
func (im *importer) copySample(ctx context.Context, writer *objects.Writer, s *dataset.Sample) error {
	image, err := im.from.Object(ctx, s.ImageKey)
	if err != nil {
		return err
	}
	if s.Width == 0 {
		s.Width, s.Height, err = photo.WholeSize(ctx, image)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.ImageKey, err)
	}
	if s.FeaturesKey != "" {
		features, err := im.from.Object(ctx, s.FeaturesKey)
		if err != nil {
			return err
		}
		s.FeaturesKey, err = writer.Put(ctx, "features", features)
		if err != nil {
			return err
		}
	}
	s.ImageKey, err = writer.Put(ctx, "images", image)
	if err != nil {
		return err
	}
	return im.advance(1)
}
