package curate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/store/objects"
	"waldo/internal/testenv/testservers"
)

func TestAFileIsRemovedWhileAMineIsWritingIt(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(adaShot, benShot)
	version := f.build(dataset.Selection{})
	file := f.file(adaShot.key).ID
	// This writer never closes, like one that was killed.
	_, err := objects.NewWriter(f.Catalog, f.Blobs).Put(ctx, "images", []byte("pixels of "+adaShot.key))
	require.NoError(t, err)

	mine, err := f.db.Begin(ctx)
	require.NoError(t, err)
	_, err = mine.Exec(ctx, `UPDATE files SET generation = generation + 1`)
	require.NoError(t, err)
	removed := make(chan error, 1)
	go func() { removed <- f.Remove(ctx, f.collection.ID, []int64{file}) }()
	testservers.AwaitLockWait(t, f.db.Config().ConnString(), func() bool { return len(removed) > 0 })
	require.NoError(t, mine.Commit(ctx))
	require.NoError(t, <-removed)

	require.NoError(t, f.Sweep(ctx))
	keys, _ := f.stored()
	assert.Len(t, keys, 2, "the other photo, and the shard that replaced the first")
	assert.Contains(t, keys, imageKey(benShot))
	assert.Len(t, f.samples(version), 1)
	assert.Empty(t, f.damagedVersions())
}

func TestAVersionsCountsAfterARemovalAreThoseOfItsSamples(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	juggler := shot{key: "c", caption: "*Cy Roth* juggles with *Di Moss*.", licence: "GFDL", boxes: 3, links: first}
	f.add(adaShot, juggler)
	version := f.build(dataset.Selection{})
	require.NoError(t, f.Remove(ctx, f.collection.ID, []int64{f.file(juggler.key).ID}))

	want, links := dataset.NewStatistics(), 0
	for _, sample := range f.samples(version) {
		want.Add(&sample)
		links += len(sample.Links)
	}
	statistics, err := f.Catalog.Statistics(ctx, version.ID)
	require.NoError(t, err)
	assert.Equal(t, want, statistics)
	version, err = f.Catalog.VersionByID(ctx, version.ID)
	require.NoError(t, err)
	assert.Equal(t, 1, version.Manifest.Samples())
	assert.Equal(t, links, version.Manifest.Links())
}
