package catalog

import "context"

// SignClaims gives claims the signatures of their photos, by which a copy is known after the photo itself has gone.
// It reports whether any claim has changed.
func (c *Catalog) SignClaims(ctx context.Context, collection int64) (changed bool, err error) {
	updated, err := c.db.Exec(ctx, `
		UPDATE claims c SET (signature, width, height) = (f.signature, f.width, f.height)
		FROM file_index i JOIN files f ON f.id = i.file_id
		WHERE c.collection_id = $1 AND i.collection_id = $1 AND i.image <> '' AND i.image = c.image
			AND f.stage = 'annotated' AND f.signature IS DISTINCT FROM c.signature`, collection)
	return updated.RowsAffected() > 0, err
}

// A StrayClaim is about an image that no kept file has.
type StrayClaim struct {
	Image         string
	Signature     []byte
	Width, Height int
}

// StrayClaims gives one for each such image whose signature can be used.
func (c *Catalog) StrayClaims(ctx context.Context, collection int64) ([]StrayClaim, error) {
	return all[StrayClaim](ctx, c, `
		SELECT DISTINCT ON (image) image, signature, width, height FROM claims c
		WHERE collection_id = $1 AND is_usable(signature) AND NOT EXISTS (
			SELECT FROM file_index WHERE collection_id = $1 AND image <> '' AND image = c.image AND outcome = 'kept')
		ORDER BY image`, collection)
}

// MoveClaims gives an image's claims to the kept copy of a comparison's photo.
func (c *Catalog) MoveClaims(ctx context.Context, collection int64, image string, comparison int64) error {
	return c.exec(ctx, `
		UPDATE claims c SET (image, signature, width, height) = (f.image, f.signature, f.width, f.height)
		FROM files f WHERE c.collection_id = $1 AND c.image = $2 AND f.id = (
			SELECT coalesce(duplicate_of, file_id) FROM comparisons p JOIN files ON files.id = file_id
			WHERE p.id = $3)`, collection, image, comparison)
}
