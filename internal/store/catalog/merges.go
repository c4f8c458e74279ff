package catalog

import (
	"context"

	"waldo/internal/source"
)

// mergeStatements move all that a collection ($1) has under a former identity ($2) to the present one ($3).
var mergeStatements = []string{
	`INSERT INTO people (collection_id, identity, name, aliases, gender, occupations)
		SELECT $1, $3, name, aliases, gender, occupations FROM people WHERE collection_id = $1 AND identity = $2
		ON CONFLICT DO NOTHING`,
	`UPDATE portraits p SET identity = $3 WHERE collection_id = $1 AND identity = $2 AND NOT EXISTS (
		SELECT FROM portraits WHERE (collection_id, identity, source_id, name) = ($1, $3, p.source_id, p.name))`,
	// A caption that could name either was unsure between them.
	`UPDATE files SET ` + recaption + `
		WHERE collection_id = $1 AND caption_version <> '' AND dropped <> 'deleted' AND candidates @> ARRAY[$2, $3]`,
	`UPDATE files SET generation = generation + 1, named = array_replace(named, $2, $3),
			candidates = ARRAY(SELECT DISTINCT unnest(array_replace(candidates, $2, $3)) ORDER BY 1),
			people = replace(people::text, to_json($2)::text, to_json($3)::text)::jsonb,
			links = replace(links::text, to_json($2)::text, to_json($3)::text)::jsonb
		WHERE collection_id = $1 AND ($2 = ANY(candidates || named)
			OR people @> jsonb_build_array(jsonb_build_object('candidates', ARRAY[$2])))`,
	`UPDATE members SET named = array_replace(named, $2, $3)
		WHERE $2 = ANY(named) AND version_id IN (SELECT id FROM versions WHERE collection_id = $1)`,
	`UPDATE claims SET identity = $3 WHERE collection_id = $1 AND identity = $2`,
	// Of someone who was held out in both splits, test keeps them.
	`WITH former AS (DELETE FROM held_out WHERE collection_id = $1 AND identity = $2 RETURNING split)
		INSERT INTO held_out SELECT $1, $3, split FROM former
		ON CONFLICT (collection_id, identity) DO UPDATE SET split = excluded.split WHERE excluded.split = 'test'`,
	`WITH moved AS (UPDATE merges SET identity = $3 WHERE collection_id = $1 AND identity = $2)
		INSERT INTO merges VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
	`DELETE FROM people WHERE collection_id = $1 AND identity = $2 AND identity <> $3`,
}

// mergePeople gives each person the links, verdicts, portraits and split of their former identities.
func (c *Catalog) mergePeople(ctx context.Context, collection int64, people []source.Person) error {
	for _, person := range people {
		if len(person.Former) == 0 {
			continue
		}
		known, err := c.People(ctx, collection, person.Former)
		if err != nil {
			return err
		}
		delete(known, person.Identity)
		for former := range known {
			for _, statement := range mergeStatements {
				if err := c.exec(ctx, statement, collection, former, person.Identity); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// MergedInto gives the identity that a former one has become, or else the same one.
func (c *Catalog) MergedInto(ctx context.Context, former string) (identity string, err error) {
	err = c.db.QueryRow(ctx, `SELECT coalesce(min(identity), $1) FROM merges WHERE former = $1`, former).Scan(&identity)
	return identity, err
}

// FormerIdentities gives those that were merged into any of the given ones.
func (c *Catalog) FormerIdentities(ctx context.Context, identities []string) ([]string, error) {
	return column[string](ctx, c, `SELECT DISTINCT former FROM merges WHERE identity = ANY($1)`, identities)
}
