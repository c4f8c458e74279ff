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
	Cursor   map[string]string
}

func (c *Catalog) replaceFrontier(ctx context.Context, mine Mine) error {
	err := c.exec(ctx, `
		WITH forgotten AS (DELETE FROM items WHERE source_id = $1)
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
		INSERT INTO categories (source_id, title, identity, depth, state)
		SELECT $1, "Title", "Identity", "Depth", "State"
		FROM jsonb_to_recordset($2) AS given ("Title" text, "Identity" text, "Depth" integer, "State" text)
		WHERE "Identity" = '' OR EXISTS (
			SELECT FROM people JOIN sources s USING (collection_id) WHERE s.id = $1 AND identity = "Identity")
		ON CONFLICT DO NOTHING`, source, categories)
}

// Categories gives the first categories in a state. People come before lists of people, which keeps the frontier small.
func (c *Catalog) Categories(ctx context.Context, mine Mine, state string, limit int) ([]Category, error) {
	return all[Category](ctx, c, `
		SELECT c.id, c.title, c.identity, c.depth, c.state, c.cursor,
			(SELECT p.name || p.aliases FROM people p WHERE p.collection_id = $2 AND p.identity = c.identity) AS names
		FROM categories c WHERE c.source_id = $1 AND c.state = $3 AND c.state <> 'done'
		ORDER BY c.identity = '', c.id LIMIT $4`, mine.SourceID, mine.CollectionID, state, limit)
}

// MoveCategories records each category's new state and cursor. A seed that is done has made way for where it leads.
func (c *Catalog) MoveCategories(ctx context.Context, categories []Category) error {
	return c.exec(ctx, `
		WITH given AS (
			SELECT * FROM jsonb_to_recordset($1) AS given ("ID" bigint, "State" text, "Cursor" jsonb)
		), resolved AS (
			DELETE FROM categories USING given WHERE id = "ID" AND state = 'seed' AND "State" = 'done'
		)
		UPDATE categories SET state = "State", cursor = "Cursor" FROM given
		WHERE id = "ID" AND NOT (state = 'seed' AND "State" = 'done')`, categories)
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
