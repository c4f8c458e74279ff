package curate

import (
	"context"
	"maps"
	"time"

	"waldo/internal/store/catalog"
)

// Space is what a collection takes in object storage, in bytes.
type Space struct {
	// Bytes is the whole, models included. A photo that versions share with the collection counts once.
	Bytes    int64            `json:"bytes"`
	Versions map[int]int64    `json:"versions"` // all that each one needs, by number
	Models   map[string]int64 `json:"models"`   // by name
}

// Space measures a collection. While a large one is being mined, its figures can be a few minutes old.
func (c Curator) Space(ctx context.Context, collection int64) (Space, error) {
	usage, err := c.cachedUsage(ctx, collection)
	if err != nil {
		return Space{}, err
	}
	runs, err := c.Catalog.Runs(ctx, collection)
	if err != nil {
		return Space{}, err
	}
	space := Space{Bytes: usage.Bytes, Versions: map[int]int64{}, Models: map[string]int64{}}
	maps.Copy(space.Versions, usage.Versions)
	for _, run := range runs {
		_, bytes, err := c.runObjects(ctx, run)
		if err != nil {
			return Space{}, err
		}
		space.Models[run.Name] = bytes
		space.Bytes += bytes
	}
	return space, nil
}

func (c Curator) runObjects(ctx context.Context, run catalog.Run) (keys []string, bytes int64, err error) {
	for object, err := range c.Blobs.Objects(ctx, run.Prefix+"/") {
		if err != nil {
			return nil, 0, err
		}
		keys, bytes = append(keys, object.Key), bytes+object.Size
	}
	return keys, bytes, nil
}

// cachedUsage keeps `waldo status` quick, since adding up hundreds of thousands of files takes seconds.
func (c Curator) cachedUsage(ctx context.Context, collection int64) (catalog.Usage, error) {
	const leastCached, objectsPerSecond = 5_000, 2_000
	cached, state, err := c.Catalog.CachedUsage(ctx, collection)
	if err != nil {
		return catalog.Usage{}, err
	}
	if cached != nil {
		return *cached, nil
	}
	usage, err := c.usage(ctx, collection)
	if err != nil || usage.Objects < leastCached {
		return usage, err
	}
	goodFor := time.Duration(usage.Objects/objectsPerSecond) * time.Second
	return usage, c.Catalog.SaveUsage(ctx, collection, usage, state, goodFor)
}

// usage first asks the bucket for any size that was not recorded as its object was stored.
func (c Curator) usage(ctx context.Context, collection int64) (catalog.Usage, error) {
	const keysAtOnce = 100_000
	usage, err := c.Catalog.Usage(ctx, collection)
	if err != nil || usage.Unmeasured == 0 {
		return usage, err
	}
	for left := usage.Unmeasured; left > 0; left -= keysAtOnce {
		keys, err := c.Catalog.Unmeasured(ctx, collection, keysAtOnce)
		if err != nil {
			return usage, err
		}
		sizes, err := c.Blobs.Sizes(ctx, keys)
		if err != nil {
			return usage, err
		}
		if err := c.Catalog.SaveSizes(ctx, keys, sizes); err != nil {
			return usage, err
		}
	}
	return c.Catalog.Usage(ctx, collection)
}
