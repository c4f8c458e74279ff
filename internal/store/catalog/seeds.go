package catalog

import (
	"context"
)

// A ResolvedSeed is a name, category or id that a crawl was given, and where it led.
type ResolvedSeed struct {
	Title    string `json:"title"`
	Identity string `json:"identity"` // empty for a list of people
	Note     string `json:"note"`     // what the user should know of it; it reads on from the title
	Skipped  bool   `json:"skipped"`
}

// SaveSeeds records where seeds led. Those of forgotten people are left out.
func (c *Catalog) SaveSeeds(ctx context.Context, mine Mine, seeds []ResolvedSeed) error {
	return saveAll(ctx, c, seeds, `
		INSERT INTO seeds (source_id, collection_id, title, identity, note, skipped)
		SELECT $2, $3, title, nullif(identity, ''), note, skipped
		FROM jsonb_to_recordset($1) AS given (title text, identity text, note text, skipped boolean)
		WHERE identity = '' OR EXISTS (SELECT FROM people WHERE collection_id = $3 AND identity = given.identity)
		ON CONFLICT (source_id, title) DO UPDATE
		SET identity = excluded.identity, note = excluded.note, skipped = excluded.skipped`,
		mine.SourceID, mine.CollectionID)
}

// SeedIdentities gives the people whom seeds led to when they were last resolved.
func (c *Catalog) SeedIdentities(ctx context.Context, source int64, titles []string) (map[string]string, error) {
	identities := map[string]string{}
	err := each(ctx, c, func(row struct{ Title, Identity string }) error {
		identities[row.Title] = row.Identity
		return nil
	}, `SELECT title, identity FROM seeds WHERE source_id = $1 AND title = ANY($2) AND identity IS NOT NULL`,
		source, titles)
	return identities, err
}

// SeedNotes gives the seeds of a collection's latest passes that have notes, those that were skipped first.
func (c *Catalog) SeedNotes(ctx context.Context, collection int64) ([]ResolvedSeed, error) {
	return all[ResolvedSeed](ctx, c, `
		SELECT title, coalesce(identity, '') AS identity, note, skipped FROM seeds
		WHERE collection_id = $1 AND note <> '' ORDER BY NOT skipped, title`, collection)
}

// A Share is what a seed has taken of a limit in this pass.
type Share struct {
	Seed   string
	IsList bool
	Taken  int
	Open   bool // it has categories left to read
}

// Shares gives that of each of a source's seeds.
func (c *Catalog) Shares(ctx context.Context, source int64) ([]Share, error) {
	return all[Share](ctx, c, `
		SELECT title AS seed, identity IS NULL AS is_list, taken, next.id IS NOT NULL AS open
		FROM seeds s LEFT JOIN LATERAL (
			SELECT id FROM categories WHERE source_id = $1 AND seed = s.title AND state = 'open' LIMIT 1
		) next ON true
		WHERE source_id = $1 ORDER BY title`, source)
}

// CountFiles adds listed files, by their keys, to the shares of the seeds that led to them. Each counts once a pass.
func (c *Catalog) CountFiles(ctx context.Context, source int64, seedOf map[string]string) error {
	if len(seedOf) == 0 {
		return nil
	}
	return c.exec(ctx, `
		WITH given AS (
			SELECT (SELECT id FROM files WHERE source_id = $1 AND key = listed.key), value AS seed
			FROM jsonb_each_text($2) listed
		), counted AS (
			INSERT INTO counted_files SELECT id FROM given WHERE id IS NOT NULL ON CONFLICT DO NOTHING RETURNING file_id
		), gains AS (
			SELECT seed, count(*) FROM given JOIN counted ON id = file_id GROUP BY seed
		)
		UPDATE seeds SET taken = taken + gains.count FROM gains WHERE source_id = $1 AND title = seed`, source, seedOf)
}

// Counted picks out the keys of the files that this pass has counted.
func (c *Catalog) Counted(ctx context.Context, source int64, keys []string) ([]string, error) {
	return column[string](ctx, c, `
		SELECT wanted FROM unnest($2::text[]) wanted, LATERAL (
			SELECT FROM files JOIN counted_files ON file_id = id WHERE source_id = $1 AND key = wanted LIMIT 1
		) found`, source, keys)
}
