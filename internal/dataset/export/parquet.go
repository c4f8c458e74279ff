package export

import (
	"context"
	"io"

	"github.com/parquet-go/parquet-go"

	"waldo/internal/dataset"
)

// parquetFiles need no index: their names give the split and the count.
type parquetFiles struct{}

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

func (parquetFiles) paths(p part, _ *dataset.Sample) []string {
	return []string{"data/" + p.String() + ".parquet"}
}

func (f parquetFiles) write(ctx context.Context, to Destination, p part, items iterItems) error {
	return to.Save(ctx, f.paths(p, nil)[0], func(w io.Writer) error {
		table := parquet.NewGenericWriter[parquetRow](w,
			parquet.MaxRowsPerRowGroup(100), parquet.KeyValueMetadata("huggingface", imageFeature),
			parquet.SkipPageBounds("image", "bytes"), parquet.SkipPageBounds("features"))
		err := items(func(some []item) error {
			rows := make([]parquetRow, len(some))
			for i, it := range some {
				rows[i] = parquetRow{annotations: annotate(&it.Sample), Features: it.Features}
				rows[i].Image.Bytes, rows[i].Image.Path = it.jpeg, it.ID+".jpg"
			}
			_, err := table.Write(rows)
			return err
		})
		if err != nil {
			return err
		}
		return table.Close()
	})
}

func (parquetFiles) indexes(context.Context, dataset.Source) []file { return nil }

func (parquetFiles) describe() (sets []fileSet, photos []node) {
	from := func(column string) node { return node{"fileSet": ref("shards"), "extract": node{"column": column}} }
	image := from("image")
	image["transform"] = node{"jsonPath": "bytes"}
	return []fileSet{{"shards", parquetType, "data/*.parquet"}}, photoFields(from("id"), image)
}
