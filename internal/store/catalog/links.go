package catalog

import (
	"context"

	"waldo/internal/link"
)

// ToLink gives the kept files of a batch, with their people and faces.
func (c *Catalog) ToLink(ctx context.Context, collection int64, batch Batch) ([]File, error) {
	return all[File](ctx, c, `
		SELECT id, generation, named, faces FROM files WHERE collection_id = $1 AND id BETWEEN $2 AND $3 AND`+kept+`ORDER BY id`,
		collection, batch.First, batch.Last)
}

// Sightings gives, for each identity, the faces of some photos that have one face and name only that person.
func (c *Catalog) Sightings(ctx context.Context, collection int64, identities []string) (map[string][]link.Sighting, error) {
	const mostEach = 30
	type row struct {
		Identity string
		link.Sighting
	}
	sightings := map[string][]link.Sighting{}
	err := each(ctx, c, func(r row) error {
		sightings[r.Identity] = append(sightings[r.Identity], r.Sighting)
		return nil
	}, `
		SELECT identity, file, embedding FROM unnest($2::text[]) AS identity, LATERAL (
			SELECT id AS file, key, jsonb_path_query_first(faces, '$[*].embedding') AS embedding FROM files
			WHERE collection_id = $1 AND named[1] = identity AND cardinality(named) = 1 AND face_count = 1 AND`+kept+`
			ORDER BY key LIMIT $3
		) alone ORDER BY key`, collection, identities, mostEach)
	return sightings, err
}

// SaveLinks records links, and writes only the rows that change. Early ones, made before every reference is in, replace
// none: a worker that wakes from a freeze could otherwise undo the final pass.
func (c *Catalog) SaveLinks(ctx context.Context, files []File, version string, early bool) error {
	return c.update(ctx, files, `
		UPDATE files SET links = "Links", absent = coalesce("Absent", '{}'), link_version = $2
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Links" jsonb, "Absent" integer[])
		WHERE id = "ID" AND generation = "Generation" AND (link_version = '' OR NOT $3)
			AND (links, absent, link_version) <> ("Links", coalesce("Absent", '{}'), $2)`, version, early)
}

// EachSignature visits the annotated photos that could be kept, best copy first: the largest, then the fullest caption.
func (c *Catalog) EachSignature(ctx context.Context, collection int64, visit func(File) error) error {
	return each(ctx, c, visit, `
		SELECT id, width, height, signature, duplicate_of, dropped FROM files
		WHERE collection_id = $1 AND stage = 'annotated' AND dropped IN ('', 'duplicate')
		ORDER BY width * height DESC, cardinality(named) DESC, source_id, position`, collection)
}

// SaveDuplicates records which files are copies of which, and gives each original its copies' candidates.
// Such an original has its caption read again.
func (c *Catalog) SaveDuplicates(ctx context.Context, mine Mine, changed []File) error {
	err := c.update(ctx, changed, `
		UPDATE files SET duplicate_of = "DuplicateOf", dropped = coalesce("Dropped", ''), links = '[]'
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "DuplicateOf" bigint, "Dropped" text)
		WHERE id = "ID" AND stage = 'annotated'`)
	if err != nil {
		return err
	}
	return c.exec(ctx, `
		UPDATE files SET candidates = ARRAY(SELECT DISTINCT unnest(candidates || copies.everyone) ORDER BY 1), `+recaption+`
		FROM (
			SELECT duplicate_of AS original, array_agg(identity) AS everyone FROM files, unnest(candidates) AS identity
			WHERE collection_id = $1 AND duplicate_of IS NOT NULL AND dropped = 'duplicate' GROUP BY 1
		) copies
		WHERE id = copies.original AND source_id = $2 AND NOT candidates @> copies.everyone`, mine.CollectionID, mine.SourceID)
}
