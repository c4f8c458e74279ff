package catalog

import (
	"context"

	"waldo/internal/dataset"
)

// Memberships gives the places of files in every version.
func (c *Catalog) Memberships(ctx context.Context, files []int64) ([]Member, error) {
	return all[Member](ctx, c, `SELECT * FROM members WHERE file_id = ANY($1) ORDER BY version_id, split, shard`, files)
}

// ReplaceManifest records a version's shards after samples have been taken out of them.
func (c *Catalog) ReplaceManifest(
	ctx context.Context, version int64, manifest dataset.Manifest, statistics dataset.Statistics,
) error {
	return c.exec(ctx, `
		UPDATE versions SET manifest = $2, statistics = $3 WHERE id = $1`, version, manifest, statistics)
}

// DeleteFiles removes files and their places in versions, which schedules their objects for deletion.
// The caller must take them out of those versions' shards.
func (c *Catalog) DeleteFiles(ctx context.Context, files []int64) error {
	return c.deleteInBulk(ctx, `
		WITH places AS (DELETE FROM members WHERE file_id = ANY($1)),
			reviews AS (DELETE FROM claims c USING files f
				WHERE f.id = ANY($1) AND f.dropped <> 'duplicate'
					AND (c.collection_id, c.image) = (f.collection_id, f.image))
		DELETE FROM files WHERE id = ANY($1)`, files)
}

// deleteInBulk runs a statement that may delete many files. Each foreign key looks for each file's rows in its own
// table, and connections would otherwise plan every one of those searches afresh.
func (c *Catalog) deleteInBulk(ctx context.Context, sql string, arguments ...any) error {
	return c.Atomically(ctx, func(c *Catalog) error {
		if err := c.exec(ctx, `SET LOCAL plan_cache_mode = auto`); err != nil {
			return err
		}
		if err := c.exec(ctx, sql, arguments...); err != nil {
			return err
		}
		return c.exec(ctx, `SET LOCAL `+planAfresh)
	})
}

// DiscardFile removes a file whose new image may not be stored. If versions have its earlier image, they keep it, and
// the file stays as a dropped one, so that it can still be forgotten.
func (c *Catalog) DiscardFile(ctx context.Context, collection, file int64) error {
	return c.Exclusively(ctx, collection, func(c *Catalog) error {
		members, err := c.Memberships(ctx, []int64{file})
		if err != nil {
			return err
		}
		if len(members) == 0 {
			return c.DeleteFiles(ctx, []int64{file})
		}
		return c.exec(ctx, `UPDATE files SET dropped = 'deleted', generation = generation + 1 WHERE id = $1`, file)
	})
}

// Exports lists the places that versions have been exported to.
func (c *Catalog) Exports(ctx context.Context, versions []Version) ([]string, error) {
	var ids []int64
	for _, version := range versions {
		ids = append(ids, version.ID)
	}
	return column[string](ctx, c, `SELECT DISTINCT location FROM exports WHERE version_id = ANY($1) ORDER BY 1`, ids)
}

// DeleteRun removes a run, and schedules the given objects of it for deletion.
func (c *Catalog) DeleteRun(ctx context.Context, run int64, keys []string) error {
	if err := c.ScheduleDeletion(ctx, keys); err != nil {
		return err
	}
	return c.exec(ctx, `DELETE FROM runs WHERE id = $1`, run)
}

// DeleteVersion removes a version that has no run, and schedules its objects for deletion.
func (c *Catalog) DeleteVersion(ctx context.Context, version int64) error {
	return c.exec(ctx, `
		WITH gone AS (DELETE FROM versions WHERE id = $1 RETURNING collection_id, number, manifest),
			places AS (DELETE FROM members WHERE version_id = $1),
			shards AS (INSERT INTO pending_deletions (key) SELECT `+shardKeys+` FROM gone)
		UPDATE collections SET removed_version = greatest(removed_version, number) FROM gone WHERE id = collection_id`,
		version)
}

// DeleteCollection removes a collection that has no version, with every row that belongs to it.
func (c *Catalog) DeleteCollection(ctx context.Context, collection Collection) error {
	versions, err := c.Versions(ctx, collection.ID)
	if err != nil {
		return err
	}
	if len(versions) > 0 {
		return Conflict("%s was built meanwhile, so nothing was removed; run the command again", versions[0])
	}
	return c.deleteInBulk(ctx, `DELETE FROM collections WHERE id = $1`, collection.ID)
}
