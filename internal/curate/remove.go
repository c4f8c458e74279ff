package curate

import (
	"context"
	"slices"

	"waldo/internal/catalog"
	"waldo/internal/dataset"
)

// Remove takes files out of a collection and out of every version of it, and deletes the objects that only they needed.
func (c Curator) Remove(ctx context.Context, collection int64, files []int64) error {
	err := c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		members, err := rows.Memberships(ctx, files)
		if err != nil {
			return err
		}
		type shard struct {
			version int64
			split   string
			index   int
		}
		leaving := map[shard][]string{}
		for _, m := range members {
			at := shard{m.VersionID, m.Split, m.Shard}
			leaving[at] = append(leaving[at], m.Sample)
		}
		if err := rows.DeleteFiles(ctx, files); err != nil {
			return err
		}
		var objects []string
		for at, samples := range leaving {
			version, err := rows.VersionByID(ctx, at.version)
			if err != nil {
				return err
			}
			objects = append(objects, version.Manifest.Splits[at.split].Shards[at.index])
			err = version.Manifest.RemoveSamples(ctx, c.Blobs, at.split, at.index, func(s dataset.Sample) bool {
				return slices.Contains(samples, s.ID)
			})
			if err != nil {
				return err
			}
			if err := rows.ReplaceManifest(ctx, at.version, version.Manifest); err != nil {
				return err
			}
		}
		return rows.Condemn(ctx, objects)
	})
	if err != nil {
		return err
	}
	return c.Sweep(ctx)
}

// Sweep deletes the objects that removals have condemned, including those of one that was interrupted.
func (c Curator) Sweep(ctx context.Context) error {
	keys, err := c.Catalog.Condemned(ctx)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := c.Blobs.Delete(ctx, key); err != nil {
			return err
		}
	}
	return c.Catalog.Deleted(ctx, keys)
}
