package catalog

import (
	"context"

	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// A LinkInput is a kept file's people and faces.
type LinkInput struct {
	FileRef
	Named []string
	Faces []*geom.Face
}

// ToLink gives the kept files of a batch.
func (c *Catalog) ToLink(ctx context.Context, collection int64, batch Batch) ([]LinkInput, error) {
	return all[LinkInput](ctx, c, `
		SELECT id, generation, named, faces FROM files
		WHERE collection_id = $1 AND id BETWEEN $2 AND $3 AND`+kept+`ORDER BY id`,
		collection, batch.First, batch.Last)
}

// Sightings gives, for each identity, the faces of some photos that have one face and name only that person.
func (c *Catalog) Sightings(
	ctx context.Context, collection int64, identities []string,
) (map[string][]link.Sighting, error) {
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

// A LinkResult says where a file's people are, and who is not pictured.
type LinkResult struct {
	FileRef
	Links  []link.Link
	Absent []int
}

// SaveLinks records links, and writes only the rows that change. Early ones, made before every reference is in, replace
// none: a worker that wakes from a freeze could otherwise undo the final pass.
func (c *Catalog) SaveLinks(ctx context.Context, results []LinkResult, version string, early bool) error {
	return saveAll(ctx, c, results, `
		UPDATE files SET links = "Links", absent = coalesce("Absent", '{}'), link_version = $2
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Links" jsonb, "Absent" integer[])
		WHERE id = "ID" AND generation = "Generation" AND (link_version = '' OR NOT $3)
			AND (links, absent, link_version) <> ("Links", coalesce("Absent", '{}'), $2)`, version, early)
}
