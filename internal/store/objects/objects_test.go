package objects_test

import (
	"context"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

type store struct {
	t          *testing.T
	database   string
	rows       *catalog.Catalog
	blobs      *blob.Store
	collection int64
}

func newStore(t *testing.T) *store {
	t.Parallel()
	s := &store{t: t, database: testservers.Database(t), blobs: testservers.Blobs(t)}
	var err error
	s.rows, err = catalog.Open(t.Context(), s.database)
	require.NoError(t, err)
	t.Cleanup(s.rows.Close)
	collection, err := s.rows.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	s.collection = collection.ID
	return s
}

// put stores an image with a writer that it leaves open.
func (s *store) put(content string) (string, *objects.Writer) {
	writer := objects.NewWriter(s.rows, s.blobs)
	key, err := writer.Put(s.t.Context(), "images", []byte(content))
	require.NoError(s.t, err)
	return key, writer
}

// name makes a version that needs an image.
func (s *store) name(rows *catalog.Catalog, key string) error {
	manifest, members := dataset.NewManifest(), []catalog.Member{{Sample: "0", Image: key}}
	manifest.Extractor = key
	_, err := rows.AddVersion(s.t.Context(), s.collection, manifest, dataset.NewStatistics(), members)
	return err
}

func (s *store) sweep() error { return objects.Sweep(s.t.Context(), s.rows, s.blobs) }

func (s *store) has(key string) bool {
	_, err := s.blobs.Stat(s.t.Context(), key)
	if err != nil {
		require.ErrorIs(s.t, err, fs.ErrNotExist)
	}
	return err == nil
}

// meanwhile starts work, and returns once that waits for a lock or has ended.
func (s *store) meanwhile(work func() error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	testservers.AwaitLockWait(s.t, s.database, func() bool { return len(ended) > 0 })
	return ended
}

func TestASweepDeletesOnlyWhatIsNeitherNamedNorHeld(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	named, first := s.put("named")
	require.NoError(t, s.name(s.rows, named))
	first.Close(ctx)
	abandoned, second := s.put("its row was deleted meanwhile")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	second.Close(cancelled)
	held, _ := s.put("two writers have it")
	_, other := s.put("two writers have it")
	other.Close(ctx)

	computed := strings.Replace(abandoned, "images/", "computed/", 1)
	require.NoError(t, s.blobs.Write(ctx, computed, []byte("features")))
	require.NoError(t, s.rows.ScheduleDeletion(ctx, []string{named, held}))
	require.NoError(t, s.sweep())
	assert.True(t, s.has(named))
	assert.True(t, s.has(held))
	assert.False(t, s.has(abandoned))
	assert.False(t, s.has(computed))
}

func TestASweepWaitsForAVersionThatIsBeingMade(t *testing.T) {
	s := newStore(t)
	key, writer := s.put("a file's image when the build began")
	writer.Close(t.Context())
	var swept <-chan error
	require.NoError(t, s.rows.Exclusively(t.Context(), s.collection, func(rows *catalog.Catalog) error {
		swept = s.meanwhile(s.sweep)
		return s.name(rows, key)
	}))
	require.NoError(t, <-swept)
	assert.True(t, s.has(key))
}

func TestAWriterWaitsForTheSweepOfItsKey(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	key, writer := s.put("comes back")
	writer.Close(ctx)
	var stored <-chan error
	require.NoError(t, s.rows.DeleteUnused(ctx, func(keys []string) error {
		stored = s.meanwhile(func() error { return writer.PutKeyed(ctx, key, []byte("comes back")) })
		return s.blobs.Purge(ctx, keys)
	}))
	require.NoError(t, <-stored)
	assert.True(t, s.has(key))
}

func TestAnInterruptedSweepIsFinishedByTheNext(t *testing.T) {
	s := newStore(t)
	key, writer := s.put("unused")
	writer.Close(t.Context())
	require.ErrorIs(t, s.rows.DeleteUnused(t.Context(), func([]string) error { return fs.ErrClosed }), fs.ErrClosed)
	require.NoError(t, s.sweep())
	assert.False(t, s.has(key))
}
