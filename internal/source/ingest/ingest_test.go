package ingest

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// A stack lists so many items, three to a page, and describes them only when asked.
type stack struct {
	source.Source `json:"-"`
	count         int
}

func (stack) Origin() string        { return "stack" }
func (stack) Traits() source.Traits { return source.Traits{Exhaustive: true} }

func (s stack) List(_ context.Context, record source.Recorder) (bool, error) {
	for first := 0; first < s.count; first += 3 {
		var page source.Page
		for i := first; i < min(first+3, s.count); i++ {
			page.Items = append(page.Items, source.Item{Image: source.Image{Key: fmt.Sprint(i)}, Position: int64(i)})
		}
		if err := record(page); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (stack) Describe(_ context.Context, items []source.Item, record source.Recorder) error {
	for i := range items {
		items[i].Described = true
	}
	return record(source.Page{Items: items})
}

func TestListingAnExhaustiveSourceAgain(t *testing.T) {
	ctx, rows := t.Context(), testservers.Catalog(t)
	collection, err := rows.AddCollection(ctx, "album")
	require.NoError(t, err)
	for _, step := range []struct {
		name               string
		count              int
		spec               catalog.Spec
		refused            bool
		described, deleted int
	}{
		{"a limit cuts a page short", 20, catalog.Spec{Limit: 4}, false, 4, 0},
		{"no limit takes the rest", 20, catalog.Spec{}, false, 20, 0},
		{"what lies past a limit is not gone", 20, catalog.Spec{Limit: 4}, false, 20, 0},
		{"a few may go", 18, catalog.Spec{}, false, 18, 2},
		{"most may not", 5, catalog.Spec{}, true, 18, 2},
		{"unless that is allowed", 5, catalog.Spec{AllowShrink: true}, false, 5, 15},
	} {
		mine, err := rows.AddMine(ctx, collection.ID, stack{}, step.spec)
		require.NoError(t, err)
		require.NoError(t, rows.BeginPass(ctx, mine))
		mine, err = rows.Mine(ctx, mine.ID)
		require.NoError(t, err)
		in := Ingester{Catalog: rows, Mine: mine, Source: stack{count: step.count}, Report: func(any) {}}
		_, err = in.Discover(ctx)
		assert.Equal(t, step.refused, err != nil, "%s: %v", step.name, err)
		funnel, err := rows.Funnel(ctx, collection.ID)
		require.NoError(t, err)
		assert.Equal(t, step.described, funnel.Waiting[catalog.Described], step.name)
		assert.Equal(t, step.deleted, funnel.Dropped[drop.Deleted], step.name)
	}
}
