package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"waldo/internal/dataset"
)

// An Object is a key in storage.
type Object struct {
	Key string
	Old bool // written long enough ago that no work under way can be about to name it
}

// An Audit compares the rows with the objects.
type Audit struct {
	Objects int
	Missing []string // named by a row, and not listed
	Unnamed []string // old, and named by no row
}

// Audit takes objects from next until that gives false. They pass through a table, which saves memory.
func (c *Catalog) Audit(ctx context.Context, modelFile string, next func() (Object, bool)) (audit Audit, err error) {
	err = c.Atomically(ctx, func(c *Catalog) error {
		if err := c.exec(ctx, `CREATE TEMPORARY TABLE listed (key text, old boolean) ON COMMIT DROP`); err != nil {
			return err
		}
		objects := pgx.CopyFromFunc(func() ([]any, error) {
			if object, ok := next(); ok {
				return []any{object.Key, object.Old}, nil
			}
			return nil, nil
		})
		count, err := c.db.CopyFrom(ctx, pgx.Identifier{"listed"}, []string{"key", "old"}, objects)
		if err != nil {
			return err
		}
		audit.Objects = int(count)
		// A run, once trained, needs its model. What training computed from an image goes with the image.
		return c.db.QueryRow(ctx, `
			WITH needed AS (SELECT key FROM `+namedObjects+`
				UNION ALL SELECT prefix || '/' || $1 FROM runs WHERE record IS NOT NULL)
			SELECT ARRAY(SELECT key FROM needed WHERE key <> '' EXCEPT SELECT key FROM listed ORDER BY 1),
				ARRAY(SELECT key FROM listed WHERE old AND`+outsideRuns+`EXCEPT SELECT key FROM needed
					EXCEPT SELECT replace(key, 'images/', 'computed/') FROM needed ORDER BY 1)`,
			modelFile).Scan(&audit.Missing, &audit.Unnamed)
	})
	return audit, err
}

// CountMembers counts the samples that a version's rows have, with the same objects.
func (c *Catalog) CountMembers(ctx context.Context, version int64, samples []dataset.Sample) (count int, err error) {
	var ids, images, features []string
	for _, s := range samples {
		ids, images, features = append(ids, s.ID), append(images, s.ImageKey), append(features, s.FeaturesKey)
	}
	err = c.db.QueryRow(ctx, `
		SELECT count(*) FROM unnest($2::text[], $3::text[], $4::text[]) AS given (sample, image, features)
			JOIN members USING (sample, image, features)
		WHERE version_id = $1 AND sample = ANY($2)`, version, ids, images, features).Scan(&count)
	return count, err
}

// ServerVersion gives Postgres's version and the schema's.
func (c *Catalog) ServerVersion(ctx context.Context) (version string, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT current_setting('server_version') || ', schema ' || max(version_id) FROM goose_db_version`,
	).Scan(&version)
	return version, err
}
