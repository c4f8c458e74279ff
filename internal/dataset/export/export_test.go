package export

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	content, ok := o.content[key]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return content, nil
}

// sampleKinds are letters: a bare sample has no link or face and only whole numbers, a linked one has all those and a
// verb, and a trivial one has a negative.
var sampleKinds = map[string]string{dataset.Train: "bbbbbblt", dataset.Validation: "l", dataset.Test: "bbbbbbl"}

func newSample(number int, kind rune) dataset.Sample {
	s := dataset.Sample{
		ID: fmt.Sprintf("%06d", number), Caption: fmt.Sprint("[NAME] in photo ", number), Width: 720, Height: 640,
		People: [][]caption.Span{{{0, 6}}}, Boxes: []geom.Box{{X2: 1, Y2: 1, Score: 1}, {X2: 1, Y2: 1, Score: 1}},
		ImageKey: fmt.Sprint("images/", number), Attribution: dataset.Attribution{License: "CC0", Artist: "=1+1"},
	}
	switch kind {
	case 'l':
		s.Boxes[1], s.Links = geom.Box{X1: 0.25, X2: 0.5, Y2: 1, Score: 0.9}, map[int]int{0: 1}
		s.Faces = []*geom.Face{nil, {Box: geom.Box{X2: 0.5, Y2: 0.5}, Sharpness: 80.5}}
	case 't':
		s.Boxes, s.Unlike, s.Verbs = s.Boxes[:1], []string{"000000"}, []string{"waves"}
	}
	s.FeaturesKey = fmt.Sprint("features/", len(s.Boxes))
	return s
}

// newExport has 16 samples. Its train split begins with a shard that forgetting has emptied.
func newExport(t *testing.T, format, dir string) (Export, *objects) {
	store, manifest := &objects{content: map[string][]byte{}}, dataset.NewManifest()
	require.NoError(t, manifest.AddShard(t.Context(), store, dataset.Train, nil))
	picture := testenv.EmptyPicture(0)
	for _, split := range dataset.Splits {
		var samples []dataset.Sample
		for i, kind := range sampleKinds[split] {
			s := newSample(manifest.Samples()+i, kind)
			store.content[s.ImageKey], store.content[s.FeaturesKey] = picture, make([]byte, 4096*len(s.Boxes))
			samples = append(samples, s)
		}
		require.NoError(t, manifest.AddShard(t.Context(), store, split, samples))
	}
	return Export{
		Name: "album@v1", Built: "2026-01-02", Source: dataset.Stored{Manifest: manifest, Objects: store},
		Format: format, To: Folder(dir), Accepted: func() error { return nil }, Report: func(int) {},
	}, store
}

func exported(t *testing.T, format, dir string) string {
	t.Helper()
	e, _ := newExport(t, format, dir)
	require.NoError(t, e.Write(t.Context()))
	return dir
}

func eachFormat(t *testing.T, test func(t *testing.T, format string)) {
	for _, format := range Formats {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			test(t, format)
		})
	}
}

func TestAnInterruptedExportIsHiddenAndResumes(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		dir := t.TempDir()
		e, store := newExport(t, format, dir)
		last := store.content["images/15"]
		delete(store.content, "images/15")
		require.ErrorContains(t, e.Write(t.Context()), "sample 000015")
		visible, _ := filepath.Glob(dir + "/[^.]*")
		assert.Equal(t, []string{filepath.Join(dir, IncompleteMark)}, visible)

		store.content["images/15"] = last
		store.imageReads.Store(0)
		require.NoError(t, e.Write(t.Context()))
		assert.EqualValues(t, len(sampleKinds[dataset.Test]), store.imageReads.Load())
		files := testenv.Tree(t, dir)
		assert.Equal(t, testenv.Tree(t, exported(t, format, t.TempDir())), files)
		assert.NotContains(t, files, IncompleteMark)
		assert.Contains(t, files[attributionFile], "000002,train,CC0,,'=1+1,")
		assert.Contains(t, files[datasheetFile], "| train | 8 | 1 |")
	})
}

func TestAnyDeletedFileIsPutBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		dir := exported(t, format, t.TempDir())
		whole := testenv.Tree(t, dir)
		e, store := newExport(t, format, dir)
		require.NoError(t, e.Write(t.Context()))
		assert.Zero(t, store.imageReads.Load())
		for path := range whole {
			// Of the files that each sample has, one sample's stand for all.
			if strings.Contains(path, "/0000") && !strings.Contains(path, "/000006") {
				continue
			}
			require.NoError(t, os.Remove(filepath.Join(dir, path)))
			store.imageReads.Store(0)
			require.NoError(t, e.Write(t.Context()), path)
			assert.LessOrEqual(t, int(store.imageReads.Load()), len(sampleKinds[dataset.Train]))
			require.Equal(t, whole, testenv.Tree(t, dir), path)
		}
	})
}

func TestTheFolderIsWrittenIntoAndNotReplaced(t *testing.T) {
	others := map[string]string{"private/lost+found/a": "", "private/.git/HEAD": "x", "link.partial/mine": "y"}
	top := testenv.Folder(t, others)
	private, link := filepath.Join(top, "private"), filepath.Join(top, "link")
	require.NoError(t, os.Chmod(private, 0o700))
	require.NoError(t, os.Symlink(private, link))
	before, err := os.Stat(private)
	require.NoError(t, err)

	exported(t, "coco", link)
	after, err := os.Stat(link)
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after))
	assert.Equal(t, before.Mode(), after.Mode())
	assert.FileExists(t, filepath.Join(private, croissantFile))
	for path := range others {
		assert.FileExists(t, filepath.Join(top, path))
	}
}

func TestAPlaceThatHoldsSomethingElseIsRefused(t *testing.T) {
	for _, dir := range []string{
		testenv.Folder(t, map[string]string{"notes/a.txt": "mine"}), exported(t, "parquet", t.TempDir()),
		testenv.Folder(t, map[string]string{IncompleteMark: `{"export": "another"}`}),
	} {
		before := testenv.Tree(t, dir)
		e, _ := newExport(t, "coco", dir)
		e.Accepted = func() error { return fs.ErrInvalid }
		require.ErrorContains(t, e.Write(t.Context()), "holds something other than this export")
		assert.Equal(t, before, testenv.Tree(t, dir))
	}
}

func TestHiddenFilesOfAnAbandonedExportAreNotPublished(t *testing.T) {
	dir := testenv.Folder(t, map[string]string{hiddenFolder + "/files/data/forgotten.jpg": "x"})
	assert.NoFileExists(t, filepath.Join(exported(t, "coco", dir), "data/forgotten.jpg"))
}

func TestASecondExportToOnePlaceIsRefused(t *testing.T) {
	dir := t.TempDir()
	first, _ := newExport(t, "waldo", dir)
	second, _ := newExport(t, "waldo", dir)
	first.Accepted = func() error {
		assert.ErrorIs(t, second.Write(t.Context()), ErrBusy)
		return nil
	}
	require.NoError(t, first.Write(t.Context()))
	assert.NoError(t, second.Write(t.Context()))
}

func TestCOCOIDsCountOnThroughTheSplits(t *testing.T) {
	dir := exported(t, "coco", t.TempDir())
	images, boxes := 0, 0
	for _, split := range dataset.Splits {
		var file struct {
			Images      []cocoImage
			Annotations []cocoBox
		}
		require.NoError(t, json.Unmarshal(testenv.Read(t, filepath.Join(dir, "annotations", split+".json")), &file))
		for _, image := range file.Images {
			images++
			assert.Equal(t, images, image.ID)
			for range image.Sample.Boxes {
				boxes++
				assert.Equal(t, [2]int{boxes, images}, [2]int{file.Annotations[0].ID, file.Annotations[0].Image})
				file.Annotations = file.Annotations[1:]
			}
		}
	}
	assert.Equal(t, [2]int{16, 31}, [2]int{images, boxes})
}

func TestAWebDatasetShardBeginsWithRecordsThatShowEveryType(t *testing.T) {
	dir := exported(t, "webdataset", t.TempDir())
	archive := tar.NewReader(bytes.NewReader(testenv.Read(t, filepath.Join(dir, "test/test-00000-of-00001.tar"))))
	var records []string
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if content, _ := io.ReadAll(archive); strings.HasSuffix(header.Name, ".json") {
			records = append(records, string(content))
		}
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(records))), 7)
	for _, typed := range []string{`"box":1`, `"bbox":[0.0,0.0,1.0,1.0]`, `"unlike":["0`, `"subsets":["all"]`} {
		assert.Contains(t, records[0], typed)
	}
}

func TestFullExportsLoadInTheirTools(t *testing.T) {
	top := t.TempDir()
	for _, format := range Formats {
		exported(t, format, filepath.Join(top, format))
	}
	type loaded struct {
		Caption string
		Box     *int32
	}
	want := map[string]loaded{}
	for _, split := range dataset.Splits {
		for _, kind := range sampleKinds[split] {
			s := newSample(len(want), kind)
			want[s.ID] = loaded{s.Caption, annotate(&s).People[0].Box}
		}
	}
	var byTool map[string]map[string]loaded
	require.NoError(t, json.Unmarshal(testenv.Python(t, nil, "testdata/load_exports.py", top), &byTool))
	assert.Len(t, byTool, 4+len(Formats))
	for tool, samples := range byTool {
		assert.Equal(t, want, samples, tool)
	}
}
