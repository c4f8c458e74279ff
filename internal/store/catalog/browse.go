package catalog

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// An Annotation is a photo's caption and boxes, and the links between them.
type Annotation struct {
	Image  string
	Text   string
	People []caption.Person
	Boxes  []geom.Box
	Links  []link.Link
}

// Photo is what reviewers are shown.
func (a Annotation) Photo() review.Photo {
	return review.Photo{Image: a.Image, People: a.People, Boxes: a.Boxes, Links: a.Links}
}

// Linked is the identity of a link's person: the candidate whom the face showed it to be, if the name was unsure.
func (a Annotation) Linked(l link.Link) string {
	return cmp.Or(l.Identity, a.People[l.Person].Identity)
}

// Identities gives each person's identity, as far as the links settle it.
func (a Annotation) Identities() []string {
	identities := make([]string, len(a.People))
	for i, person := range a.People {
		identities[i] = person.Identity
	}
	for _, l := range a.Links {
		identities[l.Person] = a.Linked(l)
	}
	return identities
}

// A FileSummary says how far a file has come, and what was found in it.
type FileSummary struct {
	ID      int64
	Name    string
	Stage   Stage
	Dropped drop.Reason
	Failure string
	Split   *string // in the version that was asked about
	// Sample is its id in that version. Only EachFile sets it.
	Sample *string `db:"-"`
	Annotation
	Why []link.Why // for each person, as the last linking left it; see Outcome
}

const summaryFields = `
	f.id, f.name, f.stage, f.dropped, f.failure, f.image, f.text, f.people, f.boxes, f.links, f.why`

// IsKept reports whether the file has come through every stage.
func (f FileSummary) IsKept() bool { return f.Stage == Annotated && f.Dropped == "" && f.Failure == "" }

// EachFile visits all of a collection's files in the order of their sources, with their split in a version.
func (c *Catalog) EachFile(ctx context.Context, collection, version int64, visit func(FileSummary) error) error {
	type row struct {
		FileSummary
		SampleID *string
	}
	return each(ctx, c, func(r row) error {
		r.Sample = r.SampleID
		return visit(r.FileSummary)
	}, `
		SELECT `+summaryFields+`, m.split, m.sample AS sample_id
		FROM files f LEFT JOIN members m ON m.file_id = f.id AND m.version_id = $2
		WHERE f.collection_id = $1 ORDER BY f.source_id, f.position, f.id`, collection, version)
}

// A File is what the site shows of a file.
type File struct {
	FileSummary
	Description   string
	Attribution   dataset.Attribution
	Width, Height int
	Absent        []int
	DuplicateOf   *int64
}

// A new version's rows have no statistics yet, so OFFSET 0 leaves the planner only the index on file_id.
const shownFields = summaryFields + `, f.description, f.attribution, f.width, f.height, f.absent, f.duplicate_of, (
	SELECT split FROM (SELECT split, version_id FROM members WHERE file_id = f.id OFFSET 0) memberships
	WHERE version_id = @version) AS split`

// File gives one of a collection's files, with its split in a version.
func (c *Catalog) File(ctx context.Context, collection, id, version int64) (File, error) {
	return one[File](ctx, c, `SELECT `+shownFields+` FROM files f WHERE f.collection_id = @collection AND f.id = @id`,
		pgx.NamedArgs{"collection": collection, "id": id, "version": version})
}

// KeptFilesOf gives a collection's kept files that have any of the images.
func (c *Catalog) KeptFilesOf(ctx context.Context, collection int64, images []string) ([]File, error) {
	return all[File](ctx, c, `
		SELECT `+shownFields+` FROM files f WHERE id = ANY(ARRAY(
			SELECT file_id FROM file_index WHERE image <> '' AND image = ANY(@images)))
		AND collection_id = @collection AND`+kept,
		pgx.NamedArgs{"collection": collection, "images": images, "version": 0})
}

// SplitOf is the held-out split that an identity belongs to, or empty.
func (c *Catalog) SplitOf(ctx context.Context, collection int64, identity string) (string, error) {
	splits, err := column[string](ctx, c, `SELECT split FROM held_out WHERE collection_id = $1 AND identity = $2`,
		collection, identity)
	return cmp.Or(splits...), err
}

// A Portrait is a reference photo of one person.
type Portrait struct {
	ID          int64
	Name, Image string
	Embedding   []float32
	Dropped     drop.Reason
}

// Portraits gives a person's portraits, usable ones first.
func (c *Catalog) Portraits(ctx context.Context, collection int64, identity string) ([]Portrait, error) {
	return all[Portrait](ctx, c, `
		SELECT id, name, image, embedding, dropped FROM portraits WHERE collection_id = $1 AND identity = $2
		ORDER BY embedding IS NULL, id`, collection, identity)
}
