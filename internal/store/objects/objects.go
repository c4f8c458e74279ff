// Package objects keeps the bucket in step with the rows. It holds the one rule for deleting:
//
// Only [Sweep] deletes an object, and only while no row names it, no [Writer] holds it, and no version is being made.
//
// So code that stores an object and then names it in a row must store it through a Writer, or do both inside
// [catalog.Catalog.Exclusively]. Code that is done with an object deletes its row, which schedules it for the sweep.
package objects

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// Grace is how long the objects of a writer that never closes are held.
const Grace = 24 * time.Hour

// A Writer stores objects, and holds them until it is closed. It is safe for concurrent use.
type Writer struct {
	rows  *catalog.Catalog
	blobs *blob.Store
	mutex sync.Mutex
	holds []catalog.Hold
}

// NewWriter takes a catalog that is outside any transaction.
func NewWriter(rows *catalog.Catalog, blobs *blob.Store) *Writer {
	return &Writer{rows: rows, blobs: blobs}
}

// Put stores content under its [blob.Key], unless it is there already.
func (w *Writer) Put(ctx context.Context, kind string, content []byte) (key string, err error) {
	key = blob.Key(kind, content)
	return key, w.PutKeyed(ctx, key, content)
}

// PutKeyed is Put for content whose key is known.
func (w *Writer) PutKeyed(ctx context.Context, key string, content []byte) error {
	hold, known, err := w.rows.HoldObject(ctx, key, len(content), Grace)
	if err != nil {
		return err
	}
	w.mutex.Lock()
	w.holds = append(w.holds, hold)
	w.mutex.Unlock()
	if known {
		stored, err := w.blobs.Stat(ctx, key)
		if err == nil && stored.Size == int64(len(content)) {
			return nil
		}
	}
	return w.blobs.PutKeyed(ctx, key, content)
}

// Close follows the saving of the rows, even if that failed or was cancelled. The next sweep deletes what no row names.
func (w *Writer) Close(ctx context.Context) {
	if len(w.holds) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := w.rows.ReleaseHolds(ctx, w.holds); err != nil {
		slog.Debug("objects stay held until their time runs out", "error", err)
	}
	w.holds = nil
}

// Sweep deletes the scheduled objects that nothing needs, including those of a removal that was interrupted. If the
// bucket may have kept old versions of some, it does the rest and then gives [blob.ErrVersionsKept].
func Sweep(ctx context.Context, rows *catalog.Catalog, blobs *blob.Store) error {
	var versionsKept error
	err := rows.DeleteUnused(ctx, func(keys []string) error {
		err := blobs.Purge(ctx, withComputed(keys))
		if errors.Is(err, blob.ErrVersionsKept) {
			versionsKept = err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return versionsKept
}

// withComputed adds, for each image, the object in which training caches what it computes from it.
func withComputed(keys []string) []string {
	all := slices.Clone(keys)
	for _, key := range keys {
		if digest, isImage := strings.CutPrefix(key, "images/"); isImage {
			all = append(all, "computed/"+digest)
		}
	}
	return all
}

// RequeueLost has a source's next mine fetch or compute again the objects that its rows name and the bucket lacks.
func RequeueLost(ctx context.Context, rows *catalog.Catalog, blobs *blob.Store, source int64) error {
	const keysAtOnce = 100_000
	for after := ""; ; {
		keys, err := rows.SourceObjects(ctx, source, after, keysAtOnce)
		if err != nil || len(keys) == 0 {
			return err
		}
		sizes, err := blobs.Sizes(ctx, keys)
		if err != nil {
			return err
		}
		var lost []string
		for i, size := range sizes {
			if size == blob.Missing {
				lost = append(lost, keys[i])
			}
		}
		if len(lost) > 0 {
			slog.Warn("objects are missing from storage, and will be made again", "count", len(lost))
			if err := rows.RequeueLost(ctx, source, lost); err != nil {
				return err
			}
		}
		after = keys[len(keys)-1]
	}
}
