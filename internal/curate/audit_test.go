package curate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/store/objects"
)

func TestEachKindOfDamageToAVersionIsFound(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(adaShot, benShot, linkedShot("c.jpg", "Cleo Dunn"))
	version := f.build(dataset.Selection{})
	assert.Empty(t, f.damagedVersions())

	require.NoError(t, f.Blobs.Delete(ctx, imageKey(adaShot)))
	assert.Equal(t, []string{"album@v1: 1 of 3 samples"}, f.damagedVersions())
	require.NoError(t, f.Catalog.DeleteFiles(ctx, []int64{f.file(benShot.key).ID}))
	assert.Equal(t, []string{"album@v1: 2 of 3 samples"}, f.damagedVersions())
	require.NoError(t, f.Blobs.Write(ctx, version.Manifest.Splits[dataset.Train].Shards[0], []byte("cut sh")))
	assert.Equal(t, []string{"album@v1: 3 of 3 samples"}, f.damagedVersions())
}

func TestPruningKeepsWhatIsNamedOrHeld(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(adaShot)
	f.addModel(f.build(dataset.Selection{}), "linker")
	_, err := objects.NewWriter(f.Catalog, f.Blobs).Put(ctx, "images", []byte("a download under way"))
	require.NoError(t, err)
	for _, key := range []string{"computed" + imageKey(adaShot)[len("images"):], "exports/mine"} {
		require.NoError(t, f.Blobs.Write(ctx, key, []byte("x")))
	}
	wanted, _ := f.stored()
	for _, key := range []string{"images/abandoned", "computed/abandoned", "models/abandoned/model.safetensors"} {
		require.NoError(t, f.Blobs.Write(ctx, key, []byte("x")))
	}

	tomorrow := time.Now().Add(Grace)
	audit, err := f.Audit(ctx, tomorrow)
	require.NoError(t, err)
	deleted, err := f.Prune(ctx, audit, time.Now().Add(-time.Hour))
	require.NoError(t, err)
	assert.Zero(t, deleted, "what has been written again stays")
	_, err = f.Prune(ctx, audit, tomorrow)
	require.NoError(t, err)
	left, _ := f.stored()
	assert.Equal(t, wanted, left)
}
