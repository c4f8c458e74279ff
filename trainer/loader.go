package trainer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// An Extractor computes the features of boxes whose samples come without them.
type Extractor func(ctx context.Context, m *photo.Image, boxes []geom.Box) ([]byte, error)

// Data is a dataset, and the means to complete it.
type Data struct {
	Source  dataset.Source
	Extract Extractor
	Cache   Cache
}

// A Cache keeps computed features, so that each is computed once.
type Cache interface {
	// Get gives fs.ErrNotExist for a key that has not been written.
	Get(ctx context.Context, key string) ([]byte, error)
	Write(ctx context.Context, key string, content []byte) error
}

// shard loads samples with the features that a run uses. A seed other than zero applies the run's augmentations.
func (d Data) shard(ctx context.Context, c Config, split string, index int, seed uint64) ([]dataset.Sample, error) {
	const fetches = 16
	samples, err := d.Source.Shard(ctx, split, index)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetches)
	for i := range samples {
		sample := &samples[i]
		var change augmentation
		if seed != 0 {
			change = drawAugmentation(c.Augment, rand.New(rand.NewPCG(seed, uint64(i))))
		}
		group.Go(func() (err error) {
			if c.uses(Visual) && len(sample.Boxes) > 0 {
				if sample.Features, err = d.features(ctx, sample, change); err != nil {
					return fmt.Errorf("features of sample %s: %w", sample.ID, err)
				}
				if len(sample.Features) != 2*detect.FeatureWidth*len(sample.Boxes) {
					return fmt.Errorf("%w: the features of sample %s do not match its boxes", ErrUntrainable, sample.ID)
				}
			}
			sample.Boxes = change.shift(change.mirror(sample.Boxes))
			return nil
		})
	}
	return samples, group.Wait()
}

// A shardCache keeps the few shards that are in use or about to be, so memory does not grow with the dataset.
type shardCache struct {
	load  func(shardKey) ([]dataset.Sample, error)
	keys  []shardKey // least recently wanted first
	slots map[shardKey]func() ([]dataset.Sample, error)
}

type shardKey struct {
	index int
	epoch int // zero unless each epoch has samples of its own
}

// prefetch starts loading a shard, and returns a function that waits for it.
func (s *shardCache) prefetch(key shardKey) func() ([]dataset.Sample, error) {
	const capacity = 4
	if s.slots[key] == nil {
		slot := sync.OnceValues(func() ([]dataset.Sample, error) { return s.load(key) })
		s.slots[key] = slot
		go slot() //nolint:errcheck // Whoever waits for the shard gets the error.
	}
	s.keys = append(slices.DeleteFunc(s.keys, func(other shardKey) bool { return other == key }), key)
	if len(s.keys) > capacity {
		delete(s.slots, s.keys[0])
		s.keys = s.keys[1:]
	}
	return s.slots[key]
}
