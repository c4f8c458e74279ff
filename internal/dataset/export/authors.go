package export

import (
	"context"
	"io"

	"waldo/internal/dataset"
	"waldo/internal/dataset/release"
)

// authors is the layout of the authors' release.
type authors struct{ extractor string }

func (authors) paths(_ part, s *dataset.Sample) []string { return release.SamplePaths(s) }

func (a authors) write(ctx context.Context, to Destination, _ part, items iterItems) error {
	return items(func(some []item) error {
		return eachItem(ctx, some, func(ctx context.Context, it *item) error {
			files, err := release.SampleFiles(&it.Sample, it.jpeg, a.extractor)
			if err != nil {
				return err
			}
			for path, content := range files {
				if err := to.Put(ctx, path, content); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (authors) indexes(ctx context.Context, source dataset.Source) (files []file) {
	for _, split := range dataset.Splits {
		write := func(w io.Writer) error { return release.WriteSplit(ctx, w, source, split) }
		files = append(files, file{release.SplitPath(split), write})
	}
	return files
}

func (authors) describe() (sets []fileSet, photos []node) {
	return []fileSet{
		{imageSet, "image/jpeg", "data/*/image.jpg"},
		{"captions", "text/plain", "data/*/caption.txt"},
		{"labels", "application/json", "data/*/*.json"},
	}, photoFiles(`data/(.+)/image\.jpg`)
}
