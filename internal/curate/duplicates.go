package curate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/store/catalog"
)

// Collate drops the copies of each photo but the best.
func (c Curator) Collate(ctx context.Context, mine catalog.Mine) error {
	if err := c.renewSignatures(ctx, mine.CollectionID); err != nil {
		return err
	}
	var index duplicate.Index
	changed := map[int64]int64{}
	err := c.Catalog.EachSignature(ctx, mine.CollectionID, duplicate.SignatureSize, func(p catalog.SignedPhoto) error {
		original := index.Original(p.ID, p.Signature, p.Width, p.Height)
		if original == p.ID && p.Dropped || original != p.ID && original != p.DuplicateOf {
			changed[p.ID] = original
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := c.Catalog.SaveDuplicates(ctx, mine, changed); err != nil {
		return err
	}
	return c.followCopies(ctx, mine.CollectionID, &index)
}

// renewSignatures signs again the photos that an earlier release signed, whichever source they came from. One whose
// image is lost or damaged keeps the verdict that it has.
func (c Curator) renewSignatures(ctx context.Context, collection int64) error {
	unsigned, err := c.Catalog.ToSign(ctx, collection, duplicate.SignatureSize)
	if err != nil {
		return err
	}
	for _, p := range unsigned {
		signature, err := c.sign(ctx, p.Image)
		if errors.Is(err, fs.ErrNotExist) || photo.DropReason(err) != "" {
			continue
		}
		if err != nil {
			return fmt.Errorf("sign %s: %w", p.Image, err)
		}
		if err := c.Catalog.SaveSignature(ctx, p, signature); err != nil {
			return err
		}
	}
	return nil
}

func (c Curator) sign(ctx context.Context, image string) ([]byte, error) {
	file, err := c.Blobs.Get(ctx, image)
	if err != nil {
		return nil, err
	}
	decoded, err := photo.Decode(file)
	if err != nil {
		return nil, err
	}
	return duplicate.Sign(decoded)
}
