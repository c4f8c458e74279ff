package catalog_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

// A shelf is the settings of a source that exists only as rows.
type shelf struct {
	Name string `json:"shelf"`
}

func (s shelf) Origin() string { return s.Name }

// stages moves the files of one mine along, with made-up results.
type stages struct {
	*catalog.Catalog
	t    *testing.T
	mine catalog.Mine
}

var everyFile = catalog.Batch{First: 1, Last: math.MaxInt64}

func newStages(t *testing.T) *stages {
	t.Parallel()
	s := &stages{Catalog: testservers.Catalog(t), t: t}
	collection, err := s.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	s.mine, err = s.AddMine(t.Context(), collection.ID, shelf{"top"}, catalog.Spec{Until: catalog.Annotated})
	require.NoError(t, err)
	return s
}

func listed(key, revision, stamp string) source.Item {
	return source.Item{
		Image:    source.Image{Key: key, Name: key, Location: key, Stamp: stamp},
		Revision: revision, Described: true, Description: "revision " + revision,
	}
}

// list makes a whole pass over the source, and counts the files that it left unwritten.
func (s *stages) list(items ...source.Item) int {
	ctx := s.t.Context()
	require.NoError(s.t, s.BeginPass(ctx, s.mine))
	var err error
	s.mine, err = s.Mine(ctx, s.mine.ID)
	require.NoError(s.t, err)
	for i := range items {
		items[i].Position = int64(i)
	}
	unchanged, err := s.SaveChanges(ctx, s.mine, items)
	require.NoError(s.t, err)
	require.NoError(s.t, s.DropUnseen(ctx, s.mine, unchanged))
	return len(unchanged)
}

func (s *stages) toCaption() []catalog.CaptionInput {
	files, err := s.ToCaption(s.t.Context(), s.mine, everyFile)
	require.NoError(s.t, err)
	return files
}

func (s *stages) caption(files []catalog.CaptionInput) {
	var results []catalog.CaptionResult
	for _, file := range files {
		results = append(results, catalog.CaptionResult{FileRef: file.FileRef, Text: file.Description})
	}
	require.NoError(s.t, s.SaveCaptions(s.t.Context(), results, "captions 1"))
}

func (s *stages) toDownload() []catalog.DownloadInput {
	files, err := s.ToDownload(s.t.Context(), s.mine, everyFile)
	require.NoError(s.t, err)
	return files
}

func (s *stages) download() {
	var results []catalog.DownloadResult
	for _, file := range s.toDownload() {
		image := catalog.StoredImage{Image: "images/" + file.Key + file.Stamp, Width: 4, Height: 3}
		results = append(results, catalog.DownloadResult{FileRef: file.FileRef, StoredImage: image, Stamp: file.Stamp})
	}
	require.NoError(s.t, s.SaveDownloads(s.t.Context(), results))
}

func (s *stages) funnel() catalog.Funnel {
	funnel, err := s.Funnel(s.t.Context(), s.mine.CollectionID)
	require.NoError(s.t, err)
	return funnel
}

func TestTheSameSettingsGiveTheSameMine(t *testing.T) {
	s := newStages(t)
	again, err := s.AddMine(t.Context(), s.mine.CollectionID, shelf{"top"}, s.mine.Spec)
	require.NoError(t, err)
	assert.Equal(t, s.mine.ID, again.ID)
	limited, err := s.AddMine(t.Context(), s.mine.CollectionID, shelf{"top"}, catalog.Spec{Limit: 3})
	require.NoError(t, err)
	assert.NotEqual(t, s.mine.ID, limited.ID)
	assert.Equal(t, s.mine.SourceID, limited.SourceID)
}

func TestListingAgainRedoesOnlyWhatChanged(t *testing.T) {
	s := newStages(t)
	s.list(
		listed("same", "1", "a"),
		listed("edited", "1", "a"),
		listed("repainted", "1", "a"),
		listed("gone", "1", "a"),
	)
	s.caption(s.toCaption())
	s.download()
	require.Equal(t, map[catalog.Stage]int{catalog.Stored: 4}, s.funnel().Waiting)

	s.list(listed("same", "1", "a"), listed("edited", "2", "a"), listed("repainted", "1", "b"))
	s.caption(s.toCaption())
	stored := map[string]string{}
	for _, file := range s.toDownload() {
		stored[file.Key] = file.Stored.Image
	}
	assert.Equal(t, map[string]string{"edited": "images/editeda", "repainted": ""}, stored)
	assert.Equal(t, map[drop.Reason]int{drop.Deleted: 1}, s.funnel().Dropped)
}

func TestWorkOnAnOlderDescriptionIsNotRecorded(t *testing.T) {
	s := newStages(t)
	s.list(listed("photo", "1", "a"))
	begun := s.toCaption()
	s.list(listed("photo", "2", "a"))
	s.caption(begun)
	waiting := s.toCaption()
	require.Len(t, waiting, 1)
	assert.Equal(t, "revision 2", waiting[0].Description)
}

func TestFailedAndOutdatedFilesGoBackInLine(t *testing.T) {
	s := newStages(t)
	s.list(listed("fails", "1", "a"), listed("passes", "1", "a"))
	s.caption(s.toCaption())
	failed := catalog.DownloadResult{FileRef: s.toDownload()[0].FileRef, Stamp: "a", Failure: "timed out"}
	require.NoError(t, s.SaveDownloads(t.Context(), []catalog.DownloadResult{failed}))
	assert.Equal(t, 1, s.funnel().Failed)
	assert.Len(t, s.toDownload(), 1)

	require.NoError(t, s.Requeue(t.Context(), s.mine.SourceID, "captions 1", "photos 1"))
	assert.Len(t, s.toDownload(), 2)
	require.NoError(t, s.Requeue(t.Context(), s.mine.SourceID, "captions 2", "photos 1"))
	assert.Len(t, s.toCaption(), 2)
}

func TestBatchesCoverEachWaitingFileOnce(t *testing.T) {
	s := newStages(t)
	dropped := listed("c", "1", "a")
	dropped.Dropped = drop.NotPhoto
	s.list(listed("a", "1", "a"), listed("b", "1", "a"), dropped, listed("d", "1", "a"))
	var batches []catalog.Batch
	for batch := (catalog.Batch{}); len(batches) == 0 || batch.Last > 0; batches = append(batches, batch) {
		var err error
		batch, err = s.NextBatch(t.Context(), s.mine, batch.Last, 2)
		require.NoError(t, err)
	}
	assert.Equal(t, []catalog.Batch{{First: 1, Last: 2}, {First: 4, Last: 4}, {}}, batches)
}

func TestListingAgainWritesOnlyTheFilesThatDiffer(t *testing.T) {
	s := newStages(t)
	a, b := listed("a", "1", "1"), listed("b", "1", "1")
	assert.Zero(t, s.list(a, b))
	assert.Equal(t, 2, s.list(a, b))
	for name, change := range map[string]func(){
		"name":       func() { b.Name += "2" },
		"revision":   func() { b.Revision += "2" },
		"stamp":      func() { b.Stamp += "2" },
		"location":   func() { b.Location += "2" },
		"reading":    func() { b.Reading.Version += "2" },
		"candidates": func() { b.Candidates = []string{"Q1"} },
	} {
		change()
		assert.Equal(t, 1, s.list(a, b), name)
		assert.Equal(t, 2, s.list(a, b), name)
	}
	assert.Zero(t, s.list(b, a))
	assert.Equal(t, 1, s.list(b))
	assert.Equal(t, map[drop.Reason]int{drop.Deleted: 1}, s.funnel().Dropped)
	assert.Equal(t, 1, s.list(b, a))
	assert.Empty(t, s.funnel().Dropped)
}
