package commons

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/store/catalog"
)

// people makes Q1, Q2 and so on, each with so many files.
func people(files ...int) (wiki *wikisim.Wiki, ids []string) {
	wiki = wikisim.NewWiki()
	for i, count := range files {
		ids = append(ids, fmt.Sprint("Q", i+1))
		wiki.Person(ids[i], wikisim.GeneratedName(i))
		addFiles(wiki, count, wikisim.GeneratedName(i))
	}
	return wiki, ids
}

func TestALimitIsSharedAmongTheSeeds(t *testing.T) {
	wiki, seeds := people(600, 2, 0, 40)
	// The third person's files are all further down.
	deep := wikisim.GeneratedName(2) + " in 2001"
	wiki.Category(deep, wikisim.GeneratedName(2))
	addFiles(wiki, 30, deep)
	f := newFixture(t, wiki)
	for _, step := range []struct {
		limit int
		want  map[string]int
	}{
		{5, map[string]int{"Q1": 2, "Q2": 1, "Q3": 1, "Q4": 1}},
		{32, map[string]int{"Q1": 10, "Q2": 2, "Q3": 10, "Q4": 10}},
		{20, map[string]int{"Q1": 10, "Q2": 2, "Q3": 10, "Q4": 10}},
		{600, map[string]int{"Q1": 528, "Q2": 2, "Q3": 30, "Q4": 40}},
		{0, map[string]int{"Q1": 600, "Q2": 2, "Q3": 30, "Q4": 40}},
	} {
		require.NoError(t, f.try(catalog.Spec{Seeds: seeds, Limit: step.limit}))
		assert.Equal(t, step.want, f.filesByCandidate(), "limit %d", step.limit)
	}
}

func TestACrawlThatReachedItsLimitIsRefreshed(t *testing.T) {
	wiki, seeds := people(10)
	old := addPhoto(wiki, "Old.jpg", "Sally Ride")
	wiki.Person("Q9", "Sally Ride")
	old.Metadata["DateTimeOriginal"] = "1961"
	f := newFixture(t, wiki)
	spec := catalog.Spec{Seeds: append(seeds, "Q9"), Limit: 4}
	listsAgain := func() bool {
		f.site.TakeLog()
		require.NoError(t, f.try(spec))
		assert.Len(t, f.outcomes(), 4)
		return slices.ContainsFunc(f.site.TakeLog(), func(r wikisim.Request) bool { return r.Form["generator"] != nil })
	}
	assert.True(t, listsAgain())
	assert.True(t, listsAgain())
	assert.Contains(t, f.outcomes()["Old.jpg"], "before_1990")
	spec.Keep = drop.Keep{drop.Before1990}
	assert.True(t, listsAgain())
	assert.NotContains(t, f.outcomes()["Old.jpg"], "before_1990")
}

func TestAListSpreadsItsShareOverItsPeople(t *testing.T) {
	wiki, _ := people(50, 50, 50)
	wiki.Person("Q9", "Sally Ride")
	addFiles(wiki, 50, "Sally Ride")
	everyone := wiki.Categories[wikimedia.Everyone]
	everyone.Subcats = everyone.Subcats[:3]
	f := newFixture(t, wiki)
	require.NoError(t, f.try(catalog.Spec{Seeds: []string{wikimedia.Everyone, "Q9"}, Limit: 60}))
	assert.Equal(t, map[string]int{"Q1": 10, "Q2": 10, "Q3": 10, "Q9": 30}, f.filesByCandidate())
}

func TestAFileInTwoCategoriesCountsOnce(t *testing.T) {
	wiki := wikisim.NewWiki()
	wiki.Person("Q1", "Sally Ride")
	wiki.Person("Q2", "Mae Jemison")
	addPhoto(wiki, "Both.jpg", "Sally Ride", "Mae Jemison")
	addFiles(wiki, 5, "Sally Ride")
	addFiles(wiki, 5, "Mae Jemison")
	f := newFixture(t, wiki)
	require.NoError(t, f.try(catalog.Spec{Seeds: []string{"Q1", "Q2"}, Limit: 4}))
	assert.Equal(t, map[string]int{"Q1 Q2": 1, "Q1": 1, "Q2": 2}, f.filesByCandidate())
}

func TestAnInterruptedStepDoesNotMoveTheLimit(t *testing.T) {
	wiki, seeds := people(20, 20)
	f := newFixture(t, wiki)
	spec := catalog.Spec{Seeds: seeds, Limit: 10}
	in, killed := f.begin(spec), errors.New("killed")
	var err error
	for err == nil {
		_, err = in.Source.List(t.Context(), func(page source.Page) error {
			require.NoError(t, f.rows.SavePeople(t.Context(), in.Mine, page.People))
			require.NoError(t, f.rows.SaveListing(t.Context(), in.Mine, page.Items, false))
			if len(page.Items) > 0 {
				return killed
			}
			return nil
		})
	}
	require.ErrorIs(t, err, killed)
	require.NoError(t, f.try(spec))
	assert.Equal(t, map[string]int{"Q1": 5, "Q2": 5}, f.filesByCandidate())
}

func TestALimitCostsListingsInProportionToIt(t *testing.T) {
	wiki, _ := wikisim.Generate(100, 3000, 1, wikisim.Pictures{Person: picture, Nobody: picture})
	f := newFixture(t, wiki)
	for limit, most := range map[int]int{50: 1 + 5, 500: 1 + 20} {
		f.collection = fmt.Sprint("limit", limit)
		require.NoError(t, f.try(catalog.Spec{Seeds: []string{wikimedia.Everyone}, Limit: limit}))
		assert.Len(t, f.outcomes(), limit)
		listings := 0
		for _, r := range f.site.TakeLog() {
			listings += len(r.Form["generator"])
		}
		assert.Equal(t, most, listings)
	}
}
