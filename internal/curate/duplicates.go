package curate

import (
	"context"

	"waldo/internal/photo/duplicate"
	"waldo/internal/store/catalog"
)

// Collate drops the copies of each photo but the best.
func (c Curator) Collate(ctx context.Context, mine catalog.Mine) error {
	var index duplicate.Index
	changed := map[int64]int64{}
	err := c.Catalog.EachSignature(ctx, mine.CollectionID, func(p catalog.SignedPhoto) error {
		original := index.Original(p.ID, p.Signature, p.Width, p.Height)
		if original == p.ID && p.Dropped || original != p.ID && original != p.DuplicateOf {
			changed[p.ID] = original
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.Catalog.SaveDuplicates(ctx, mine, changed)
}
