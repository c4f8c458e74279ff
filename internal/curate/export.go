package curate

import (
	"context"
	"fmt"
	"iter"
	"os"
	"time"

	"waldo/internal/dataset/export"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// Export writes a version as an export asks, and remembers where. It fills in what the version itself says.
func (c Curator) Export(ctx context.Context, version catalog.Version, e export.Export) error {
	e.Name, e.Built = version.String(), version.CreatedAt.UTC().Format(time.DateOnly)
	e.Source, e.Extractor = c.Source(version), version.Manifest.Extractor
	// Recorded first, so that `waldo forget` knows even of one that was interrupted.
	e.Accepted = func() error { return c.Catalog.AddExport(ctx, version.ID, e.Format, e.To.String()) }
	return e.Write(ctx)
}

// Bucket makes a prefix in object storage the destination of an export.
func (c Curator) Bucket(store *blob.Store) export.Destination {
	return bucket{blob.Folder{Store: store, Scratch: os.TempDir()}, c.Catalog}
}

// A bucket publishes each file as it is written.
type bucket struct {
	blob.Folder
	rows *catalog.Catalog
}

func (b bucket) String() string { return b.Store.Address("") }

// Lock uses Postgres, since not every S3 can write on a condition.
func (b bucket) Lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = b.rows.TryLock(ctx, "export "+b.String())
	if err == nil && unlock == nil {
		err = fmt.Errorf("%s: %w", b, export.ErrBusy)
	}
	return unlock, err
}

// Published leaves out the empty object with which some consoles make a folder.
func (b bucket) Published(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for object, err := range b.Store.Objects(ctx, "") {
			if (object.Key != "" || err != nil) && !yield(object.Key, err) {
				return
			}
		}
	}
}

func (b bucket) Get(ctx context.Context, path string) ([]byte, error) { return b.Store.Get(ctx, path) }

func (b bucket) Put(ctx context.Context, path string, content []byte) error {
	return b.Store.Write(ctx, path, content)
}

func (b bucket) Finish(ctx context.Context) error { return b.Store.Delete(ctx, export.IncompleteMark) }
