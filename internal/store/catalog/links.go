package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/link"
)

const dueForLinking = ` link_due AND` + kept

// MarkOutdatedLinks marks the files that were linked by other rules, or with a portrait that is still to come.
func (c *Catalog) MarkOutdatedLinks(ctx context.Context, mine Mine, linkVersion, faceVersion string) error {
	return c.exec(ctx, `
		WITH awaited AS (
			INSERT INTO changed_references
			SELECT DISTINCT collection_id, hashtextextended(identity, 0) FROM portraits
			WHERE collection_id = $1
				AND CASE WHEN image = '' THEN source_id = $2 AND dropped = '' ELSE`+comparableFaces+`<> $4 END)
		UPDATE files SET link_due = true WHERE collection_id = $1 AND NOT link_due AND link_version <> $3 AND`+kept,
		mine.CollectionID, mine.SourceID, linkVersion, faceVersion)
}

// MarkChangedReferences marks the files that name someone whose references have changed.
func (c *Catalog) MarkChangedReferences(ctx context.Context, collection int64) error {
	// One look-up a person takes the index whatever the planner's statistics say.
	return c.exec(ctx, `
		WITH changed AS (DELETE FROM changed_references WHERE collection_id = $1 RETURNING identity_hash)
		UPDATE files SET link_due = true WHERE id = ANY(ARRAY(
			SELECT DISTINCT id FROM (SELECT DISTINCT identity_hash FROM changed) people, LATERAL (
				SELECT id, collection_id, link_due FROM files
				WHERE compared_hashes(people) @> ARRAY[identity_hash] AND`+kept+`OFFSET 0
			) naming WHERE collection_id = $1 AND NOT link_due))`, collection)
}

// NextToLink covers the first files of a collection that are due for linking.
func (c *Catalog) NextToLink(ctx context.Context, collection int64, size int) (Batch, error) {
	return one[Batch](ctx, c, `
		SELECT coalesce(min(id), 0) AS first, coalesce(max(id), 0) AS last FROM (
			SELECT id FROM files WHERE collection_id = $1 AND`+dueForLinking+`ORDER BY id LIMIT $2
		) batch`, collection, size)
}

// A LinkInput is a kept file's people and faces.
type LinkInput struct {
	FileRef
	link.Photo
	Image       string
	Text        string
	Mentioned   []caption.Person // People, with their places in Text
	FaceVersion string           // of the embeddings; empty if there are none
}

// ToLink gives the files of a batch that are due for linking.
func (c *Catalog) ToLink(ctx context.Context, collection int64, batch Batch) ([]LinkInput, error) {
	return all[LinkInput](ctx, c, `
		SELECT id, generation, id AS file, width, people, boxes, faces, image, face_version, text, people AS mentioned
		FROM files
		WHERE collection_id = $1 AND id BETWEEN $2 AND $3 AND`+dueForLinking+`ORDER BY id`,
		collection, batch.First, batch.Last)
}

// SaveFaces records a kept file's faces with their embeddings.
func (c *Catalog) SaveFaces(ctx context.Context, file LinkInput) error {
	return c.exec(ctx, `UPDATE files SET faces = $3, face_version = $4 WHERE id = $1 AND generation = $2 AND`+kept,
		file.ID, file.Generation, file.Faces, file.FaceVersion)
}

// A LinkResult says where a file's people are.
type LinkResult struct {
	FileRef
	link.Result
}

// SaveLinks records the links of files that are due. Early ones, made before every reference is in, leave their files
// due and replace no others: a worker that wakes from a freeze could otherwise undo the final pass.
func (c *Catalog) SaveLinks(ctx context.Context, results []LinkResult, version string, early bool) error {
	return saveAll(ctx, c, results, `
		WITH saved AS (
			UPDATE files SET links = "Links", why = coalesce("Why", '{}'), absent = coalesce("Absent", '{}'),
				link_version = $2, link_due = $3
			FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Links" jsonb, "Why" text[],
				"Absent" integer[], "Exemplars" jsonb)
			WHERE id = "ID" AND generation = "Generation" AND link_due AND (link_version = '' OR NOT $3)
			RETURNING id, collection_id, image, "Exemplars"
		), found AS (
			SELECT id, "Box", collection_id, "Identity", image
			FROM saved, jsonb_to_recordset("Exemplars") AS exemplar ("Box" integer, "Identity" text)
		), lost AS (
			DELETE FROM exemplars WHERE file_id = ANY(ARRAY(SELECT id FROM saved))
				AND (file_id, box, identity) NOT IN (SELECT id, "Box", "Identity" FROM found)
		)
		INSERT INTO exemplars TABLE found ON CONFLICT DO NOTHING`, version, early)
}
