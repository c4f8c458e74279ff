package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/identity/forget"
	"waldo/internal/photo/geom"
)

// A Trace says where a file is, and which files are its copies.
type Trace struct {
	FileRef
	CollectionID, SourceID int64
	Collection             string
	Origin, Key, Name      string
	Image                  string
	Original               int64 // its own id, unless it is a duplicate
}

const (
	traceFields = `f.id, f.generation, f.collection_id, f.source_id, c.name AS collection, s.origin, f.key, f.name,
		f.image, coalesce(f.duplicate_of, f.id) AS original`
	everyTrace = ` FROM files f JOIN sources s ON s.id = f.source_id JOIN collections c ON c.id = f.collection_id `
)

// Traces lists the files of every collection.
func (c *Catalog) Traces(ctx context.Context) ([]Trace, error) {
	return all[Trace](ctx, c, `SELECT `+traceFields+everyTrace+`ORDER BY f.id`)
}

// EachEvidence visits the files of every collection, with all that could tell whom they are about.
func (c *Catalog) EachEvidence(ctx context.Context, visit func(Trace, forget.Evidence) error) error {
	type row struct {
		Trace

		Description, Text          string
		Attribution                dataset.Attribution
		People                     []caption.Person
		Linked                     map[int]string
		Candidates, Formerly, Seen []string
	}
	return each(ctx, c, func(r row) error {
		return visit(r.Trace, forget.Evidence{
			Fields: TextFields(r.Name, r.Description, r.Attribution), Text: r.Text, People: r.People, Linked: r.Linked,
			Candidates: r.Candidates, Formerly: r.Formerly, Seen: r.Seen,
		})
	}, `
		SELECT `+traceFields+`, description, text, attribution, people, candidates, (
				SELECT jsonb_object_agg(l ->> 'person',
					coalesce(l ->> 'identity', named[(l ->> 'person')::integer + 1]))
				FROM jsonb_array_elements(links) l
			) AS linked, ARRAY(
				SELECT earlier
				FROM (SELECT f.named UNION ALL SELECT named FROM members WHERE file_id = f.id) m,
					unnest(m.named) earlier
				WHERE NOT jsonb_path_query_array(people, '$[*].identity') ? earlier
					AND NOT jsonb_path_query_array(people, '$[*].candidates[*]') ? earlier
			) AS formerly, ARRAY(
				SELECT identity FROM claims k WHERE (k.collection_id, k.image) = (f.collection_id, f.image)
					AND k.box <> $1 AND (SELECT bool_and(accepted) FROM verdicts WHERE claim_id = k.id)
			) AS seen`+everyTrace+`ORDER BY f.id`, geom.Box{})
}

// EditedMembers gives the samples whose files may have been edited since they were frozen, by shard.
func (c *Catalog) EditedMembers(ctx context.Context) ([]Member, error) {
	return all[Member](ctx, c, `
		SELECT m.* FROM members m JOIN files f ON f.id = m.file_id WHERE m.revision <> f.revision
		ORDER BY version_id, split, shard`)
}

// EveryReading lists the names that a collection's captions give, or gave when it was split, reviewed or built.
func (c *Catalog) EveryReading(ctx context.Context, collection int64) ([]caption.Reading, error) {
	return all[caption.Reading](ctx, c, `
		SELECT reading ->> 'name' AS name, reading ->> 'identity' AS identity FROM (
			SELECT coalesce(person -> 'read_as', person) AS reading
			FROM files, jsonb_array_elements(people) person WHERE collection_id = $1) now
		UNION SELECT substr(identity, length('name:') + 1), identity FROM (
			SELECT identity FROM held_out WHERE collection_id = $1
			UNION SELECT identity FROM claims WHERE collection_id = $1
			UNION SELECT unnest(named) FROM files WHERE collection_id = $1 AND people = '[]'
			UNION SELECT unnest(named) FROM members JOIN versions v ON v.id = version_id WHERE collection_id = $1
		) earlier WHERE identity LIKE 'name:%'
		ORDER BY 1`, collection)
}

// A PortraitTrace says where a portrait is, and whose.
type PortraitTrace struct {
	ID, CollectionID                          int64
	Collection, Identity, Origin, Name, Image string
}

// PortraitTraces lists the portraits of every collection.
func (c *Catalog) PortraitTraces(ctx context.Context) ([]PortraitTrace, error) {
	return all[PortraitTrace](ctx, c, `
		SELECT p.id, p.collection_id, c.name AS collection, identity, origin, p.name, image
		FROM portraits p JOIN sources s ON s.id = p.source_id JOIN collections c ON c.id = p.collection_id
		ORDER BY p.id`)
}
