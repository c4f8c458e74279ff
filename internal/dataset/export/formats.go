package export

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"waldo/internal/dataset"
	"waldo/internal/dataset/release"
)

// authors is the layout of the authors' release.
type authors struct{ extractor string }

func (a authors) shard(ctx context.Context, to Destination, _ shardName, items iterItems) error {
	return items(func(some []item) error {
		return eachItem(ctx, some, func(ctx context.Context, it *item) error {
			files, err := release.SampleFiles(&it.Sample, it.jpeg, a.extractor)
			for path, content := range files {
				err = errors.Join(err, to.Put(ctx, path, content))
			}
			return err
		})
	})
}

func (authors) index(ctx context.Context, to Destination, source dataset.Source, split string) error {
	list := release.SplitList{}
	if err := dataset.Each(ctx, source, split, func(s *dataset.Sample) error { list.Add(s); return nil }); err != nil {
		return err
	}
	path, content, err := list.File(split)
	if err != nil {
		return err
	}
	return to.Put(ctx, path, content)
}

func (authors) files() []fileSet {
	return []fileSet{
		{"images", "image/jpeg", "data/*/image.jpg"},
		{"captions", "text/plain", "data/*/caption.txt"},
		{"labels", "application/json", "data/*/*.json"},
	}
}

// selfListing formats need no index: their shards' names give the split and the count.
type selfListing struct{}

func (selfListing) index(context.Context, Destination, dataset.Source, string) error { return nil }

type webDataset struct{ selfListing }

func (webDataset) shard(ctx context.Context, to Destination, name shardName, items iterItems) error {
	return to.Save(ctx, name.split+"/"+name.String()+".tar", func(w io.Writer) error {
		archive := tar.NewWriter(w)
		add := func(path string, content []byte) error {
			if err := archive.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(content))}); err != nil {
				return err
			}
			_, err := archive.Write(content)
			return err
		}
		err := items(func(some []item) error {
			for _, it := range some {
				record, err := json.Marshal(annotate(&it.Sample))
				if err != nil {
					return err
				}
				id := it.ID
				err = errors.Join(add(id+".jpg", it.jpeg), add(id+".json", record), add(id+".f16", it.Features))
				if err != nil {
					return err
				}
			}
			return nil
		})
		return errors.Join(err, archive.Close())
	})
}

func (webDataset) files() []fileSet { return []fileSet{{"shards", "application/x-tar", "*/*.tar"}} }

type parquetFiles struct{ selfListing }

type parquetRow struct {
	annotations
	Image struct {
		Bytes []byte `parquet:"bytes,optional"`
		Path  string `parquet:"path,optional"`
	} `parquet:"image,optional"`
	Features []byte `parquet:"features"`
}

// This tells Hugging Face Datasets to decode the image column, provided that all its parts are optional.
const imageFeature = `{"info": {"features": {"image": {"_type": "Image"}}}}`

func (parquetFiles) shard(ctx context.Context, to Destination, name shardName, items iterItems) error {
	return to.Save(ctx, "data/"+name.String()+".parquet", func(w io.Writer) error {
		table := parquet.NewGenericWriter[parquetRow](
			w,
			parquet.MaxRowsPerRowGroup(100),
			parquet.KeyValueMetadata("huggingface", imageFeature),
			parquet.SkipPageBounds("image", "bytes"),
			parquet.SkipPageBounds("features"),
		)
		err := items(func(some []item) error {
			rows := make([]parquetRow, len(some))
			for i, it := range some {
				rows[i] = parquetRow{annotations: annotate(&it.Sample), Features: it.Features}
				rows[i].Image.Bytes, rows[i].Image.Path = it.jpeg, it.ID+".jpg"
			}
			_, err := table.Write(rows)
			return err
		})
		return errors.Join(err, table.Close())
	})
}

func (parquetFiles) files() []fileSet {
	return []fileSet{{"shards", "application/x-parquet", "data/*.parquet"}}
}
