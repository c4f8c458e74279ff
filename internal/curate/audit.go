package curate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"time"

	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
	"waldo/trainer"
)

// Grace is how long an object may go unnamed before it counts as abandoned: objects are written before their rows.
const Grace = objects.Grace

// The other prefixes are what users have put in the bucket, such as exports.
var ownPrefixes = []string{"images/", "features/", "computed/", "shards/", "models/"}

// Audit finds the objects that rows name and storage lacks, and those written before a time that no row names.
func (c Curator) Audit(ctx context.Context, before time.Time) (catalog.Audit, error) {
	var listErr error
	next, stop := iter.Pull(func(yield func(catalog.Object) bool) {
		for _, prefix := range ownPrefixes {
			listErr = c.Blobs.List(ctx, prefix, func(key string, written time.Time) error {
				if !yield(catalog.Object{Key: key, Old: written.Before(before)}) {
					return context.Canceled
				}
				return nil
			})
			if listErr != nil {
				return
			}
		}
	})
	defer stop()
	audit, err := c.Catalog.Audit(ctx, trainer.ModelFile, next)
	if err := cmp.Or(err, listErr); err != nil {
		return audit, err
	}
	// A mine may have stored and named an object since the listing passed its place.
	suspects := audit.Missing
	audit.Missing = nil
	for _, key := range suspects {
		if _, err := c.Blobs.Stat(ctx, key); errors.Is(err, fs.ErrNotExist) {
			audit.Missing = append(audit.Missing, key)
		} else if err != nil {
			return audit, err
		}
	}
	return audit, nil
}

// Prune deletes an audit's unnamed objects, except any that has been written again since the same time.
func (c Curator) Prune(ctx context.Context, audit catalog.Audit, before time.Time) (deleted int, err error) {
	var abandoned []string
	for _, key := range audit.Unnamed {
		object, err := c.Blobs.Stat(ctx, key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		if err == nil && object.Written.Before(before) {
			abandoned = append(abandoned, key)
		}
	}
	if err := c.Catalog.ScheduleDeletion(ctx, abandoned); err != nil {
		return 0, err
	}
	return len(abandoned), c.Sweep(ctx)
}
