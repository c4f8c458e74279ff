package curate

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/identity/forget"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

func linkedShot(key, name string) shot {
	return shot{key: key, caption: fmt.Sprintf("*%s* speaks at the fair.", name), links: first}
}

var (
	adaShot = linkedShot("a.jpg", "Ada Quill")
	benShot = linkedShot("b.jpg", "Ben Marsh")
)

func imageKey(s shot) string { return blob.Key("images", []byte("pixels of "+s.key)) }

// stored gives the bucket's keys, and its size.
func (f *fixture) stored() (keys []string, bytes int64) {
	for object, err := range f.Blobs.Objects(f.t.Context(), "") {
		require.NoError(f.t, err)
		keys, bytes = append(keys, object.Key), bytes+object.Size
	}
	return keys, bytes
}

func (f *fixture) addModel(version catalog.Version, name string) {
	run, err := f.Catalog.AddRun(f.t.Context(), version, name, trainer.Request{})
	require.NoError(f.t, err)
	require.NoError(f.t, f.Blobs.Write(f.t.Context(), run.Prefix+"/"+trainer.ModelFile, make([]byte, 1000)))
}

// apply carries out a plan, and checks that it frees what it said.
func (f *fixture) apply(r Removal, err error) Removal {
	require.NoError(f.t, err)
	_, before := f.stored()
	require.NoError(f.t, f.ApplyRemoval(f.t.Context(), r))
	_, after := f.stored()
	assert.Equal(f.t, before-after, r.Freed)
	return r
}

func (f *fixture) damagedVersions() []string {
	audit, err := f.Audit(f.t.Context(), time.Time{})
	require.NoError(f.t, err)
	_, damaged, err := f.CheckVersions(f.t.Context(), audit.Missing)
	require.NoError(f.t, err)
	return damaged
}

func TestRemovingACollectionKeepsWhatAnotherUsesAndWhatIsForgotten(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	other := f.in("other", "/more")
	f.know("", "Ada Quill")
	f.add(adaShot, benShot)
	f.review(adaShot.key, true)
	other.add(benShot)
	other.build(dataset.Selection{})
	others, _ := f.stored()
	version := f.build(dataset.Selection{})
	f.addModel(version, "first")
	require.NoError(t, f.Catalog.AddExport(ctx, version.ID, "coco", "/exports/album"))
	require.NoError(t, f.Catalog.AddForgotten(ctx, []forget.Term{"someone"}))

	r := f.apply(f.PlanCollectionRemoval(ctx, f.collection))
	assert.Equal(t, []string{"/exports/album"}, r.Exports)
	assert.EqualValues(t, len("pixels of b.jpg"), r.Shared)
	left, _ := f.stored()
	assert.ElementsMatch(t, others, append(left, imageKey(adaShot)))
	assert.Empty(t, f.damagedVersions())

	var rows string
	var forgotten int
	require.NoError(t, f.db.QueryRow(ctx, `
		SELECT schema_to_xml('public', true, false, '')::text, count(*) FROM forgotten`).Scan(&rows, &forgotten))
	assert.NotRegexp(t, `(?i)album|quill|/photos|`+imageKey(adaShot), rows)
	assert.Equal(t, 1, forgotten)
}

func TestEveryTableOfACollectionGoesWithIt(t *testing.T) {
	f := newFixture(t)
	var byHand []string
	require.NoError(t, f.db.QueryRow(t.Context(), `
		SELECT array_agg(DISTINCT table_name::text) FROM information_schema.columns
		WHERE table_schema = 'public'
			AND column_name IN ('collection_id', 'source_id', 'version_id', 'run_id', 'file_id')
			AND table_name NOT IN (SELECT conrelid::regclass::text FROM pg_constraint WHERE confdeltype = 'c')
			AND table_name <> 'goose_db_version'`).Scan(&byHand))
	assert.Subset(t, []string{"members", "runs", "versions"}, byHand, "the others need ON DELETE CASCADE")
}

func TestRemovingAVersionWaitsForItsModels(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(adaShot)
	f.build(dataset.Selection{})
	f.add(benShot)
	second := f.build(dataset.Selection{})
	early, err := f.PlanVersionRemoval(ctx, f.collection, 2)
	require.NoError(t, err)
	f.addModel(second, "linker")
	_, err = f.PlanVersionRemoval(ctx, f.collection, 2)
	assert.ErrorContains(t, err, "first remove album/linker")
	assert.ErrorIs(t, f.ApplyRemoval(ctx, early), catalog.ErrConflict)

	_, err = f.PlanRunRemoval(ctx, f.collection, "other")
	assert.ErrorIs(t, err, catalog.ErrNotFound)
	assert.EqualValues(t, 1000, f.apply(f.PlanRunRemoval(ctx, f.collection, "linker")).Freed)
	r := f.apply(f.PlanVersionRemoval(ctx, f.collection, 2))
	assert.Positive(t, r.Freed)
	assert.EqualValues(t, 2*len("pixels of a.jpg"), r.Shared)
	assert.Equal(t, 3, f.build(dataset.Selection{}).Number, "a removed number is never given again")
	assert.Empty(t, f.damagedVersions())
}

func TestSpaceCountsEachObjectOnce(t *testing.T) {
	f := newFixture(t)
	f.add(adaShot)
	version := f.build(dataset.Selection{})
	_, ofFirst := f.stored()
	f.add(benShot)
	f.build(dataset.Selection{})
	f.addModel(version, "linker")
	space, err := f.Space(t.Context(), f.collection.ID)
	require.NoError(t, err)
	_, all := f.stored()
	assert.Equal(t, all, space.Bytes)
	assert.Equal(t, ofFirst, space.Versions[1])
	assert.Greater(t, space.Versions[2], ofFirst)
	assert.Equal(t, map[string]int64{"linker": 1000}, space.Models)
}

func TestACachedUsageLastsUntilObjectsOrVersionsChange(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	cached := func(goodFor time.Duration) bool {
		usage, state, err := f.Catalog.CachedUsage(ctx, f.collection.ID)
		require.NoError(t, err)
		require.NoError(t, f.Catalog.SaveUsage(ctx, f.collection.ID, catalog.Usage{}, state, goodFor))
		return usage != nil
	}
	f.add(adaShot)
	assert.Equal(t, []bool{false, true}, []bool{cached(0), cached(0)})
	require.NoError(t, f.Catalog.ScheduleDeletion(ctx, []string{"images/one"}))
	assert.False(t, cached(time.Hour))
	require.NoError(t, f.Sweep(ctx))
	assert.True(t, cached(time.Hour))
	f.build(dataset.Selection{})
	assert.False(t, cached(0))
}
