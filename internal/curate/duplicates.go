package curate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/store/catalog"
)

// Collate drops the copies of each photo but the best. It compares only the photos that the changes since its last call
// could affect.
func (c Curator) Collate(ctx context.Context, mine catalog.Mine) error {
	collection := mine.CollectionID
	if err := c.renewSignatures(ctx, collection); err != nil {
		return err
	}
	return c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		compare := sync.OnceValues(func() (*duplicate.Index, error) { return comparePhotos(ctx, rows, collection) })
		photosChanged, err := rows.TakeChangedComparisons(ctx, collection)
		if err != nil {
			return err
		}
		if photosChanged {
			if _, err := compare(); err != nil {
				return err
			}
		}
		keptChanged, err := rows.KeepBestCopies(ctx, collection)
		if err != nil {
			return err
		}
		claimsChanged, err := rows.SignClaims(ctx, collection)
		if err != nil {
			return err
		}
		if photosChanged || keptChanged || claimsChanged {
			if err := followCopies(ctx, rows, collection, compare); err != nil {
				return err
			}
		}
		return rows.InheritCandidates(ctx, mine)
	})
}

// comparePhotos brings a collection's comparisons up to date.
func comparePhotos(ctx context.Context, rows *catalog.Catalog, collection int64) (*duplicate.Index, error) {
	var photos []*duplicate.Photo
	err := rows.EachComparison(ctx, collection, func(row catalog.Comparison) {
		photos = append(photos, (*duplicate.Photo)(&row))
	})
	if err != nil {
		return nil, err
	}
	read := func(ids []int64) ([][]byte, error) { return rows.Signatures(ctx, ids) }
	index, changed, err := duplicate.Update(ctx, photos, read)
	if err != nil {
		return nil, err
	}
	results := make([]*catalog.Comparison, len(changed))
	for i, p := range changed {
		results[i] = (*catalog.Comparison)(p)
	}
	return index, rows.SaveComparisons(ctx, results)
}

// renewSignatures signs again the photos that an earlier release signed, whichever source they came from. One whose
// image is lost or damaged keeps the verdict that it has.
func (c Curator) renewSignatures(ctx context.Context, collection int64) error {
	unsigned, err := c.Catalog.ToSign(ctx, collection)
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
