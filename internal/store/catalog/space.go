package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Usage is the bytes of the objects that a collection's rows name, each counted once.
type Usage struct {
	Objects  int
	Bytes    int64
	Versions map[int]int64 // by number
	// Unmeasured counts the objects whose size is not recorded, and which the other figures leave out.
	Unmeasured int
}

// Usage reads all that a collection names.
func (c *Catalog) Usage(ctx context.Context, collection int64) (Usage, error) {
	return one[Usage](ctx, c, `
		WITH own AS (
			SELECT version_id, key, size FROM `+namedObjects+`LEFT JOIN objects USING (key)
			WHERE collection_id = $1 AND key <> ''
		), by_version AS (
			SELECT version_id, sum(size) AS bytes
			FROM (SELECT DISTINCT * FROM own WHERE version_id IS NOT NULL) once GROUP BY 1
		)
		SELECT count(*) AS objects, coalesce(sum(size), 0)::bigint AS bytes, count(*) - count(size) AS unmeasured, (
			SELECT jsonb_object_agg(number, coalesce(bytes, 0)) FROM by_version JOIN versions ON id = version_id
		) AS versions
		FROM (SELECT DISTINCT key, size FROM own) once`, collection)
}

// Unmeasured gives the first keys, in byte order, that a collection names and whose size is not recorded.
func (c *Catalog) Unmeasured(ctx context.Context, collection int64, limit int) ([]string, error) {
	return column[string](ctx, c, `
		SELECT DISTINCT key COLLATE "C" FROM `+namedObjects+`LEFT JOIN objects USING (key)
		WHERE collection_id = $1 AND key <> '' AND size IS NULL ORDER BY 1 LIMIT $2`, collection, limit)
}

// SaveSizes records the sizes of objects. A missing one, whose size is negative, takes no space.
func (c *Catalog) SaveSizes(ctx context.Context, keys []string, sizes []int64) error {
	return c.exec(ctx, `
		INSERT INTO objects SELECT key, greatest(size, 0) FROM unnest($1::text[], $2::bigint[]) AS given (key, size)
		ORDER BY key ON CONFLICT (key) DO UPDATE SET size = coalesce(objects.size, excluded.size)`, keys, sizes)
}

// A UsageState changes whenever a collection's usage may have.
type UsageState struct{ Versions, Objects string }

// CachedUsage gives what SaveUsage was last given, or nil if that is out of date. The state is for the next SaveUsage.
func (c *Catalog) CachedUsage(ctx context.Context, collection int64) (usage *Usage, state UsageState, err error) {
	// Every object that is stored or let go passes through the pending deletions.
	state, err = one[UsageState](ctx, c, `
		SELECT (SELECT concat(array_agg(id ORDER BY id)) FROM versions WHERE collection_id = $1) AS versions,
			concat_ws(' ', (SELECT last_value FROM pending_deletions_id_seq), count(*), sum((due_at > now())::int))
				AS objects
		FROM pending_deletions`, collection)
	if err != nil {
		return nil, state, err
	}
	err = c.db.QueryRow(ctx, `
		SELECT usage FROM usages WHERE collection_id = $1 AND versions = $2 AND (objects = $3 OR now() < good_until)`,
		collection, state.Versions, state.Objects).Scan(&usage)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, state, nil
	}
	return usage, state, err
}

// SaveUsage caches a usage until the state changes, and for a time even if objects come and go.
func (c *Catalog) SaveUsage(
	ctx context.Context, collection int64, usage Usage, state UsageState, goodFor time.Duration,
) error {
	return c.exec(ctx, `
		INSERT INTO usages VALUES ($1, $2, $3, $4, now() + $5::interval) ON CONFLICT (collection_id) DO UPDATE
		SET usage = $2, versions = $3, objects = $4, good_until = excluded.good_until`,
		collection, usage, state.Versions, state.Objects, goodFor)
}

// Share divides the bytes of a collection, or of one version if that is not zero, into those that only it names and
// those that something else names too.
func (c *Catalog) Share(ctx context.Context, collection, version int64) (own, shared int64, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT coalesce(sum(size) FILTER (WHERE alone), 0), coalesce(sum(size) FILTER (WHERE NOT alone), 0) FROM (
			SELECT key, bool_and(inside) AS alone
			FROM `+namedObjects+`, LATERAL (
				SELECT collection_id = $1 AND $2::bigint IN (0, coalesce(version_id, 0)) AS inside) place
			GROUP BY key HAVING bool_or(inside)
		) wanted JOIN objects USING (key)`, collection, version).Scan(&own, &shared)
	return own, shared, err
}
