package catalog

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"waldo/internal/servers/heartbeat"
)

// An UnsignedPhoto has no signature that can be used.
type UnsignedPhoto struct {
	ID    int64
	Image string
}

// ToSign gives those of the annotated photos that could be kept.
func (c *Catalog) ToSign(ctx context.Context, collection int64) ([]UnsignedPhoto, error) {
	return all[UnsignedPhoto](ctx, c, `
		SELECT file_id AS id, (SELECT image FROM files WHERE id = file_id) FROM comparisons
		WHERE collection_id = $1 AND NOT signed ORDER BY 1`, collection)
}

// SaveSignature records a photo's signature, unless its image has changed.
func (c *Catalog) SaveSignature(ctx context.Context, p UnsignedPhoto, signature []byte) error {
	return c.exec(ctx, `UPDATE files SET signature = $3 WHERE id = $1 AND image = $2`, p.ID, p.Image, signature)
}

// A Comparison is what the duplicate package knows of a photo. Its ids are those of comparisons, not of files.
type Comparison struct {
	ID            int64
	Width, Height int
	Sketch        []byte
	Compared      []int64
	Original      int64
}

// TakeChangedComparisons reports whether any of a collection's have come or gone since it was last called. Call it
// inside [Catalog.Exclusively].
func (c *Catalog) TakeChangedComparisons(ctx context.Context, collection int64) (bool, error) {
	deleted, err := c.db.Exec(ctx, `DELETE FROM changed_comparisons WHERE collection_id = $1`, collection)
	return deleted.RowsAffected() > 0, err
}

// EachComparison visits those of a collection's photos that have signatures.
func (c *Catalog) EachComparison(ctx context.Context, collection int64, visit func(Comparison)) error {
	rows, _ := c.db.Query(ctx, `
		SELECT id, width, height, sketch, compared, coalesce(original, 0) FROM comparisons
		WHERE collection_id = $1 AND signed`, collection)
	var p Comparison
	_, err := pgx.ForEachRow(
		rows,
		[]any{&p.ID, &p.Width, &p.Height, &p.Sketch, &p.Compared, &p.Original},
		func() error {
			heartbeat.Progress(ctx)
			visit(p)
			return nil
		},
	)
	return err
}

// Signatures gives the signatures of some comparisons' photos, in the same order.
func (c *Catalog) Signatures(ctx context.Context, comparisons []int64) ([][]byte, error) {
	return column[[]byte](ctx, c, `
		SELECT (SELECT signature FROM files WHERE id = (SELECT file_id FROM comparisons WHERE id = wanted))
		FROM unnest($1::bigint[]) WITH ORDINALITY AS given (wanted, rank) ORDER BY rank`, comparisons)
}

// SaveComparisons records sketches and results.
func (c *Catalog) SaveComparisons(ctx context.Context, comparisons []*Comparison) error {
	const savedAtOnce = 5000
	for some := range slices.Chunk(comparisons, savedAtOnce) {
		err := saveAll(ctx, c, some, `
			UPDATE comparisons SET sketch = decode("Sketch", 'base64'), compared = "Compared",
				original = nullif("Original", 0)
			FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Sketch" text, "Compared" bigint[], "Original" bigint)
			WHERE id = "ID"`)
		if err != nil {
			return err
		}
	}
	return nil
}

// KeepBestCopies keeps one of each original and its copies: the largest, then the one with the fullest caption, then
// the first. It drops the others as duplicates, and keeps again any duplicate that is a copy no more. It reports
// whether that changed any file.
func (c *Catalog) KeepBestCopies(ctx context.Context, collection int64) (changed bool, err error) {
	updated, err := c.db.Exec(ctx, `
		WITH copies AS (
			SELECT file_id, original FROM comparisons WHERE collection_id = $1 AND original IS NOT NULL
		), members AS (
			TABLE copies
			UNION SELECT file_id, id FROM comparisons WHERE id = ANY(ARRAY(SELECT original FROM copies))
			UNION SELECT file_id, id FROM comparisons WHERE signed AND original IS NULL
				AND file_id = ANY(ARRAY(SELECT id FROM files WHERE collection_id = $1 AND dropped = 'duplicate'))
		), ranked AS (
			SELECT file_id, dropped, duplicate_of, nullif(first_value(file_id) OVER (
				PARTITION BY original
				ORDER BY width * height DESC, cardinality(named) DESC, source_id, position, file_id
			), file_id) AS best
			FROM members, LATERAL (SELECT * FROM files WHERE id = file_id OFFSET 0) f
		), outdated AS MATERIALIZED (
			SELECT file_id, best FROM ranked
			WHERE duplicate_of IS DISTINCT FROM best OR (dropped = '') <> (best IS NULL)
		)
		UPDATE files SET duplicate_of = best, links = '[]',
			dropped = CASE WHEN best IS NULL THEN '' ELSE 'duplicate' END
		FROM outdated WHERE id = file_id AND id = ANY(ARRAY(SELECT file_id FROM outdated))`, collection)
	return updated.RowsAffected() > 0, err
}

// InheritCandidates gives each kept photo of a mine's source the candidates of its copies, and has its caption read
// again if any is new.
func (c *Catalog) InheritCandidates(ctx context.Context, mine Mine) error {
	return c.exec(ctx, `
		UPDATE files SET candidates = ARRAY(SELECT DISTINCT unnest(candidates || copies.everyone) ORDER BY 1),
			`+recaption+`
		FROM (
			SELECT duplicate_of AS original, array_agg(identity) AS everyone FROM files, unnest(candidates) AS identity
			WHERE collection_id = $1 AND duplicate_of IS NOT NULL AND dropped = 'duplicate' GROUP BY 1
		) copies
		WHERE id = copies.original AND source_id = $2 AND NOT candidates @> copies.everyone`,
		mine.CollectionID, mine.SourceID)
}
