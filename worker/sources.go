package worker

import (
	"waldo/internal/source"
	"waldo/internal/source/commons"
	"waldo/internal/source/folder"
	"waldo/internal/store/catalog"
)

// Sources registers each kind of source.
func Sources(rows *catalog.Catalog, crawl commons.Options) source.Kinds {
	return source.Kinds{
		commons.Kind: crawl.Opener(rows),
		folder.Kind:  folder.NewSource,
	}
}
