package activities_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/activities"
	"waldo/internal/dataset"
	"waldo/internal/identity/forget"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
)

var firstFile = catalog.Batch{First: 1, Last: 1}

// downloadFirst takes a tray's first file as far as its image.
func (c crawl) downloadFirst() {
	require.NoError(c.t, c.run(c.Begin, c.mine.ID, true))
	require.NoError(c.t, c.run(c.Discover, c.mine.ID))
	c.keepCaptions(firstFile)
	require.NoError(c.t, c.run(c.Download, activities.Work{Mine: c.mine.ID, Batch: firstFile}))
}

func TestALostImageIsFetchedAgain(t *testing.T) {
	c, key := newCrawl(t, tray{Names: []string{"good"}}), blob.Key("images", testenv.EmptyPicture(1))
	c.downloadFirst()
	require.NoError(t, c.Blobs.Delete(t.Context(), key))
	c.downloadFirst()
	_, err := c.Blobs.Stat(t.Context(), key)
	assert.NoError(t, err)
}

func TestAFileThatChangesToAForgottenImageLeavesItsVersionWhole(t *testing.T) {
	c, ctx := newCrawl(t, tray{Names: []string{"good"}}), t.Context()
	earlier, err := c.Blobs.Put(ctx, "images", testenv.EmptyPicture(2))
	require.NoError(t, err)
	members := []catalog.Member{{Sample: "0", FileID: new(firstFile.First), Image: earlier}}
	_, err = c.Catalog.AddVersion(ctx, c.mine.CollectionID, dataset.NewManifest(), dataset.NewStatistics(), members)
	require.NoError(t, err)

	now := blob.Key("images", testenv.EmptyPicture(1))
	require.NoError(t, c.Catalog.AddForgotten(ctx, []forget.Term{forget.Image(now)}))

	c.downloadFirst()
	require.ErrorContains(t, c.run(c.Finish, c.mine.ID), "nothing was kept")
	_, err = c.Blobs.Stat(ctx, earlier)
	assert.NoError(t, err)
	_, err = c.Blobs.Stat(ctx, now)
	assert.Error(t, err)
}
