package worker

import (
	"waldo/internal/source"
	"waldo/internal/source/commons"
	"waldo/internal/source/folder"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// Sources registers each kind of source.
func Sources(rows *catalog.Catalog, buckets *blob.Buckets, crawl commons.Options) source.Kinds {
	folders := folder.NewOpener(rows, buckets)
	return source.Kinds{
		commons.Kind:     crawl.Opener(rows),
		folder.Kind:      folders.ForMine,
		folder.TableKind: folders.ForMine,
	}
}
