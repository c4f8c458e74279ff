package curate

import (
	"context"

	"waldo/internal/photo/duplicate"
	"waldo/internal/store/catalog"
)

// followCopies moves the verdicts on an image that is no longer kept to the copy of it that is. It asks for the index
// only if there are such verdicts.
func followCopies(
	ctx context.Context, rows *catalog.Catalog, collection int64, index func() (*duplicate.Index, error),
) error {
	strays, err := rows.StrayClaims(ctx, collection)
	if err != nil || len(strays) == 0 {
		return err
	}
	originals, err := index()
	if err != nil {
		return err
	}
	for _, stray := range strays {
		original, err := originals.Find(stray.Signature, stray.Width, stray.Height)
		if err != nil {
			return err
		}
		if original == 0 {
			continue
		}
		if err := rows.MoveClaims(ctx, collection, stray.Image, original); err != nil {
			return err
		}
	}
	return nil
}
