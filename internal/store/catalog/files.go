package catalog

import (
	"context"
)

// A FileRef names a file as a stage found it. A result is recorded only if the file's generation is still the same.
type FileRef struct {
	ID         int64
	Generation int
}

// A Batch is the files whose ids are in a range, both ends included. The zero Batch is empty.
type Batch struct{ First, Last int64 }

const underWay = ` stage > 'found' AND stage < 'annotated' AND dropped = '' AND failure = '' `

// NextBatch covers the next files, after an id, that have yet to reach the mine's last stage.
func (c *Catalog) NextBatch(ctx context.Context, mine Mine, after int64, size int) (Batch, error) {
	return one[Batch](ctx, c, `
		SELECT coalesce(min(id), 0) AS first, coalesce(max(id), 0) AS last FROM (
			SELECT id FROM unnest(enum_range(NULL::stage)) AS earlier, LATERAL (
				SELECT id FROM files WHERE source_id = $1 AND stage = earlier AND id > $2 AND`+underWay+`
				ORDER BY id LIMIT $4
			) waiting WHERE earlier < $3::stage ORDER BY id LIMIT $4
		) batch`, mine.SourceID, after, mine.Spec.Until, size)
}

const kept = ` stage = 'annotated' AND dropped = '' `

// waiting gives some columns of a batch's files that have completed a stage and await the next.
func waiting[T any](
	ctx context.Context, c *Catalog, mine Mine, batch Batch, completed Stage, columns string,
) ([]T, error) {
	return all[T](ctx, c, `
		SELECT id, generation, `+columns+`
		FROM files WHERE source_id = $1 AND stage = $2 AND id BETWEEN $3 AND $4 AND`+underWay+`ORDER BY id`,
		mine.SourceID, completed, batch.First, batch.Last)
}

// saveAll runs a statement that takes its rows as JSON in $1, unless there are none.
func saveAll[T any](ctx context.Context, c *Catalog, rows []T, sql string, more ...any) error {
	if len(rows) == 0 {
		return nil
	}
	return c.exec(ctx, sql, append([]any{rows}, more...)...)
}
