package catalog

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// A File is a row of the pipeline. Each query fills the fields that its caller needs.
type File struct {
	ID         int64
	Generation int
	Key        string
	Name       string
	Position   int64
	Stamp      string
	Stage      Stage
	Dropped    drop.Reason
	Failure    string

	Candidates  []string
	Location    string
	Thumbnail   int
	Description string
	Attribution dataset.Attribution

	Text   string
	People []caption.Person
	Named  []string
	Verbs  []string

	Image         string
	Width, Height int

	PhotoVersion string
	Boxes        []geom.Box
	Faces        []*geom.Face
	Features     string
	Signature    []byte
	DuplicateOf  *int64

	Links  []link.Link
	Absent []int
	Split  *string // in the version that was asked about
}

// Claim is what one of the file's links says.
func (f File) Claim(l link.Link) review.Claim {
	return review.Claim{Image: f.Image, Identity: f.People[l.Person].Identity, Box: f.Boxes[l.Box]}
}

// A Batch is the files whose ids are in a range, both ends included. The zero Batch is empty.
type Batch struct{ First, Last int64 }

const underWay = ` stage > 'found' AND stage < 'annotated' AND dropped = '' AND failure = '' `

// NextBatch covers the next files, after an id, that have yet to reach the mine's last stage.
func (c *Catalog) NextBatch(ctx context.Context, mine Mine, after int64, size int) (Batch, error) {
	return one[Batch](ctx, c, `
		SELECT coalesce(min(id), 0) AS first, coalesce(max(id), 0) AS last FROM (
			SELECT id FROM unnest(enum_range(NULL::stage)) AS earlier, LATERAL (
				SELECT id FROM files WHERE source_id = $1 AND stage = earlier AND id > $2 AND`+underWay+`ORDER BY id LIMIT $4
			) waiting WHERE earlier < $3::stage ORDER BY id LIMIT $4
		) batch`, mine.SourceID, after, mine.Spec.Until, size)
}

// NextKept covers a collection's next kept files after an id.
func (c *Catalog) NextKept(ctx context.Context, collection, after int64, size int) (Batch, error) {
	return one[Batch](ctx, c, `
		SELECT coalesce(min(id), 0) AS first, coalesce(max(id), 0) AS last FROM (
			SELECT id FROM files WHERE collection_id = $1 AND id > $2 AND`+kept+`ORDER BY id LIMIT $3
		) batch`, collection, after, size)
}

const kept = ` stage = 'annotated' AND dropped = '' `

// inputs are the columns that the step after each stage reads.
var inputs = map[Stage]string{
	Described: "candidates, description, attribution",
	Captioned: "position, stamp, location, thumbnail, image, width, height",
	Stored:    "image, width, height, photo_version, boxes, faces, features, signature",
}

// Waiting gives a batch's files that have completed a stage and await the next.
func (c *Catalog) Waiting(ctx context.Context, mine Mine, batch Batch, completed Stage) ([]File, error) {
	return all[File](ctx, c, `
		SELECT id, generation, `+inputs[completed]+`
		FROM files WHERE source_id = $1 AND stage = $2 AND id BETWEEN $3 AND $4 AND`+underWay+`ORDER BY id`,
		mine.SourceID, completed, batch.First, batch.Last)
}

// SaveCaptions records what was read from descriptions.
func (c *Catalog) SaveCaptions(ctx context.Context, files []File, version string) error {
	return c.update(ctx, files, `
		UPDATE files SET stage = 'captioned', caption_version = $2, dropped = coalesce("Dropped", ''), text = "Text",
			people = "People", named = coalesce("Named", '{}'), verbs = coalesce("Verbs", '{}'), links = '[]', absent = '{}', link_version = ''
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Dropped" text, "Text" text,
			"People" jsonb, "Named" text[], "Verbs" text[])
		WHERE id = "ID" AND generation = "Generation" AND stage = 'described'`, version)
}

// SaveImages records downloads. A file with a failure stays where it was.
func (c *Catalog) SaveImages(ctx context.Context, files []File) error {
	// The image belongs to the stamp, not the generation, so it is worth keeping even if the caption is read again.
	return c.update(ctx, files, `
		UPDATE files SET image = "Image", width = "Width", height = "Height",
			stage = CASE WHEN generation = "Generation" AND "Failure" = '' THEN 'stored' ELSE stage END,
			dropped = CASE WHEN generation = "Generation" THEN coalesce("Dropped", '') ELSE dropped END,
			failure = CASE WHEN generation = "Generation" THEN "Failure" ELSE failure END
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Dropped" text, "Failure" text,
			"Stamp" text, "Image" text, "Width" integer, "Height" integer)
		WHERE id = "ID" AND stamp = "Stamp" AND stage < 'stored'`)
}

// SavePhoto records what the models found in a file's image.
func (c *Catalog) SavePhoto(ctx context.Context, f File) error {
	faces := len(slices.DeleteFunc(slices.Clone(f.Faces), func(face *geom.Face) bool { return face == nil }))
	return c.exec(ctx, `
		UPDATE files SET stage = 'annotated', dropped = $3, photo_version = $4, boxes = coalesce($5::jsonb, '[]'),
			faces = coalesce($6::jsonb, '[]'), face_count = $7, features = $8, signature = $9, duplicate_of = NULL,
			width = $10, height = $11,
			links = '[]', absent = '{}', link_version = ''
		WHERE id = $1 AND generation = $2 AND stage = 'stored'`,
		f.ID, f.Generation, string(f.Dropped), f.PhotoVersion, f.Boxes, f.Faces, faces, f.Features, f.Signature, f.Width, f.Height)
}

// SaveFailure sets a file aside until it is retried.
func (c *Catalog) SaveFailure(ctx context.Context, f File, cause error) error {
	return c.exec(ctx, `UPDATE files SET failure = $3 WHERE id = $1 AND generation = $2`, f.ID, f.Generation, cause.Error())
}

func (c *Catalog) update(ctx context.Context, files []File, sql string, more ...any) error {
	if len(files) == 0 {
		return nil
	}
	return c.exec(ctx, sql, append([]any{files}, more...)...)
}

// EachFile visits all of a collection's files in the order of their sources, with their split in a version.
func (c *Catalog) EachFile(ctx context.Context, collection, version int64, visit func(File) error) error {
	return each(ctx, c, visit, `
		SELECT f.id, f.name, f.stage, f.dropped, f.failure, f.text, f.people, f.boxes, f.links, m.split
		FROM files f LEFT JOIN members m ON m.file_id = f.id AND m.version_id = $2
		WHERE f.collection_id = $1 ORDER BY f.source_id, f.position, f.id`, collection, version)
}
