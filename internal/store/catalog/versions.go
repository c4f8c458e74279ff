package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// A Version is a frozen dataset.
type Version struct {
	ID           int64            `json:"-"`
	CollectionID int64            `json:"-"`
	Collection   string           `json:"-"`
	Number       int              `json:"number"`
	Manifest     dataset.Manifest `json:"manifest"`
	CreatedAt    time.Time        `json:"created_at"`
}

func (v Version) String() string { return fmt.Sprintf("%s@v%d", v.Collection, v.Number) }

const selectVersions = `
	SELECT v.id, v.collection_id, c.name AS collection, v.number, v.manifest, v.created_at
	FROM versions v JOIN collections c ON c.id = v.collection_id `

// Versions lists a collection's versions, oldest first.
func (c *Catalog) Versions(ctx context.Context, collection int64) ([]Version, error) {
	return all[Version](ctx, c, selectVersions+`WHERE c.id = $1 ORDER BY number`, collection)
}

// Version finds a version by number; zero means the newest.
func (c *Catalog) Version(ctx context.Context, collection Collection, number int) (Version, error) {
	v, err := one[Version](ctx, c, selectVersions+`WHERE c.id = $1 AND $2 IN (0, number) ORDER BY number DESC LIMIT 1`,
		collection.ID, number)
	switch {
	case errors.Is(err, ErrNotFound) && number == 0:
		err = fmt.Errorf("a version of %s was %w; make one with `waldo build %[1]s`", collection.Name, err)
	case errors.Is(err, ErrNotFound):
		err = fmt.Errorf("version %s@v%d %w; `waldo status %[1]s` lists them", collection.Name, number, err)
	}
	return v, err
}

// VersionByID finds a version that a run or a workflow refers to.
func (c *Catalog) VersionByID(ctx context.Context, id int64) (Version, error) {
	return one[Version](ctx, c, selectVersions+`WHERE v.id = $1`, id)
}

// A Member is a sample's place in a version.
type Member struct {
	VersionID       int64
	Sample          string
	FileID          *int64
	Split           string
	Shard           int
	Image, Features string
}

// AddVersion freezes a manifest as a collection's next version, unless the newest is the same. Call it inside
// [Catalog.Exclusively].
func (c *Catalog) AddVersion(
	ctx context.Context, collection int64, manifest dataset.Manifest, statistics dataset.Statistics, members []Member,
) (Version, error) {
	same, err := one[Version](ctx, c, selectVersions+`
		WHERE c.id = $1 AND manifest = $2 AND number = (SELECT max(number) FROM versions WHERE collection_id = $1)`,
		collection, manifest)
	if !errors.Is(err, ErrNotFound) {
		return same, err
	}
	var id int64
	err = c.db.QueryRow(ctx, `
		INSERT INTO versions (collection_id, number, manifest, statistics)
		SELECT $1, coalesce(max(number), 0) + 1, $2, $3 FROM versions WHERE collection_id = $1 RETURNING id`,
		collection, manifest, statistics).Scan(&id)
	if err != nil {
		return Version{}, err
	}
	columns := []string{"version_id", "sample", "file_id", "split", "shard", "image", "features"}
	rows := pgx.CopyFromSlice(len(members), func(i int) ([]any, error) {
		m := members[i]
		return []any{id, m.Sample, m.FileID, m.Split, m.Shard, m.Image, m.Features}, nil
	})
	_, err = c.db.CopyFrom(ctx, pgx.Identifier{"members"}, columns, rows)
	if err != nil {
		return Version{}, err
	}
	return c.VersionByID(ctx, id)
}

// Statistics are those of a version's samples.
func (c *Catalog) Statistics(ctx context.Context, version int64) (statistics dataset.Statistics, err error) {
	err = c.db.QueryRow(ctx, `SELECT statistics FROM versions WHERE id = $1`, version).Scan(&statistics)
	return statistics, err
}

// A KeptFile is what both choosing a sample and freezing it need.
type KeptFile struct {
	ID int64
	Annotation
	Attribution  dataset.Attribution
	Named, Verbs []string
}

const keptFields = `id, image, text, people, boxes, links, attribution, named, verbs`

// A SplitInput is a kept file that has yet to be given a split.
type SplitInput struct {
	KeptFile
	Key           string
	NamedInCopies []string
}

// EachKept visits a collection's kept files.
func (c *Catalog) EachKept(ctx context.Context, collection int64, visit func(SplitInput) error) error {
	return each(ctx, c, visit, `
		SELECT `+keptFields+`, key, ARRAY(
			SELECT unnest(named) FROM files copy WHERE copy.duplicate_of = f.id AND copy.dropped = 'duplicate'
		) AS named_in_copies
		FROM files f WHERE collection_id = $1 AND`+kept+`ORDER BY source_id, position`, collection)
}

// Genders gives the gender item of each person who has one.
func (c *Catalog) Genders(ctx context.Context, collection int64) (genders map[string]string, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT jsonb_object_agg(identity, gender) FROM people WHERE collection_id = $1 AND gender <> ''`,
		collection).Scan(&genders)
	return genders, err
}

// AddExport remembers where a version has been copied to.
func (c *Catalog) AddExport(ctx context.Context, version int64, format, location string) error {
	return c.exec(ctx, `INSERT INTO exports VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, version, format, location)
}

// A SampleInput is a kept file that is about to become a sample.
type SampleInput struct {
	KeptFile
	Width, Height int
	Features      string
	Faces         []*geom.Face // without their embeddings
	Absent        []int
}

// ToFreeze gives files in the order of their ids in the list.
func (c *Catalog) ToFreeze(ctx context.Context, ids []int64) ([]SampleInput, error) {
	return all[SampleInput](ctx, c, `
		SELECT `+keptFields+`, width, height, features, absent,
			(SELECT jsonb_agg(CASE WHEN face = 'null' THEN face ELSE face - 'embedding' END)
				FROM jsonb_array_elements(faces) face) AS faces
		FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, rank) JOIN files USING (id) ORDER BY rank`, ids)
}

// MadeWith lists the versions of the models and settings behind a collection's kept files.
func (c *Catalog) MadeWith(ctx context.Context, collection int64) (madeWith map[string]string, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT jsonb_build_object('captions', string_agg(DISTINCT caption_version, '; '),
			'photos', string_agg(DISTINCT photo_version, '; '), 'links', string_agg(DISTINCT link_version, '; '))
		FROM (SELECT DISTINCT caption_version, photo_version, link_version
			FROM files WHERE collection_id = $1 AND`+kept+`) used`,
		collection).Scan(&madeWith)
	return madeWith, err
}

// HeldOut gives the identities that any version of a collection has held out.
func (c *Catalog) HeldOut(ctx context.Context, collection int64) (sides dataset.Sides, err error) {
	err = c.db.QueryRow(ctx, `SELECT jsonb_object_agg(identity, split) FROM held_out WHERE collection_id = $1`,
		collection).Scan(&sides)
	return sides, err
}

// HoldOut adds identities that must never be trained on.
func (c *Catalog) HoldOut(ctx context.Context, collection int64, sides dataset.Sides) error {
	return c.exec(ctx, `INSERT INTO held_out SELECT $1, key, value FROM jsonb_each_text($2) ON CONFLICT DO NOTHING`,
		collection, sides)
}
