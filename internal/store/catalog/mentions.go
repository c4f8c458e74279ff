package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/identity"
)

// KnownPeople lists a collection's people.
func (c *Catalog) KnownPeople(ctx context.Context, collection int64) ([]identity.Person, error) {
	return all[identity.Person](ctx, c, `
		SELECT identity, name, aliases,
			identity IN (SELECT identity FROM portraits WHERE collection_id = $1) AS portrayed
		FROM people WHERE collection_id = $1`, collection)
}

// ChangedMentions gives those that have come or gone since [Catalog.MarkResolved]. If they are more than most, or a
// known person has changed, it reports only that everything may have changed.
func (c *Catalog) ChangedMentions(
	ctx context.Context, collection int64, most int,
) (changed []caption.Person, everything bool, err error) {
	rows, err := column[*caption.Person](ctx, c, `
		SELECT person FROM changed_mentions WHERE collection_id = $1 LIMIT $2`, collection, most+1)
	for _, person := range rows {
		if person == nil || len(rows) > most {
			return nil, true, err
		}
		changed = append(changed, *person)
	}
	return changed, false, err
}

// MarkResolved clears the changes that its transaction can see. Call it inside [Catalog.Exclusively].
func (c *Catalog) MarkResolved(ctx context.Context, collection int64) error {
	return c.exec(ctx, `DELETE FROM changed_mentions WHERE collection_id = $1`, collection)
}

// A Mention is a person as some files have them, without the spans.
type Mention struct {
	Person caption.Person
	Files  []int64
}

// Mentions gives a collection's mentions that have any of the words: all of them if words is nil.
func (c *Catalog) Mentions(ctx context.Context, collection int64, words []string) ([]Mention, error) {
	return all[Mention](ctx, c, `
		SELECT person, array_agg(file_id) AS files FROM mentions
		WHERE collection_id = $1 AND ($2::text[] IS NULL OR words && $2) GROUP BY person`, collection, words)
}

// NamedPeople are the people of one file.
type NamedPeople struct {
	FileRef
	Image  string
	People []caption.Person
}

// PeopleOfFiles gives the people that some files name.
func (c *Catalog) PeopleOfFiles(ctx context.Context, files []int64) ([]NamedPeople, error) {
	return all[NamedPeople](ctx, c, `SELECT id, generation, image, people FROM files WHERE id = ANY($1)`, files)
}

// SaveIdentities records who files' people are.
func (c *Catalog) SaveIdentities(ctx context.Context, files []NamedPeople) error {
	return saveAll(ctx, c, files, `
		UPDATE files SET people = "People", named = ARRAY(SELECT jsonb_array_elements("People") ->> 'identity'),
			generation = generation + 1
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "People" jsonb)
		WHERE id = "ID" AND generation = "Generation"`)
}

// RenameClaims gives claims, by id, other identities.
func (c *Catalog) RenameClaims(ctx context.Context, identities map[int64]string) error {
	return c.exec(ctx, `UPDATE claims SET identity = value FROM jsonb_each_text($1) WHERE id = key::bigint`, identities)
}

// ReviewedFiles gives the people of those files with any of the words, or of all if that is nil, whose images have
// claims.
func (c *Catalog) ReviewedFiles(ctx context.Context, collection int64, words []string) ([]NamedPeople, error) {
	return all[NamedPeople](ctx, c, `
		SELECT id, generation, image, people FROM files
		WHERE collection_id = $1 AND image IN (SELECT image FROM claims WHERE collection_id = $1)
			AND id IN (SELECT file_id FROM mentions WHERE collection_id = $1 AND ($2::text[] IS NULL OR words && $2))
		ORDER BY dropped, id`, collection, words)
}
