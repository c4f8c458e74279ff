package catalog

import (
	"context"

	"waldo/internal/dataset/drop"
	"waldo/internal/link"
)

// FaceModel is the one that a collection's workers use. It is empty until one has been chosen.
func (c *Catalog) FaceModel(ctx context.Context, collection int64) (link.Model, error) {
	row, err := one[struct{ FaceModel link.Model }](ctx, c,
		`SELECT face_model FROM collections WHERE id = $1`, collection)
	return row.FaceModel, err
}

// SetFaceModel records the user's choice. The next mine embeds every face and portrait again if it is another one.
func (c *Catalog) SetFaceModel(ctx context.Context, collection int64, model link.Model) error {
	return c.exec(ctx, `UPDATE collections SET face_model = $2 WHERE id = $1`, collection, model)
}

// ProposeFaceModel records a worker's choice, and reports whether it was the first.
func (c *Catalog) ProposeFaceModel(ctx context.Context, collection int64, model link.Model) (first bool, err error) {
	taken, err := column[int64](ctx, c,
		`UPDATE collections SET face_model = $2 WHERE id = $1 AND face_model = '' RETURNING id`, collection, model)
	return len(taken) > 0, err
}

// BeginAttempt counts an attempt at an image, and gives how many others never ended.
func (c *Catalog) BeginAttempt(ctx context.Context, collection int64, image string) (unfinished int, err error) {
	err = c.db.QueryRow(ctx, `
		INSERT INTO unfinished_attempts AS a VALUES ($1, hashtextextended($2, 0), 1)
		ON CONFLICT (collection_id, image_hash) DO UPDATE SET count = a.count + 1 RETURNING count - 1`,
		collection, image).Scan(&unfinished)
	return unfinished, err
}

// EndAttempt records that a worker has survived an image.
func (c *Catalog) EndAttempt(ctx context.Context, collection int64, image string) error {
	return c.exec(ctx,
		`DELETE FROM unfinished_attempts WHERE collection_id = $1 AND image_hash = hashtextextended($2, 0)`,
		collection, image)
}

// ForgetFailedAttempts gives every image and failed portrait of a collection a new start.
func (c *Catalog) ForgetFailedAttempts(ctx context.Context, collection int64) error {
	return c.exec(ctx, `
		WITH attempts AS (DELETE FROM unfinished_attempts WHERE collection_id = $1)
		UPDATE portraits SET face_version = '', dropped = '' WHERE collection_id = $1 AND dropped = $2`,
		collection, string(drop.FailedPortrait))
}

// SaveAnnotationFailure sets a stored or kept file aside until it is retried.
func (c *Catalog) SaveAnnotationFailure(ctx context.Context, file FileRef, cause error) error {
	return c.exec(ctx, `
		UPDATE files SET stage = 'stored', failure = $3
		WHERE id = $1 AND generation = $2 AND stage >= 'stored' AND dropped = ''`,
		file.ID, file.Generation, cause.Error())
}
