package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"waldo/internal/caption"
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
	// Named is whom the caption named when it was frozen, in the file's Revision of that time.
	Named    []string
	Revision string
}

// AddVersion freezes a manifest as a collection's next version, unless the newest is the same. Call it inside
// [Catalog.Exclusively].
func (c *Catalog) AddVersion(
	ctx context.Context, collection int64, manifest dataset.Manifest, statistics dataset.Statistics, members []Member,
) (Version, error) {
	same, err := one[Version](ctx, c, selectVersions+`
		WHERE c.id = $1 AND manifest = $2 AND number = (SELECT max(number) FROM versions WHERE collection_id = $1)`,
		collection, manifest)
	if err == nil {
		return same, c.exec(ctx, `UPDATE versions SET rebuilt_at = now() WHERE id = $1`, same.ID)
	} else if !errors.Is(err, ErrNotFound) {
		return same, err
	}
	var id int64
	err = c.db.QueryRow(ctx, `
		INSERT INTO versions (collection_id, number, manifest, statistics)
		SELECT $1, greatest(max(number), (SELECT removed_version FROM collections WHERE id = $1)) + 1, $2, $3
		FROM versions WHERE collection_id = $1 RETURNING id`,
		collection, manifest, statistics).Scan(&id)
	if err != nil {
		return Version{}, err
	}
	columns := []string{"version_id", "sample", "file_id", "split", "shard", "image", "features", "named", "revision"}
	rows := pgx.CopyFromSlice(len(members), func(i int) ([]any, error) {
		m := members[i]
		named := append([]string{}, m.Named...)
		return []any{id, m.Sample, m.FileID, m.Split, m.Shard, m.Image, m.Features, named, m.Revision}, nil
	})
	_, err = c.db.CopyFrom(ctx, pgx.Identifier{"members"}, columns, rows)
	if err != nil {
		return Version{}, err
	}
	// Until the planner knows of a large version it takes it for empty, and reads all of it to find any one sample.
	if len(members) > dataset.ShardSize {
		if err := c.exec(ctx, `ANALYZE (SKIP_LOCKED) members`); err != nil {
			return Version{}, err
		}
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
	Attribution dataset.Attribution
	Verbs       []string
	Absent      []int
}

const keptFields = `id, image, text, people, boxes, links, attribution, verbs, absent`

// A SplitInput is a kept file that has yet to be given a split.
type SplitInput struct {
	KeptFile
	Key      string
	InCopies []caption.Person // whom its duplicates' captions name
}

// EachKept visits a collection's kept files.
func (c *Catalog) EachKept(ctx context.Context, collection int64, visit func(SplitInput) error) error {
	return each(ctx, c, visit, `
		SELECT `+keptFields+`, key, ARRAY(
			SELECT jsonb_array_elements(people) FROM files copy
			WHERE copy.duplicate_of = f.id AND copy.dropped = 'duplicate'
		) AS in_copies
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
	Revision      string
}

// ToFreeze gives files in the order of their ids in the list.
func (c *Catalog) ToFreeze(ctx context.Context, ids []int64) ([]SampleInput, error) {
	return all[SampleInput](ctx, c, `
		SELECT `+keptFields+`, width, height, features, revision,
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

// HoldOut records identities that must never be trained on.
func (c *Catalog) HoldOut(ctx context.Context, collection int64, sides dataset.Sides) error {
	return c.exec(ctx, `
		INSERT INTO held_out SELECT $1, key, value FROM jsonb_each_text($2)
		ON CONFLICT (collection_id, identity) DO UPDATE SET split = excluded.split
		WHERE held_out.split <> excluded.split`, collection, sides)
}

// A LeftOutFile was kept when a version was built, and is not in it.
type LeftOutFile struct {
	FileID int64
	dataset.Omission
}

// SaveLeftOut records the files that a version's manifest counts as left out.
func (c *Catalog) SaveLeftOut(ctx context.Context, version int64, files []LeftOutFile) error {
	if err := c.exec(ctx, `DELETE FROM left_out WHERE version_id = $1`, version); err != nil {
		return err
	}
	return saveAll(ctx, c, files, `
		INSERT INTO left_out SELECT $2, "FileID", "Reason", "Split"
		FROM jsonb_to_recordset($1) AS given ("FileID" bigint, "Reason" text, "Split" text)`, version)
}

// LeftOutWithout counts by reason what a version leaves out, but for some files. A version that was built before such
// files were recorded has no counts; mayHave reports whether any of the given files could be among its own.
func (c *Catalog) LeftOutWithout(
	ctx context.Context, version int64, files []int64,
) (counts map[string]int, mayHave bool, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT (
			SELECT jsonb_object_agg(reason, count) FROM (
				SELECT reason, count(*) FILTER (WHERE file_id NOT IN (SELECT unnest($2::bigint[]))) FROM left_out
				WHERE version_id = $1 GROUP BY 1) counts
		), EXISTS (
			SELECT FROM files f WHERE id = ANY($2) AND`+kept+`
				AND NOT EXISTS (SELECT FROM members WHERE file_id = f.id AND version_id = $1)
		)`, version, files).Scan(&counts, &mayHave)
	return counts, mayHave, err
}

// SaveCounts records a version's manifest after its counts have been corrected.
func (c *Catalog) SaveCounts(ctx context.Context, version Version) error {
	return c.exec(
		ctx,
		`UPDATE versions SET manifest = $2 WHERE id = $1 AND manifest <> $2`,
		version.ID,
		version.Manifest,
	)
}
