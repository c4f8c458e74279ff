package curate

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// Remove takes files out of a collection and out of every version of it. The next [Curator.Sweep] deletes the objects
// that only they needed.
func (c Curator) Remove(ctx context.Context, collection int64, files []int64) error {
	if err := c.Catalog.ReleaseHoldsOnFiles(ctx, files); err != nil {
		return err
	}
	return c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		members, err := rows.Memberships(ctx, files)
		if err != nil {
			return err
		}
		if err := recount(ctx, rows, collection, files, members); err != nil {
			return err
		}
		if err := rows.DeleteFiles(ctx, files); err != nil {
			return err
		}
		byVersion := map[int64][]catalog.Member{}
		for _, m := range members {
			byVersion[m.VersionID] = append(byVersion[m.VersionID], m)
		}
		for version, leaving := range byVersion {
			if err := c.takeOut(ctx, rows, version, leaving); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeOut rewrites the shards of one version that hold the given samples.
func (c Curator) takeOut(ctx context.Context, rows *catalog.Catalog, id int64, leaving []catalog.Member) error {
	version, err := rows.VersionByID(ctx, id)
	if err != nil {
		return err
	}
	leaves := map[string]bool{}
	for _, m := range leaving {
		leaves[m.Sample] = true
	}
	statistics, err := rows.Statistics(ctx, id)
	if err != nil {
		return err
	}
	var replaced []string
	for _, m := range slices.CompactFunc(leaving, sameShard) {
		replaced = append(replaced, version.Manifest.Splits[m.Split].Shards[m.Shard])
		removed, err := version.Manifest.RemoveSamples(ctx, c.Blobs, m.Split, m.Shard, leaves)
		if err != nil {
			return err
		}
		for i := range removed {
			statistics.Remove(&removed[i])
		}
	}
	if err := rows.ReplaceManifest(ctx, id, version.Manifest, statistics); err != nil {
		return err
	}
	return rows.ScheduleDeletion(ctx, replaced)
}

// Sweep is [objects.Sweep].
func (c Curator) Sweep(ctx context.Context) error { return objects.Sweep(ctx, c.Catalog, c.Blobs) }

// SweepOrWarn is Sweep for work that should not fail over old versions in the bucket, which no retry would delete.
func (c Curator) SweepOrWarn(ctx context.Context) error {
	err := c.Sweep(ctx)
	if errors.Is(err, blob.ErrVersionsKept) {
		slog.Warn(err.Error())
		return nil
	}
	return err
}
