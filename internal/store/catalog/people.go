package catalog

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
)

// A Person is someone whom a source knows.
type Person struct {
	Identity    string
	Name        string
	Aliases     []string
	Gender      string
	Occupations []string
	Portraits   []Portrait `db:"-"`
}

// Known is what reading a caption needs of the person.
func (p Person) Known() caption.Known {
	return caption.Known{Identity: p.Identity, Name: p.Name, Aliases: p.Aliases}
}

// A Portrait is a reference photo of one person.
type Portrait struct {
	ID        int64
	Name      string
	Location  string // a path; a Commons file has none until it is wanted
	Stamp     string
	Image     string
	Embedding []float32
	Dropped   drop.Reason
}

// SavePeople records people as a source now gives them. Captions that may name someone whose names have changed are
// read again.
func (c *Catalog) SavePeople(ctx context.Context, mine Mine, people []Person) error {
	forgotten, err := c.Forgotten(ctx)
	if err != nil {
		return err
	}
	if people = slices.DeleteFunc(slices.Clone(people), func(p Person) bool { return forgotten.HasPerson(p.Known()) }); len(people) == 0 {
		return nil
	}
	const given = `
		WITH given AS (
			SELECT DISTINCT ON ("Identity") * FROM jsonb_to_recordset($3)
			AS given ("Identity" text, "Name" text, "Aliases" text[], "Gender" text, "Occupations" text[], "Portraits" jsonb)
		)`
	return c.Atomically(ctx, func(c *Catalog) error {
		renamed, err := column[string](ctx, c, given+`, saved AS (
				INSERT INTO people AS p
				SELECT $1, "Identity", "Name", coalesce("Aliases", '{}'), "Gender", coalesce("Occupations", '{}') FROM given
				ON CONFLICT (collection_id, identity) DO UPDATE
				SET name = excluded.name, aliases = excluded.aliases, gender = excluded.gender, occupations = excluded.occupations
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
				SET location = excluded.location, stamp = excluded.stamp, image = '', face_version = '', embedding = NULL, dropped = ''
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
			WHERE source_id = $1 AND caption_version <> '' AND candidates && $2 AND dropped <> 'deleted'`, mine.SourceID, renamed)
	})
}

// WithdrawPortraits removes a source's portraits of everyone but the given people.
func (c *Catalog) WithdrawPortraits(ctx context.Context, source int64, except []string) error {
	return c.exec(ctx, `DELETE FROM portraits WHERE source_id = $1 AND identity NOT IN (SELECT unnest($2::text[]))`, source, except)
}

// People finds those of the identities that are known.
func (c *Catalog) People(ctx context.Context, collection int64, identities []string) (map[string]Person, error) {
	people := map[string]Person{}
	err := each(ctx, c, func(p Person) error {
		people[p.Identity] = p
		return nil
	}, `SELECT identity, name, aliases, gender, occupations FROM people WHERE collection_id = $1 AND identity = ANY($2)`,
		collection, identities)
	return people, err
}

// ClaimPortraits gives a source's portraits that a batch's kept captions call for, and that are not stored yet. One
// that an earlier call took is given again only if insist is set.
func (c *Catalog) ClaimPortraits(ctx context.Context, mine Mine, batch Batch, insist bool) ([]Portrait, error) {
	return all[Portrait](ctx, c, `
		UPDATE portraits SET claimed_at = now() WHERE id IN (
			SELECT id FROM portraits
			WHERE collection_id = $1 AND source_id = $2 AND image = '' AND dropped = '' AND ($5 OR claimed_at IS NULL)
				AND identity = ANY(ARRAY(
					SELECT unnest(named) FROM files
					WHERE collection_id = $1 AND id BETWEEN $3 AND $4 AND stage >= 'captioned' AND dropped = ''))
			FOR UPDATE SKIP LOCKED)
		RETURNING id, name, location`, mine.CollectionID, mine.SourceID, batch.First, batch.Last, insist)
}

// PortraitsToEmbed gives the stored portraits, of the given people that a face model has not seen.
func (c *Catalog) PortraitsToEmbed(ctx context.Context, collection int64, identities []string, faceVersion string) ([]Portrait, error) {
	return all[Portrait](ctx, c, `
		SELECT id, image FROM portraits
		WHERE collection_id = $1 AND identity = ANY($2) AND image <> '' AND face_version <> $3`, collection, identities, faceVersion)
}

// SavePortrait records a portrait's image, and what a face model made of it if one has seen it. A second
// download replaces nothing.
func (c *Catalog) SavePortrait(ctx context.Context, p Portrait, faceVersion string) error {
	return c.exec(ctx, `
		UPDATE portraits SET image = $2, embedding = $3, dropped = $4, face_version = $5
		WHERE id = $1 AND image = CASE WHEN $5 = '' THEN '' ELSE $2 END`,
		p.ID, p.Image, p.Embedding, string(p.Dropped), faceVersion)
}

// References gives the embeddings of people's usable portraits.
func (c *Catalog) References(ctx context.Context, collection int64, identities []string) (map[string][][]float32, error) {
	references := map[string][][]float32{}
	err := each(ctx, c, func(row struct {
		Identity  string
		Embedding []float32
	},
	) error {
		references[row.Identity] = append(references[row.Identity], row.Embedding)
		return nil
	}, `SELECT identity, embedding FROM portraits WHERE collection_id = $1 AND identity = ANY($2) AND embedding IS NOT NULL`,
		collection, identities)
	return references, err
}
