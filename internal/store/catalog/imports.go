package catalog

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"waldo/internal/dataset"
)

// SaveImportedShard records samples whose objects have been stored, under the stamp of the files that they came from.
func (c *Catalog) SaveImportedShard(ctx context.Context, collection int64, stamp string, shard []dataset.Sample) error {
	var keys []string
	for _, s := range shard {
		keys = append(keys, s.ImageKey)
		if s.FeaturesKey != "" {
			keys = append(keys, s.FeaturesKey)
		}
	}
	return c.exec(ctx, `
		INSERT INTO imported_shards VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, collection, stamp, shard, keys)
}

// CountImported gives the number of samples in such a shard, or zero if there is none.
func (c *Catalog) CountImported(ctx context.Context, collection, stamp string) (samples int, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT coalesce(sum(json_array_length(samples)), 0)
		FROM imported_shards JOIN collections ON id = collection_id WHERE name = $1 AND stamp = $2`,
		collection, stamp).Scan(&samples)
	return samples, err
}

// ImportedShard gives the samples of such a shard.
func (c *Catalog) ImportedShard(
	ctx context.Context,
	collection int64,
	stamp string,
) (shard []dataset.Sample, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT samples FROM imported_shards WHERE collection_id = $1 AND stamp = $2`, collection, stamp).Scan(&shard)
	if errors.Is(err, pgx.ErrNoRows) {
		err = Conflict("another import into the collection has finished meanwhile; run this one again")
	}
	return shard, err
}

// FinishImport drops a collection's imported shards, once a version names what it needs of them.
func (c *Catalog) FinishImport(ctx context.Context, collection int64) error {
	return c.exec(ctx, `DELETE FROM imported_shards WHERE collection_id = $1`, collection)
}
