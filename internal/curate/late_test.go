package curate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

// A worker that wakes from a freeze saves what it worked out before every portrait was in.
func TestALateWorkerChangesNoShard(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(shot{key: "a.jpg", caption: "*Ada Quill* reads a letter from *Ben Marsh*.", boxes: 1})
	var file catalog.FileRef
	require.NoError(t, f.db.QueryRow(ctx, `SELECT id, generation FROM files`).Scan(&file.ID, &file.Generation))
	save := func(found link.Result, early bool) catalog.Version {
		results := []catalog.LinkResult{{FileRef: file, Result: found}}
		require.NoError(t, f.Catalog.SaveLinks(ctx, results, "links", early))
		return f.build(dataset.Selection{})
	}
	final := save(link.Result{Links: first, Absent: []int{1}}, false)
	require.Equal(t, 1, final.Manifest.Links())
	assert.Equal(t, final, save(link.Result{Links: first}, true))
	assert.Equal(t, final, save(link.Result{Links: []link.Link{}}, true))
}
