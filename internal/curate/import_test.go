package curate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/export"
	"waldo/internal/dataset/release"
	"waldo/internal/store/catalog"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

// newRelease has one sample in each split.
func newRelease(t *testing.T) (dir string) {
	files := map[string]string{
		"splits/train.txt": "000000", "splits/val.json": `{"000001": [0]}`, "splits/test.json": `{"000002": [0]}`,
	}
	for i := range 3 {
		folder := fmt.Sprintf("data/%06d/", i)
		files[folder+"image.jpg"] = string(testenv.EmptyPicture(i))
		files[folder+"caption.txt"] = fmt.Sprint("[NAME] waves ", i)
		files[folder+"coreferences.json"] = "[[[0, 6]]]"
		files[folder+"detections.json"] = `[{"bbox": [0, 0, 0.5, 1, 1]}, {"bbox": [0.5, 0, 1, 1, 1]}]`
		files[folder+"ground_truth.json"] = `{"0": 1}`
	}
	return testenv.Folder(t, files)
}

// imageReads notes the images that are read from a release.
type imageReads struct {
	release.Files
	mutex sync.Mutex
	ids   []string
}

func (r *imageReads) Get(ctx context.Context, path string) ([]byte, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if strings.HasSuffix(path, ".jpg") {
		r.ids = append(r.ids, filepath.Base(filepath.Dir(path)))
	}
	return r.Files.Get(ctx, path)
}

func (f *fixture) importFrom(name string, files release.Files) (version catalog.Version, read []string, err error) {
	reads := &imageReads{Files: files}
	from, err := release.Open(f.t.Context(), reads, "extractor")
	require.NoError(f.t, err)
	version, err = f.Import(f.t.Context(), name, from, func(int) error { return nil })
	return version, reads.ids, err
}

func TestAnImportNamesABadSampleAndResumes(t *testing.T) {
	f, dir := newFixture(t), newRelease(t)
	write := func(path string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "data", path), content, 0o666))
	}
	write("000002/image.jpg", testenv.EmptyPicture(2)[:2000])
	_, _, err := f.importFrom("album", disk.Folder(dir))
	require.ErrorContains(t, err, "data/000002/image.jpg: not a whole")
	require.NoError(t, f.Sweep(t.Context()))

	write("000002/image.jpg", testenv.EmptyPicture(2))
	write("000001/caption.txt", []byte("[NAME] was edited"))
	write("000001/image.jpg", testenv.EmptyPicture(7))
	version, read, err := f.importFrom("album", disk.Folder(dir))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"000001", "000002"}, read)
	assert.Contains(t, f.samples(version), "[NAME] was edited")
	assert.Empty(t, f.damagedVersions())
	keys, _ := f.stored()
	assert.Len(t, keys, 3+3, "an image and a shard for each split, and not the image that was replaced")

	atOnce, _, err := f.importFrom("other", disk.Folder(dir))
	require.NoError(t, err)
	assert.Equal(t, atOnce.Manifest, version.Manifest)
}

func TestAnExportToABucketIsLockedRestoredAndImportable(t *testing.T) {
	f, ctx, store := newFixture(t), t.Context(), testservers.Blobs(t)
	version, _, err := f.importFrom("album", disk.Folder(newRelease(t)))
	require.NoError(t, err)
	e := export.Export{Format: "waldo", To: f.Bucket(store), Report: func(int) {}}
	unlock, err := e.To.Lock(ctx)
	require.NoError(t, err)
	require.ErrorIs(t, f.Export(ctx, version, e), export.ErrBusy)
	unlock()

	require.NoError(t, f.Export(ctx, version, e))
	require.NoError(t, store.Delete(ctx, "data/000001/image.jpg"))
	require.NoError(t, f.Export(ctx, version, e))
	again, _, err := f.importFrom("again", store)
	require.NoError(t, err)
	assert.Equal(t, version.Manifest.Samples(), again.Manifest.Samples())
	for caption, s := range f.samples(again) {
		assert.Equal(t, f.samples(version)[caption].Links, s.Links)
	}

	e.Format = "coco"
	require.ErrorContains(t, f.Export(ctx, version, e), "holds something other")
	var exports int
	require.NoError(t, f.db.QueryRow(ctx, `SELECT count(*) FROM exports`).Scan(&exports))
	assert.Equal(t, 1, exports, "a place that was refused is not recorded")
}
