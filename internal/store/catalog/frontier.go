package catalog

import (
	"context"
)

// The states of a category.
const (
	Seed    = "seed"    // as the user gave it
	Unknown = "unknown" // a seed that leads nowhere
	Pending = "open"
	Done    = "done"
)

// A Category is a place on a crawl's frontier.
type Category struct {
	ID       int64
	Title    string
	Identity string   // whose photos it holds; empty for a list of people
	Names    []string // that person's name and aliases
	Depth    int
	State    string
	Seed     string // the title of the seed that led to it
	Cursor   map[string]string
	ListedTo int64 // the last page id taken from the cursor's page, if a limit cut that short
}

func (c *Catalog) replaceFrontier(ctx context.Context, mine Mine) error {
	err := c.exec(ctx, `
		WITH lookups AS (DELETE FROM items WHERE source_id = $1),
			counts AS (DELETE FROM counted_files USING files WHERE file_id = id AND source_id = $1),
			shares AS (UPDATE seeds SET taken = 0, note = '', skipped = false WHERE source_id = $1)
		DELETE FROM categories WHERE source_id = $1`, mine.SourceID)
	if err != nil {
		return err
	}
	seeds := make([]Category, len(mine.Spec.Seeds))
	for i, seed := range mine.Spec.Seeds {
		seeds[i] = Category{Title: seed, State: Seed}
	}
	return c.AddCategories(ctx, mine.SourceID, seeds)
}

// AddCategories extends the frontier with those that it has not had. Those of forgotten people are left out.
func (c *Catalog) AddCategories(ctx context.Context, source int64, categories []Category) error {
	if len(categories) == 0 {
		return nil
	}
	return c.exec(ctx, `
		INSERT INTO categories (source_id, title, identity, depth, state, seed)
		SELECT $1, "Title", "Identity", "Depth", "State", nullif("Seed", '') FROM jsonb_to_recordset($2)
			AS given ("Title" text, "Identity" text, "Depth" integer, "State" text, "Seed" text)
		WHERE "Identity" = '' OR EXISTS (
			SELECT FROM people JOIN sources s USING (collection_id) WHERE s.id = $1 AND identity = "Identity")
		ON CONFLICT DO NOTHING`, source, categories)
}

const selectCategories = `
	SELECT c.id, c.title, c.identity, c.depth, c.state, coalesce(c.seed, '') AS seed, c.cursor, c.listed_to,
		(SELECT p.name || p.aliases FROM people p WHERE p.collection_id = $2 AND p.identity = c.identity) AS names
	FROM categories c WHERE c.source_id = $1 `

// NextCategory gives the open category of a seed that has had the fewest turns. People come before lists of people.
func (c *Catalog) NextCategory(ctx context.Context, mine Mine, seed string) (Category, error) {
	return one[Category](ctx, c, selectCategories+`AND c.seed = $3 AND c.state = 'open'
		ORDER BY c.identity = '', c.turns, c.id LIMIT 1`, mine.SourceID, mine.CollectionID, seed)
}

// Categories gives the first categories in a state. People come before lists of people, which keeps the frontier small.
func (c *Catalog) Categories(ctx context.Context, mine Mine, state string, limit int) ([]Category, error) {
	return all[Category](ctx, c, selectCategories+`AND c.state = $3 AND c.state <> 'done'
		ORDER BY c.identity = '', c.id LIMIT $4`, mine.SourceID, mine.CollectionID, state, limit)
}

// MoveCategories records each category's new state and cursor. A seed that is done has made way for where it leads.
func (c *Catalog) MoveCategories(ctx context.Context, categories []Category) error {
	return saveAll(ctx, c, categories, `
		WITH given AS (
			SELECT * FROM jsonb_to_recordset($1) AS given ("ID" bigint, "State" text, "Cursor" jsonb, "ListedTo" bigint)
		), resolved AS (
			DELETE FROM categories USING given WHERE id = "ID" AND state = 'seed' AND "State" = 'done'
		)
		UPDATE categories SET state = "State", cursor = "Cursor", listed_to = "ListedTo", turns = turns + 1 FROM given
		WHERE id = "ID" AND NOT (state = 'seed' AND "State" = 'done')`)
}

// Items gives the identity, or the lack of one, of the Wikidata items that this pass has looked up.
func (c *Catalog) Items(ctx context.Context, source int64, items []string) (map[string]string, error) {
	identities := map[string]string{}
	err := each(ctx, c, func(row struct{ Item, Identity string }) error {
		identities[row.Item] = row.Identity
		return nil
	}, `SELECT item, identity FROM items WHERE source_id = $1 AND item = ANY($2)`, source, items)
	return identities, err
}

// AddItems remembers look-ups.
func (c *Catalog) AddItems(ctx context.Context, source int64, identities map[string]string) error {
	return c.exec(ctx, `
		INSERT INTO items SELECT $1, key, value FROM jsonb_each_text($2)
		WHERE value = '' OR EXISTS (
			SELECT FROM people JOIN sources s USING (collection_id) WHERE s.id = $1 AND identity = value)
		ON CONFLICT DO NOTHING`, source, identities)
}

// UnmetPeople gives the Wikidata ids of a collection's people that this pass has not met under those ids.
func (c *Catalog) UnmetPeople(ctx context.Context, mine Mine) ([]string, error) {
	return column[string](ctx, c, `
		SELECT identity FROM people WHERE collection_id = $1 AND identity ~ '^Q[0-9]+$'
		EXCEPT SELECT identity FROM items WHERE source_id = $2 ORDER BY 1`, mine.CollectionID, mine.SourceID)
}

// SetAsideListed records, by their keys, why files could not be described. They lose their revisions, so that the
// next listing takes them for changed, and they are tried again.
func (c *Catalog) SetAsideListed(ctx context.Context, source int64, failures map[string]string) error {
	if len(failures) == 0 {
		return nil
	}
	return c.exec(ctx, `
		UPDATE files f SET failure = value, revision = '' FROM jsonb_each_text($2) failed
		WHERE source_id = $1 AND f.key = failed.key AND stage = 'found'`, source, failures)
}
