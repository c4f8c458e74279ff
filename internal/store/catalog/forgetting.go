package catalog

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/identity/forget"
	"waldo/internal/source"
)

// Forgotten gives the list of what must never come back, in any collection.
func (c *Catalog) Forgotten(ctx context.Context) (forget.List, error) {
	var key []byte
	var digests [][]byte
	err := c.db.QueryRow(ctx, `SELECT uuid_send(key), ARRAY(TABLE forgotten) FROM forgetting_key`).Scan(&key, &digests)
	return forget.NewList(key, digests), err
}

// AddForgotten adds hashes to that list.
func (c *Catalog) AddForgotten(ctx context.Context, digests [][]byte) error {
	return c.exec(ctx, `INSERT INTO forgotten SELECT unnest($1::bytea[]) ON CONFLICT DO NOTHING`, digests)
}

// withoutForgotten leaves out what is forgotten, and deletes the rows that were made of it before that could be seen.
func (c *Catalog) withoutForgotten(ctx context.Context, mine Mine, files []source.Item) ([]source.Item, error) {
	forgotten, err := c.Forgotten(ctx)
	if err != nil {
		return nil, err
	}
	var allowed []source.Item
	var refused []string
	for _, f := range files {
		if forgotten.HasFile(mine.Origin, f.Key) || forgotten.Mentions(f.Name) || forgotten.Mentions(f.Description) {
			refused = append(refused, f.Key)
			continue
		}
		f.Candidates = slices.DeleteFunc(slices.Clone(f.Candidates), forgotten.HasIdentity)
		allowed = append(allowed, f)
	}
	if len(refused) > 0 {
		err = c.exec(ctx, `
			DELETE FROM files f WHERE source_id = $1 AND key = ANY($2)
				AND NOT EXISTS (SELECT FROM members WHERE file_id = f.id)`, mine.SourceID, refused)
	}
	return allowed, err
}

// A Trace is a file, as far as forgetting needs it.
type Trace struct {
	ID, CollectionID  int64
	Collection        string
	Origin, Key, Name string
	Description       string
	Named             []string
	Image             string
	DuplicateOf       *int64
}

// EachTrace visits the files of every collection.
func (c *Catalog) EachTrace(ctx context.Context, visit func(Trace) error) error {
	return each(ctx, c, visit, `
		SELECT f.id, f.collection_id, c.name AS collection, s.origin, f.key, f.name, f.description,
			f.named, f.image, f.duplicate_of
		FROM files f JOIN sources s ON s.id = f.source_id JOIN collections c ON c.id = f.collection_id ORDER BY f.id`)
}

// EachPerson visits the people of every collection.
func (c *Catalog) EachPerson(ctx context.Context, visit func(caption.Known) error) error {
	return each(ctx, c, visit, `SELECT identity, name, aliases FROM people`)
}

// PortraitImages gives the images of people's portraits, and of portraits with the given name.
func (c *Catalog) PortraitImages(ctx context.Context, identities []string, name string) ([]string, error) {
	return column[string](ctx, c, `
		SELECT DISTINCT image FROM portraits
		WHERE (identity = ANY($1) OR $2 IN (name, 'File:' || name)) AND image <> ''`, identities, name)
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

// ErasePeople removes people from every table, with their portraits and any others that have the given images.
func (c *Catalog) ErasePeople(ctx context.Context, identities, images []string) error {
	return c.exec(ctx, `
		WITH pictures AS (DELETE FROM portraits WHERE image = ANY($2)),
			frontier AS (DELETE FROM categories WHERE identity = ANY($1)),
			lookups AS (DELETE FROM items WHERE identity = ANY($1)),
			sides AS (DELETE FROM held_out WHERE identity = ANY($1)),
			reviews AS (DELETE FROM claims WHERE identity = ANY($1)),
			hints AS (
				UPDATE files SET candidates = ARRAY(
					SELECT unnest(candidates) EXCEPT SELECT unnest($1::text[]) ORDER BY 1)
				WHERE candidates && $1)
		DELETE FROM people WHERE identity = ANY($1)`, identities, images)
}

// EraseSeeds removes from the settings of past mines the seeds that a test picks.
func (c *Catalog) EraseSeeds(ctx context.Context, picks func(seed string) bool) error {
	seeds, err := column[string](ctx, c, `
		SELECT jsonb_array_elements_text(spec -> 'seeds') FROM mines
		UNION SELECT title FROM categories WHERE state IN ('seed', 'unknown') UNION SELECT title FROM seeds`)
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
