package catalog

import (
	"cmp"
	"context"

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

// Claim is what one of the links says.
func (a Annotation) Claim(l link.Link) review.Claim {
	return review.Claim{Image: a.Image, Identity: a.Linked(l), Box: a.Boxes[l.Box]}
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
	Named         []string
	Width, Height int
	Faces         []*geom.Face
	Absent        []int
	DuplicateOf   *int64
}

// A Filter picks files to look at. Its zero value picks the kept ones.
type Filter struct {
	Dropped drop.Reason
	Failed  bool
	Version int64  // the version whose splits are shown
	Split   string // only files in this split of it
	// Unconfirmed adds to a held-out split the files that it lacks only for want of verdicts.
	Unconfirmed bool
	Person      string // only files that name someone called this
	Linked      *bool  // only files with a link, or only those without
	After       int64
}

// splitOfFile is the split of the file f in the version $2.
const splitOfFile = `(
	SELECT split FROM (SELECT split, version_id FROM members WHERE file_id = f.id OFFSET 0) memberships
	WHERE version_id = $2)`

const shownFields = summaryFields + `, ` + splitOfFile + ` AS split,
	f.description, f.attribution, f.named, f.width, f.height, f.faces, f.absent, f.duplicate_of`

// Browse gives the first files that a filter picks, by id.
func (c *Catalog) Browse(ctx context.Context, collection int64, filter Filter, limit int) ([]File, error) {
	var identities []string
	if filter.Person != "" {
		known, err := column[string](
			ctx,
			c,
			`SELECT identity FROM people WHERE collection_id = $1 AND (lower(name) = lower($2) OR identity = $2)`,
			collection,
			filter.Person,
		)
		if err != nil {
			return nil, err
		}
		identities = append(known, caption.NameIdentity(filter.Person)) //nolint:gocritic // known is not used again.
	}
	// A new version's rows have no statistics yet, so the queries leave the planner no choice: a held-out split is
	// small and is walked itself, and anything else is found in the index of outcomes.
	from, id, inSplit := `files f`, `f.id`, `($6 = '' OR `+splitOfFile+` = $6)`
	if filter.Split != "" && filter.Split != dataset.Train {
		from = `members m, LATERAL (SELECT * FROM files WHERE id = m.file_id OFFSET 0) f`
		if filter.Unconfirmed {
			from = `(SELECT version_id, split, file_id FROM members UNION ALL
				SELECT version_id, split, file_id FROM left_out WHERE reason = '` + dataset.Unconfirmed + `'
			) m, LATERAL (SELECT * FROM files WHERE id = m.file_id OFFSET 0) f`
		}
		id, inSplit = `m.file_id`, `m.version_id = $2 AND m.split = $6`
	}
	return all[File](
		ctx,
		c,
		`
		SELECT `+shownFields+` FROM files f WHERE id = ANY(ARRAY(
			SELECT f.id FROM `+from+`
			WHERE f.collection_id = $1 AND `+id+` > $3 AND f.dropped = $4 AND f.failed = $5
				AND (f.stage = 'annotated' OR $4 <> '' OR $5)
				AND ($7::text[] IS NULL OR cardinality(f.named) > 0 AND f.named && $7)
				AND ($8::boolean IS NULL OR (f.link_count > 0) = $8) AND `+inSplit+`
			ORDER BY `+id+` LIMIT $9))
		ORDER BY id`,
		collection,
		filter.Version,
		filter.After,
		string(filter.Dropped),
		filter.Failed,
		filter.Split,
		identities,
		filter.Linked,
		limit,
	)
}

// File gives one of a collection's files, with its split in a version.
func (c *Catalog) File(ctx context.Context, collection, id, version int64) (File, error) {
	return one[File](ctx, c, `
		SELECT `+shownFields+` FROM files f WHERE f.collection_id = $1 AND f.id = $3`, collection, version, id)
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
