// Package ingest copies any source's listing into the catalog, and its images into object storage.
package ingest

import (
	"context"

	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// An Ingester works on one mine. Each of its methods can be repeated without harm.
type Ingester struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Mine    catalog.Mine
	Source  source.Source
	// Report is told of progress.
	Report func(position any)
}

// Deleted asks the source about files after an id that this pass did not meet. It gives those that the source has
// deleted, and the id to go on from, which is zero at the end.
func (in Ingester) Deleted(ctx context.Context, after int64) (files []int64, next int64, err error) {
	const askedAtOnce = 5000
	checker, ok := in.Source.(source.DeletionChecker)
	if !ok {
		return nil, 0, nil
	}
	unseen, err := in.Catalog.Unseen(ctx, in.Mine, after, askedAtOnce)
	if err != nil || len(unseen) == 0 {
		return nil, 0, err
	}
	var keys []string
	ids := map[string]int64{}
	for _, file := range unseen {
		keys = append(keys, file.Key)
		ids[file.Key] = file.ID
	}
	deleted, err := checker.Deleted(ctx, keys)
	for _, key := range deleted {
		files = append(files, ids[key])
	}
	return files, unseen[len(unseen)-1].ID, err
}
