package activities_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"waldo/activities"
	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

// A tray is a source whose items are named after what opening them does.
type tray struct {
	Names      []string `json:"tray"`
	checkFails error
}

func (tray) Origin() string                { return "tray" }
func (tray) Traits() source.Traits         { return source.Traits{BatchSize: 9, Exhaustive: true} }
func (s tray) Check(context.Context) error { return s.checkFails }

func (tray) Describe(context.Context, []source.Item, source.Recorder) error { return nil }

func (s tray) List(_ context.Context, record source.Recorder) (bool, error) {
	var page source.Page
	for i, name := range s.Names {
		image := source.Image{Key: name, Name: name, Location: name}
		page.Items = append(page.Items, source.Item{Image: image, Position: int64(i), Described: true})
	}
	return true, record(page)
}

func (tray) Open(_ context.Context, image source.Image) ([]byte, error) {
	switch image.Name {
	case "missing":
		return nil, source.ImageError{Err: errors.New("no such file"), Dropped: drop.MissingImage}
	case "slow":
		return nil, source.ImageError{Err: errors.New("timed out")}
	case "text":
		return []byte("not an image"), nil
	}
	return testenv.EmptyPicture(1), nil
}

// A crawl runs a mine's activities one at a time, as a worker would.
type crawl struct {
	*activities.Crawler
	t           *testing.T
	environment *testsuite.TestActivityEnvironment
	mine        catalog.Mine
}

func newCrawl(t *testing.T, from tray) crawl {
	t.Parallel()
	open := func(context.Context, int64, json.RawMessage) (source.Source, error) { return from, nil }
	c := crawl{t: t, Crawler: &activities.Crawler{
		Catalog: testservers.Catalog(t), Blobs: testservers.Blobs(t), Sources: source.Kinds{"tray": open},
	}}
	c.environment = new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	c.environment.SetWorkerOptions(worker.Options{
		Interceptors: []interceptor.WorkerInterceptor{&activities.Interceptor{}},
	})
	c.environment.RegisterActivity(c.Crawler)
	collection, err := c.Catalog.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	c.mine, err = c.Catalog.AddMine(t.Context(), collection.ID, from, catalog.Spec{Until: catalog.Stored})
	require.NoError(t, err)
	return c
}

func (c crawl) run(activity any, arguments ...any) error {
	_, err := c.environment.ExecuteActivity(activity, arguments...)
	return err
}

// keepCaptions stands in for the caption stage.
func (c crawl) keepCaptions(batch catalog.Batch) {
	files, err := c.Catalog.ToCaption(c.t.Context(), c.mine, batch)
	require.NoError(c.t, err)
	var results []catalog.CaptionResult
	for _, file := range files {
		results = append(results, catalog.CaptionResult{FileRef: file.FileRef})
	}
	require.NoError(c.t, c.Catalog.SaveCaptions(c.t.Context(), results, ""))
}

func TestABadFileDoesNotFailItsBatch(t *testing.T) {
	c := newCrawl(t, tray{Names: []string{"missing", "slow", "text", "good"}})
	work := activities.Work{Mine: c.mine.ID, Batch: catalog.Batch{First: 1, Last: 4}}
	require.NoError(t, c.run(c.Begin, c.mine.ID, true))
	require.NoError(t, c.run(c.Discover, c.mine.ID))
	c.keepCaptions(work.Batch)
	// The second call shows that running it again changes nothing.
	for range 2 {
		require.NoError(t, c.run(c.Download, work))
		funnel, err := c.Catalog.Funnel(t.Context(), c.mine.CollectionID)
		require.NoError(t, err)
		assert.Equal(t, map[drop.Reason]int{drop.MissingImage: 1, drop.BrokenImage: 1}, funnel.Dropped)
		assert.Equal(t, 1, funnel.Failed)
		assert.Equal(t, map[catalog.Stage]int{catalog.Stored: 1}, funnel.Waiting)
	}
}

func TestOnlyAPermanentErrorOfASourceEndsTheRetries(t *testing.T) {
	for name, cause := range map[string]error{
		"permanent": source.Unreadable("it is locked"), "passing": errors.New("it is busy"),
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, tray{checkFails: cause})
			var failure *temporal.ApplicationError
			require.ErrorAs(t, c.run(c.Begin, c.mine.ID, true), &failure)
			assert.Equal(t, name == "permanent", failure.NonRetryable())
		})
	}
}

func TestAMineThatKeepsNothingFails(t *testing.T) {
	c := newCrawl(t, tray{})
	require.NoError(t, c.run(c.Begin, c.mine.ID, true))
	assert.ErrorContains(t, c.run(c.Finish, c.mine.ID), "nothing was kept")
}
