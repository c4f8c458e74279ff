package catalog

import (
	"context"
	"slices"
	"time"

	"waldo/internal/servers/heartbeat"
)

// namedObjects has a row for each time that a row names an object. Objects are shared wherever content is the same.
// The version is null where it is the collection itself that needs the object.
var namedObjects = objectsNamedBy("true")

// namedKeys selects those of the keys in $1 that some row names. Its condition spares unpacking the other rows.
var namedKeys = ` SELECT key FROM ` + objectsNamedBy(`image = ANY($1) OR features = ANY($1)`) + ` WHERE key = ANY($1) `

// objectsNamedBy takes a condition on the rows of files and of members.
func objectsNamedBy(condition string) string {
	return `(
		SELECT collection_id, NULL::bigint AS version_id, unnest(ARRAY[image, features]) AS key FROM files
		WHERE ` + condition + `
		UNION ALL SELECT collection_id, NULL, image FROM portraits
		UNION ALL SELECT collection_id, NULL, unnest(objects) FROM imported_shards
		UNION ALL SELECT collection_id, id, unnest(ARRAY[image, features]) FROM versions JOIN members ON version_id = id
		WHERE ` + condition + `
		UNION ALL SELECT collection_id, id, ` + shardKeys + ` FROM versions
	) named `
}

const shardKeys = `jsonb_path_query(manifest, '$.splits.*.shards[*]') #>> '{}'`

// A run names everything under its prefix.
const outsideRuns = ` regexp_replace(key, '/[^/]*$', '') NOT IN (SELECT prefix FROM runs) `

// sweepLock is held by a sweep, and shared by all work in [Catalog.Exclusively], which may name in a version any object
// of its snapshot.
const sweepLock = `hashtextextended('sweep', 0)`

// ScheduleDeletion notes objects for deletion, so that a crash between the rows and the bytes leaves none behind.
func (c *Catalog) ScheduleDeletion(ctx context.Context, keys []string) error {
	return c.exec(ctx, `
		INSERT INTO pending_deletions (key) SELECT key FROM unnest($1::text[]) key WHERE key <> ''`, keys)
}

// A Hold keeps an object from being deleted.
type Hold int64

// HoldObject protects an object that is about to be stored, for a time. It waits for a sweep that is deleting it.
// Known reports whether the key has been met before, so that the object may be there already.
func (c *Catalog) HoldObject(
	ctx context.Context, key string, size int, length time.Duration,
) (hold Hold, known bool, err error) {
	err = c.db.QueryRow(ctx, `
		WITH locked AS (INSERT INTO objects VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET size = $2 RETURNING key)
		INSERT INTO pending_deletions (key, due_at) SELECT key, now() + $3::interval FROM locked
		RETURNING id, EXISTS (SELECT FROM objects WHERE key = $1)`, key, size, length).Scan(&hold, &known)
	return hold, known, err
}

// ReleaseHolds lets the next sweep delete whichever of the held objects no row names.
func (c *Catalog) ReleaseHolds(ctx context.Context, holds []Hold) error {
	return c.exec(ctx, `UPDATE pending_deletions SET due_at = now() WHERE id = ANY($1)`, holds)
}

// ReleaseHoldsOnFiles ends every hold on the objects of files that must go, even that of a writer which was killed.
func (c *Catalog) ReleaseHoldsOnFiles(ctx context.Context, files []int64) error {
	return c.exec(ctx, `
		UPDATE pending_deletions SET due_at = now()
		WHERE due_at > now() AND key IN (SELECT unnest(ARRAY[image, features]) FROM files WHERE id = ANY($1))`, files)
}

// DeleteUnused settles every pending deletion that is due. It calls remove with the objects that no row names and no
// writer holds, while nothing can come to name or hold them.
func (c *Catalog) DeleteUnused(ctx context.Context, remove func(keys []string) error) error {
	err := c.dropNamedEntries(ctx)
	for err == nil {
		var due bool
		err = c.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pending_deletions WHERE due_at <= now())`).Scan(&due)
		if err != nil || !due {
			break
		}
		err = c.Atomically(ctx, func(c *Catalog) error { return c.deleteSomeUnused(ctx, remove) })
	}
	return err
}

// dropNamedEntries settles the entries of objects that were stored and then named. That is most of them, and it needs
// no lock.
func (c *Catalog) dropNamedEntries(ctx context.Context) error {
	const entriesAtOnce = 100_000
	type page struct {
		IDs  []int64
		Keys []string
	}
	for after := int64(0); ; {
		due, err := one[page](ctx, c, `
			SELECT array_agg(id) AS ids, array_agg(key) AS keys FROM (
				SELECT id, key FROM pending_deletions WHERE due_at <= now() AND id > $1 ORDER BY id LIMIT $2) due`,
			after, entriesAtOnce)
		if err != nil || len(due.IDs) == 0 {
			return err
		}
		err = c.exec(ctx, `
			DELETE FROM pending_deletions WHERE id IN (
				SELECT id FROM pending_deletions WHERE id = ANY($2) AND key IN (`+namedKeys+`) FOR UPDATE SKIP LOCKED)`,
			due.Keys, due.IDs)
		if err != nil || len(due.IDs) < entriesAtOnce {
			return err
		}
		after = slices.Max(due.IDs)
	}
}

func (c *Catalog) deleteSomeUnused(ctx context.Context, remove func(keys []string) error) error {
	// Each round reads every name, so it takes many entries. Builds get their turn between rounds.
	const entriesAtOnce, objectsAtOnce = 10_000, 250
	waited := heartbeat.Waiting(ctx)
	err := c.exec(ctx, `SELECT pg_advisory_xact_lock(`+sweepLock+`)`)
	waited()
	if err != nil {
		return err
	}
	keys, err := column[string](ctx, c, `
		WITH due AS (
			DELETE FROM pending_deletions
			WHERE id IN (SELECT id FROM pending_deletions WHERE due_at <= now() ORDER BY id LIMIT $1) RETURNING key)
		INSERT INTO objects (key) SELECT DISTINCT key FROM due ORDER BY key
		ON CONFLICT (key) DO UPDATE SET size = objects.size RETURNING key`, entriesAtOnce)
	if err != nil {
		return err
	}
	// This statement begins after the keys were locked, so it sees every writer that came first.
	unused, err := column[string](ctx, c, `
		SELECT key FROM unnest($1::text[]) key WHERE`+outsideRuns+`
		EXCEPT SELECT key FROM pending_deletions WHERE due_at > now()
		EXCEPT`+namedKeys, keys)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(unused, objectsAtOnce) {
		// Going first, this also stops a sweep whose locks were lost with its connection.
		if err := c.exec(ctx, `DELETE FROM objects WHERE key = ANY($1)`, some); err != nil {
			return err
		}
		if err := remove(some); err != nil {
			return err
		}
	}
	return nil
}

// sourceObjects are those that a source's rows name.
const sourceObjects = `
	SELECT unnest(ARRAY[image, features]) AS key FROM files WHERE source_id = $1
	UNION SELECT image FROM portraits WHERE source_id = $1`

// SourceObjects gives the next keys, in byte order, that a source's files and portraits name.
func (c *Catalog) SourceObjects(ctx context.Context, source int64, after string, limit int) ([]string, error) {
	return column[string](ctx, c, `
		SELECT key FROM (`+sourceObjects+`) own WHERE key COLLATE "C" > $2 ORDER BY key COLLATE "C" LIMIT $3`,
		source, after, limit)
}

// RequeueLost sends a source's files and portraits back to the stage that made the given objects.
func (c *Catalog) RequeueLost(ctx context.Context, source int64, keys []string) error {
	return c.exec(ctx, `
		WITH lost_portraits AS (
			UPDATE portraits SET image = '', dropped = '', face_version = '', claimed_at = NULL
			WHERE source_id = $1 AND image = ANY($2))
		UPDATE files SET generation = generation + 1,
			stage = least(stage, (CASE WHEN image = ANY($2) THEN 'captioned' ELSE 'stored' END)::stage),
			dropped = CASE WHEN stage >= 'stored' AND dropped <> 'deleted' THEN '' ELSE dropped END,
			image = CASE WHEN image = ANY($2) THEN '' ELSE image END,
			features = CASE WHEN features = ANY($2) THEN '' ELSE features END,
			photo_version = CASE WHEN features = ANY($2) THEN '' ELSE photo_version END
		WHERE source_id = $1 AND (image = ANY($2) OR features = ANY($2))`, source, keys)
}
