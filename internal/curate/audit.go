package curate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"time"

	"waldo/internal/dataset"
	"waldo/internal/store/blob"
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

// CheckVersions reads every version's shards. It gives the number of versions, and says what is wrong with each that is
// not whole. Missing are the objects that an audit did not find.
func (c Curator) CheckVersions(ctx context.Context, missing []string) (count int, damaged []string, err error) {
	collections, err := c.Catalog.Collections(ctx)
	if err != nil {
		return 0, nil, err
	}
	lost := map[string]bool{}
	for _, key := range missing {
		lost[key] = true
	}
	for _, collection := range collections {
		err := c.Catalog.Exclusively(ctx, collection.ID, func(rows *catalog.Catalog) error {
			versions, err := rows.Versions(ctx, collection.ID)
			if err != nil {
				return err
			}
			for _, version := range versions {
				count++
				broken, err := c.countBroken(ctx, rows, version, lost)
				if err != nil {
					return err
				}
				if broken > 0 {
					damaged = append(damaged,
						fmt.Sprintf("%s: %d of %d samples", version, broken, version.Manifest.Samples()))
				}
			}
			return nil
		})
		if err != nil {
			return 0, nil, err
		}
	}
	return count, damaged, nil
}

// countBroken counts the samples whose shard is lost or altered, or whose objects are lost or unprotected by a row.
func (c Curator) countBroken(
	ctx context.Context, rows *catalog.Catalog, version catalog.Version, lost map[string]bool,
) (int, error) {
	source := dataset.Stored{Manifest: version.Manifest, Objects: verifiedShards{c.Blobs}}
	broken := version.Manifest.Samples()
	for _, split := range dataset.Splits {
		for index := range version.Manifest.Splits[split].Shards {
			samples, err := source.Shard(ctx, split, index)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return 0, err
			}
			samples = slices.DeleteFunc(samples, func(s dataset.Sample) bool {
				return lost[s.ImageKey] || lost[s.FeaturesKey]
			})
			whole, err := rows.CountMembers(ctx, version.ID, samples)
			if err != nil {
				return 0, err
			}
			broken -= whole
		}
	}
	return broken, nil
}

// verifiedShards takes a shard whose content does not match its key for a missing one.
type verifiedShards struct{ *blob.Store }

func (v verifiedShards) Get(ctx context.Context, key string) ([]byte, error) {
	content, err := v.Store.Get(ctx, key)
	if err == nil && blob.Key("shards", content) != key {
		return nil, fs.ErrNotExist
	}
	return content, err
}
