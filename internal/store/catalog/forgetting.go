package catalog

import (
	"context"
	"slices"

	"waldo/internal/identity/forget"
)

// Forgotten gives the list of what must never come back, in any collection.
func (c *Catalog) Forgotten(ctx context.Context) (forget.List, error) {
	return c.readList(ctx, `TABLE forgotten UNION ALL SELECT digest FROM blocked`)
}

// ForgottenForGood is that list without the blocks that can be lifted.
func (c *Catalog) ForgottenForGood(ctx context.Context) (forget.List, error) {
	return c.readList(ctx, `TABLE forgotten`)
}

func (c *Catalog) readList(ctx context.Context, selectDigests string) (forget.List, error) {
	var key []byte
	var digests [][]byte
	err := c.db.QueryRow(
		ctx,
		`SELECT uuid_send(key), ARRAY(`+selectDigests+`) FROM forgetting_key`,
	).Scan(
		&key,
		&digests,
	)
	return forget.NewList(key, digests), err
}

// AddForgotten adds the hashes of terms to the list, for good.
func (c *Catalog) AddForgotten(ctx context.Context, terms []forget.Term) error {
	list, err := c.Forgotten(ctx)
	if err != nil {
		return err
	}
	return c.exec(
		ctx,
		`INSERT INTO forgotten SELECT unnest($1::bytea[]) ON CONFLICT DO NOTHING`,
		list.Digests(terms...),
	)
}

// Block adds the hashes of terms to the list, until the request is lifted.
func (c *Catalog) Block(ctx context.Context, request forget.Term, terms []forget.Term) error {
	list, err := c.Forgotten(ctx)
	if err != nil {
		return err
	}
	return c.exec(ctx, `INSERT INTO blocked SELECT $1, unnest($2::bytea[]) ON CONFLICT DO NOTHING`,
		list.Digests(request)[0], list.Digests(terms...))
}

// Lift undoes a [Catalog.Block], and reports whether there was one.
func (c *Catalog) Lift(ctx context.Context, request forget.Term) (lifted bool, err error) {
	list, err := c.Forgotten(ctx)
	if err != nil {
		return false, err
	}
	deleted, err := c.db.Exec(ctx, `DELETE FROM blocked WHERE request = $1`, list.Digests(request)[0])
	return deleted.RowsAffected() > 0, err
}

// Holders lists the versions that have any of the files, and the exports and models that were made from those.
func (c *Catalog) Holders(ctx context.Context, files []int64) (versions, exports, models []string, err error) {
	err = c.db.QueryRow(ctx, `
		WITH holding AS (
			SELECT v.id, c.name, v.number FROM versions v JOIN collections c ON c.id = v.collection_id
			WHERE v.id IN (SELECT version_id FROM members WHERE file_id = ANY($1))
		)
		SELECT ARRAY(SELECT name || '@v' || number FROM holding ORDER BY name, number),
			ARRAY(SELECT location FROM exports JOIN holding ON id = version_id ORDER BY 1),
			ARRAY(SELECT h.name || '/' || r.name FROM runs r JOIN holding h ON h.id = version_id ORDER BY 1)`, files).
		Scan(&versions, &exports, &models)
	return versions, exports, models, err
}

// ErasePortraits removes some portraits, and any others that have the given images.
func (c *Catalog) ErasePortraits(ctx context.Context, ids []int64, images []string) error {
	return c.exec(ctx, `DELETE FROM portraits WHERE id = ANY($1) OR image = ANY($2)`, ids, images)
}

// ErasePeople removes identities from all that a collection has, but for its files' people.
func (c *Catalog) ErasePeople(ctx context.Context, collection int64, identities []string) error {
	return c.exec(ctx, `
		WITH own AS (SELECT id FROM sources WHERE collection_id = $1),
			frontier AS (DELETE FROM categories WHERE source_id IN (TABLE own) AND identity = ANY($2)),
			lookups AS (DELETE FROM items WHERE source_id IN (TABLE own) AND identity = ANY($2)),
			sides AS (DELETE FROM held_out WHERE collection_id = $1 AND identity = ANY($2)),
			reviews AS (DELETE FROM claims WHERE collection_id = $1 AND identity = ANY($2)),
			frozen AS (
				UPDATE members
				SET named = ARRAY(SELECT CASE WHEN each = ANY($2) THEN '' ELSE each END FROM unnest(named) each)
				WHERE named && $2 AND version_id IN (SELECT id FROM versions WHERE collection_id = $1)),
			hints AS (
				UPDATE files SET candidates = ARRAY(
					SELECT unnest(candidates) EXCEPT SELECT unnest($2::text[]) ORDER BY 1)
				WHERE collection_id = $1 AND candidates && $2)
		DELETE FROM people WHERE collection_id = $1 AND identity = ANY($2)`, collection, identities)
}

// SeedsOf gives the seeds that have led to any of the people.
func (c *Catalog) SeedsOf(ctx context.Context, identities []string) ([]string, error) {
	return column[string](ctx, c, `SELECT title FROM seeds WHERE identity = ANY($1)`, identities)
}

// EraseSeeds removes from the settings of past mines the seeds that a test picks.
func (c *Catalog) EraseSeeds(ctx context.Context, picks func(seed string) bool) error {
	seeds, err := column[string](ctx, c, `
		SELECT jsonb_array_elements_text(spec -> 'seeds') FROM mines
		UNION SELECT title FROM categories UNION SELECT title FROM seeds`)
	if err != nil {
		return err
	}
	// Two mines could become the same, so each changed one is marked as its own.
	return c.exec(ctx, `
		WITH asked AS (
			UPDATE mines SET spec = spec || jsonb_build_object('seeds', (spec -> 'seeds') - $1::text[], 'edited', id)
			WHERE spec -> 'seeds' ?| $1
		), frontier AS (DELETE FROM categories WHERE title = ANY($1)),
		resolved AS (DELETE FROM seeds WHERE title = ANY($1))
		UPDATE sources SET seeds = ARRAY(SELECT seed FROM unnest(seeds) seed WHERE seed <> ALL($1)) WHERE seeds && $1`,
		slices.DeleteFunc(seeds, func(seed string) bool { return !picks(seed) }))
}
