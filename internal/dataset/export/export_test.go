package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
)

type objects struct {
	content    map[string][]byte
	imageReads atomic.Int32
}

func (o *objects) Put(_ context.Context, kind string, content []byte) (string, error) {
	o.content[blob.Key(kind, content)] = content
	return blob.Key(kind, content), nil
}

func (o *objects) Get(_ context.Context, key string) ([]byte, error) {
	if filepath.Dir(key) == "images" {
		o.imageReads.Add(1)
	}
	if o.content[key] == nil {
		return nil, errors.New("storage is down")
	}
	return o.content[key], nil
}

func TestAnInterruptedExportIsHiddenAndResumes(t *testing.T) {
	for _, format := range Formats {
		store, manifest := &objects{content: map[string][]byte{}}, dataset.NewManifest()
		for i := range 3 {
			sample := dataset.Sample{
				ID:          fmt.Sprint(i),
				Caption:     "[NAME] waves",
				People:      [][]caption.Span{{{0, 6}}},
				Boxes:       []geom.Box{{X2: 1, Y2: 1}},
				ImageKey:    fmt.Sprint("images/", i),
				Attribution: dataset.Attribution{Artist: "=1+1"},
			}
			require.NoError(t, manifest.AddShard(t.Context(), store, dataset.Train, []dataset.Sample{sample}))
		}
		store.content["images/0"], store.content["images/1"] = testenv.EmptyPicture(0), testenv.EmptyPicture(1)
		dir := filepath.Join(t.TempDir(), "out")
		e := Export{
			Name:   "album@v1",
			Source: dataset.Stored{Manifest: manifest, Objects: store},
			Format: format,
			To:     Folder(dir),
			Report: func(int) {},
		}
		require.ErrorContains(t, e.Write(t.Context()), "storage is down")
		assert.NoDirExists(t, dir)

		store.content["images/2"] = testenv.EmptyPicture(2)
		store.imageReads.Store(0)
		require.NoError(t, os.Mkdir(dir, 0o777))
		require.NoError(t, e.Write(t.Context()))
		assert.EqualValues(t, 1, store.imageReads.Load(), format)
		assert.NoFileExists(t, filepath.Join(dir, incompleteMark))
		assert.Contains(t, string(testenv.Read(t, filepath.Join(dir, attributionFile))), "2,train,,,'=1+1,")
		assert.Contains(t, string(testenv.Read(t, filepath.Join(dir, "DATASHEET.md"))), "| train | 3 | 0 |")
	}
}
