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
func (c *Catalog) DeleteFiles(ctx context.Context, files []int64) error {
	return c.exec(ctx, `
		WITH places AS (DELETE FROM members WHERE file_id = ANY($1)),
			reviews AS (DELETE FROM claims c USING files f
				WHERE f.id = ANY($1) AND f.dropped <> 'duplicate'
					AND (c.collection_id, c.image) = (f.collection_id, f.image))
		DELETE FROM files WHERE id = ANY($1)`, files)
}

// ScheduleDeletion notes objects for deletion, so that a crash between the rows and the bytes leaves none behind.
func (c *Catalog) ScheduleDeletion(ctx context.Context, keys []string) error {
	return c.exec(ctx, `
		INSERT INTO condemned SELECT key FROM unnest($1::text[]) key WHERE key <> '' ON CONFLICT DO NOTHING`, keys)
}

// namedObjects are the keys that any row needs. Objects are shared wherever content is the same.
const namedObjects = `
	SELECT unnest(ARRAY[image, features]) FROM files WHERE image <> ''
	UNION ALL SELECT image FROM portraits
	UNION ALL SELECT unnest(ARRAY[image, features]) FROM members
	UNION ALL SELECT jsonb_path_query(manifest, '$.splits.*.shards[*]') #>> '{}' FROM versions`

// PendingDeletion gives the scheduled objects that no row names, and takes the others off the schedule.
func (c *Catalog) PendingDeletion(ctx context.Context) ([]string, error) {
	err := c.exec(ctx, `DELETE FROM condemned WHERE EXISTS (TABLE condemned) AND key IN (`+namedObjects+`)`)
	if err != nil {
		return nil, err
	}
	return column[string](ctx, c, `SELECT key FROM condemned`)
}

// Deleted records that scheduled objects are gone.
func (c *Catalog) Deleted(ctx context.Context, keys []string) error {
	return c.exec(ctx, `DELETE FROM condemned WHERE key = ANY($1)`, keys)
}
