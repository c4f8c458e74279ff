package curate

import (
	"context"

	"waldo/internal/photo/duplicate"
)

// followCopies moves the verdicts on an image that is no longer kept to the copy of it that is. The index holds the
// kept photos.
func (c Curator) followCopies(ctx context.Context, collection int64, index *duplicate.Index) error {
	if err := c.Catalog.SignClaims(ctx, collection); err != nil {
		return err
	}
	strays, err := c.Catalog.StrayClaims(ctx, collection, duplicate.SignatureSize)
	if err != nil {
		return err
	}
	for _, stray := range strays {
		// No file has the id zero, so the index gives it for a photo that is a copy of no kept one.
		if kept := index.Original(0, stray.Signature, stray.Width, stray.Height); kept != 0 {
			if err := c.Catalog.MoveClaims(ctx, collection, stray.Image, kept); err != nil {
				return err
			}
		}
	}
	return nil
}
