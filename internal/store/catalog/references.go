package catalog

import (
	"context"

	"waldo/internal/link"
)

// References gives what people look like, by identity. It leaves out every embedding of another version.
func (c *Catalog) References(
	ctx context.Context, collection int64, identities []string, faceVersion string,
) (map[string]link.References, error) {
	references := map[string]link.References{}
	type portrait struct {
		Identity  string
		Embedding []float32
	}
	err := each(ctx, c, func(row portrait) error {
		known := references[row.Identity]
		known.HasPortrait = true
		if row.Embedding != nil {
			known.Portraits = append(known.Portraits, row.Embedding)
		}
		references[row.Identity] = known
		return nil
	}, `
		SELECT identity, CASE WHEN`+comparableFaces+`= $3 THEN embedding END AS embedding FROM portraits
		WHERE collection_id = $1 AND identity = ANY($2) ORDER BY image`, collection, identities, faceVersion)
	if err != nil {
		return nil, err
	}

	var portrayed, others []string
	for _, identity := range identities {
		if len(references[identity].Portraits) > 0 {
			portrayed = append(portrayed, identity)
		} else {
			others = append(others, identity)
		}
	}
	type sighting struct {
		Identity   string
		IsExemplar bool
		link.Sighting
	}
	err = each(ctx, c, func(row sighting) error {
		known := references[row.Identity]
		if row.IsExemplar {
			known.Exemplars = append(known.Exemplars, row.Sighting)
		} else {
			known.Sightings = append(known.Sightings, row.Sighting)
		}
		references[row.Identity] = known
		return nil
	}, `
		SELECT wanted AS identity, true AS is_exemplar, found.* FROM unnest($2::text[]) AS wanted, LATERAL (
			SELECT id AS file, faces -> box -> 'embedding' AS embedding FROM (
				SELECT * FROM exemplars WHERE collection_id = $1 AND identity = wanted ORDER BY image, file_id LIMIT $5
			) e JOIN files ON id = file_id WHERE`+comparableFaces+`= $4 ORDER BY e.image, id
		) found
		UNION ALL
		SELECT wanted, false, found.* FROM unnest($3::text[]) AS wanted, LATERAL (
			SELECT id, jsonb_path_query_first(faces, '$[*].embedding') FROM files
			WHERE collection_id = $1 AND named[1] = wanted AND cardinality(named) = 1 AND face_count = 1
				AND`+comparableFaces+`= $4 AND`+kept+`
			ORDER BY key, id LIMIT $6
		) found`, collection, portrayed, others, faceVersion, link.MostExemplars, link.MostSightings)
	return references, err
}
