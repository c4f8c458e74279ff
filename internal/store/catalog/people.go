package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/source"
)

// A Person is someone whom a collection knows.
type Person struct {
	caption.Known
	Gender      string
	Occupations []string
}

// SavePeople records people as a source now gives them. Captions that may name someone whose names have changed are
// read again.
func (c *Catalog) SavePeople(ctx context.Context, mine Mine, people []source.Person) error {
	if len(people) == 0 {
		return nil
	}
	people, err := c.allowedPeople(ctx, mine, people)
	if err != nil || len(people) == 0 {
		return err
	}
	const given = `
		WITH given AS (
			SELECT DISTINCT ON ("Identity") * FROM jsonb_to_recordset($3)
			AS given ("Identity" text, "Name" text, "Aliases" text[], "Gender" text,
				"Occupations" text[], "Portraits" jsonb)
		)`
	return c.Atomically(ctx, func(c *Catalog) error {
		if err := c.mergePeople(ctx, mine.CollectionID, people); err != nil {
			return err
		}
		renamed, err := column[string](ctx, c, given+`, saved AS (
				INSERT INTO people AS p
				SELECT $1, "Identity", "Name", coalesce("Aliases", '{}'), "Gender", coalesce("Occupations", '{}')
				FROM given
				ON CONFLICT (collection_id, identity) DO UPDATE
				SET name = excluded.name, aliases = excluded.aliases, gender = excluded.gender,
					occupations = excluded.occupations
				WHERE p IS DISTINCT FROM excluded
			), pictures AS (
				SELECT DISTINCT "Identity", p."Name", "Location", "Stamp"
				FROM given, jsonb_to_recordset("Portraits") AS p ("Name" text, "Location" text, "Stamp" text)
			), withdrawn AS (
				DELETE FROM portraits p WHERE collection_id = $1 AND source_id = $2
					AND identity = ANY(ARRAY(SELECT "Identity" FROM given))
					AND (identity, name) NOT IN (SELECT "Identity", "Name" FROM pictures)
			), offered AS (
				INSERT INTO portraits AS p (collection_id, source_id, identity, name, location, stamp)
				SELECT $1, $2, * FROM pictures
				ON CONFLICT (collection_id, identity, source_id, name) DO UPDATE
				SET location = excluded.location, stamp = excluded.stamp,
					image = '', face_version = '', embedding = NULL, dropped = ''
				WHERE p.stamp <> excluded.stamp
			)
			SELECT "Identity" FROM given, LATERAL (
				SELECT name, aliases FROM people WHERE collection_id = $1 AND identity = "Identity" LIMIT 1) known
			WHERE (name, aliases) <> ("Name", coalesce("Aliases", '{}'))`, mine.CollectionID, mine.SourceID, people)
		if err != nil || len(renamed) == 0 {
			return err
		}
		return c.exec(ctx, `
			UPDATE files SET `+recaption+`
			WHERE source_id = $1 AND caption_version <> '' AND candidates && $2 AND dropped <> 'deleted'`,
			mine.SourceID, renamed)
	})
}

// People finds those of the identities that are known.
func (c *Catalog) People(ctx context.Context, collection int64, identities []string) (map[string]Person, error) {
	people := map[string]Person{}
	err := each(ctx, c, func(p Person) error {
		people[p.Identity] = p
		return nil
	}, `SELECT identity, name, aliases, gender, occupations FROM people
		WHERE collection_id = $1 AND identity = ANY($2)`, collection, identities)
	return people, err
}
