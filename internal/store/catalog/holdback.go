package catalog

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/identity/forget"
	"waldo/internal/source"
)

// allowedPeople leaves out those who are forgotten, and forgotten portraits. Someone whom the collection still knows is
// a namesake, or they would have been erased.
func (c *Catalog) allowedPeople(ctx context.Context, mine Mine, people []source.Person) ([]source.Person, error) {
	forgotten, err := c.Forgotten(ctx)
	if err != nil || forgotten.Empty() {
		return people, err
	}
	var identities []string
	for _, person := range people {
		identities = append(append(identities, person.Identity), person.Former...)
	}
	known, err := c.People(ctx, mine.CollectionID, identities)
	if err != nil {
		return nil, err
	}
	var allowed []source.Person
	for _, person := range people {
		var titles []string
		for _, portrait := range person.Portraits {
			titles = append(titles, portrait.Name)
		}
		ids := append([]string{person.Identity}, person.Former...)
		isNew := !slices.ContainsFunc(ids, func(id string) bool { return known[id].Identity != "" })
		if slices.ContainsFunc(ids, forgotten.HasID) || isNew && forgotten.HasPerson(person.Known, titles) {
			continue
		}
		person.Portraits = slices.DeleteFunc(slices.Clone(person.Portraits), func(portrait source.Image) bool {
			return mine.hasForgotten(forgotten, forget.Portrait, portrait.Name) ||
				forgotten.Mentions([]string{portrait.Name}, []caption.Known{person.Known})
		})
		allowed = append(allowed, person)
	}
	return allowed, nil
}

// hasForgotten reports whether a file or a portrait is forgotten, where the source is now or anywhere that it has been.
func (m Mine) hasForgotten(forgotten forget.List, term func(origin, key string) forget.Term, key string) bool {
	at := func(origin string) bool { return forgotten.Has(term(origin, key)) }
	return at(m.Origin) || slices.ContainsFunc(m.FormerOrigins, at)
}

// TextFields are those of a file that could name someone.
func TextFields(name, description string, credit dataset.Attribution) []string {
	return []string{name, description, credit.Artist, credit.License, credit.LicenseURL, credit.PageURL}
}

// withoutForgotten holds back the files that are forgotten, or are about someone who is, and gives the rest.
func (c *Catalog) withoutForgotten(ctx context.Context, mine Mine, items []source.Item) ([]source.Item, error) {
	if len(items) == 0 {
		return nil, nil
	}
	forgotten, err := c.Forgotten(ctx)
	if err != nil || forgotten.Empty() {
		return items, err
	}
	var candidates []string
	for _, item := range items {
		candidates = append(candidates, item.Candidates...)
	}
	known, err := c.People(ctx, mine.CollectionID, candidates)
	if err != nil {
		return nil, err
	}
	var allowed []source.Item
	var held []string
	var admitted []forget.Term
	for _, item := range items {
		shown := slices.ContainsFunc(item.Candidates, forgotten.HasID)
		var others []caption.Known
		item.Candidates = slices.DeleteFunc(slices.Clone(item.Candidates), func(id string) bool {
			return known[id].Identity == ""
		})
		for _, id := range item.Candidates {
			others = append(others, known[id].Known)
		}
		fields := TextFields(item.Name, item.Description, item.Attribution)
		named := forgotten.ForFile(mine.SourceID, item.Key).Mentions(fields, others)
		if shown || named || mine.hasForgotten(forgotten, forget.File, item.Key) {
			held = append(held, item.Key)
			continue
		}
		allowed = append(allowed, item)
		admitted = append(admitted, forget.File("", item.Key))
	}
	if err := c.holdBack(ctx, forgotten, mine.SourceID, held); err != nil {
		return nil, err
	}
	return allowed, c.exec(ctx, `DELETE FROM held_back WHERE source_id = $1 AND digest = ANY($2)`,
		mine.SourceID, forgotten.Digests(admitted...))
}

// holdBackCaptions holds back the files in whose captions the tagger has found someone forgotten. That catches the
// names that listing cannot, such as one that is also an everyday word.
func (c *Catalog) holdBackCaptions(ctx context.Context, results []CaptionResult) error {
	forgotten, err := c.Forgotten(ctx)
	if err != nil || forgotten.Empty() {
		return err
	}
	type suspect struct {
		SourceID int64
		Key      string
	}
	for _, result := range results {
		for _, person := range result.People {
			if !forgotten.HasMention(result.Text, person) {
				continue
			}
			files, err := all[suspect](ctx, c, `
				SELECT source_id, key FROM files f WHERE id = $1 AND generation = $2
					AND NOT EXISTS (SELECT FROM people WHERE collection_id = f.collection_id AND identity = $3)`,
				result.ID, result.Generation, person.Identity)
			if err != nil {
				return err
			}
			if len(files) == 0 || !forgotten.ForFile(files[0].SourceID, files[0].Key).HasMention(result.Text, person) {
				continue
			}
			if err := c.holdBack(ctx, forgotten, files[0].SourceID, []string{files[0].Key}); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdBack counts files of a source as held back. It blanks any rows that they have, for a curator to remove.
func (c *Catalog) holdBack(ctx context.Context, forgotten forget.List, source int64, keys []string) error {
	if err := c.CountHeldBack(ctx, forgotten, source, keys); err != nil || len(keys) == 0 {
		return err
	}
	return c.exec(ctx, `
		UPDATE files SET dropped = $3, stage = 'found', generation = generation + 1,
			pass = (SELECT pass FROM sources WHERE id = $1), name = key, revision = '', location = '', description = '',
			attribution = '{}', candidates = '{}', failure = '', caption_version = '', text = '', people = '[]',
			named = '{}', links = '[]', absent = '{}', reading = '{}'
		WHERE source_id = $1 AND key = ANY($2)`, source, keys, string(drop.Forgotten))
}

// CountHeldBack adds files to those that a source's pass has held back.
func (c *Catalog) CountHeldBack(ctx context.Context, forgotten forget.List, source int64, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	terms := make([]forget.Term, len(keys))
	for i, key := range keys {
		terms[i] = forget.File("", key)
	}
	return c.exec(ctx, `
		INSERT INTO held_back SELECT DISTINCT id, unnest($2::bytea[]), pass FROM sources WHERE id = $1
		ON CONFLICT (source_id, digest) DO UPDATE SET pass = excluded.pass`, source, forgotten.Digests(terms...))
}

// heldBack counts the files that the latest pass of each of a collection's sources has held back.
func (c *Catalog) heldBack(ctx context.Context, collection int64) (count int, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT count(*) FROM held_back h JOIN sources s ON (s.id, s.pass) = (h.source_id, h.pass)
		WHERE collection_id = $1`, collection).Scan(&count)
	return count, err
}

// Blanked gives the rows of files that were held back after they had been recorded, and that no version has.
func (c *Catalog) Blanked(ctx context.Context, collection int64) ([]int64, error) {
	return column[int64](ctx, c, `
		SELECT id FROM files f WHERE collection_id = $1 AND dropped = $2
			AND NOT EXISTS (SELECT FROM members WHERE file_id = f.id)`, collection, string(drop.Forgotten))
}
