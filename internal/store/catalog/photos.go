package catalog

import (
	"context"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo/geom"
)

// Detections are what the photo models found in an image.
type Detections struct {
	PhotoVersion  string
	Width, Height int
	Boxes         []geom.Box
	Faces         []*geom.Face // one or nil for each box
	FaceVersion   string       // of their embeddings; empty while they have none
	Features      string       // an object's key
	Signature     []byte
}

// A PhotoInput is a stored image, with any earlier detections.
type PhotoInput struct {
	FileRef
	Image string
	Detections
}

// ToAnnotate gives a batch's files that await the photo models.
func (c *Catalog) ToAnnotate(ctx context.Context, mine Mine, batch Batch) ([]PhotoInput, error) {
	return waiting[PhotoInput](ctx, c, mine, batch, Stored,
		`image, photo_version, width, height, boxes, faces, face_version, features, signature`)
}

// SavePhoto records a file's detections, and its verdict if it has one.
func (c *Catalog) SavePhoto(ctx context.Context, file FileRef, found Detections, dropped drop.Reason) error {
	return c.exec(ctx, `
		UPDATE files SET stage = 'annotated', dropped = $3, photo_version = $4, width = $5, height = $6,
			boxes = coalesce($7::jsonb, '[]'), faces = coalesce($8::jsonb, '[]'),
			face_count = (SELECT count(*) FROM jsonb_array_elements($8::jsonb) AS face WHERE face <> 'null'),
			features = $9, signature = $10, face_version = $11,
			duplicate_of = NULL, links = '[]', absent = '{}', link_version = ''
		WHERE id = $1 AND generation = $2 AND stage = 'stored'`,
		file.ID, file.Generation, string(dropped), found.PhotoVersion, found.Width, found.Height,
		found.Boxes, found.Faces, found.Features, found.Signature, found.FaceVersion)
}
