package commons

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
)

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	const files = 1500
	wiki, outcomes := wikisim.Generate(40, files, 2, wikisim.Pictures{Person: picture, Nobody: picture})
	f := newFixture(t, wiki)
	f.mine(wikimedia.Everyone)
	log, describing := f.site.TakeLog(), 0
	for _, r := range log {
		asked := fmt.Sprint(r.Form["prop"], r.Form["ids"])
		if r.Form["generator"] == nil && (strings.Contains(asked, "imageinfo") || strings.Contains(asked, "[M")) {
			describing++
		}
	}
	t.Logf("%d downloads; %d requests that describe files", len(media(log)), describing)
	assert.LessOrEqual(t, describing, 45*files/1000)
	photos := 0
	for _, r := range media(log) {
		assert.True(t, strings.HasPrefix(r.Path, "/thumb/"), r.Path)
		if outcome, crawled := outcomes[r.File]; crawled {
			assert.Contains(t, []wikisim.Outcome{wikisim.Kept, wikisim.Nobody}, outcome)
			photos++
		}
	}
	assert.Equal(t, files*9/100, photos)

	f.mine(wikimedia.Everyone)
	for _, r := range f.site.TakeLog() {
		assert.False(t, r.IsMedia() || r.Form["pageids"] != nil, "an unchanged site is only listed")
	}
}

func TestCategoriesAndDepictsGiveTheCandidates(t *testing.T) {
	wiki := crew()
	wiki.Person("Q3", "Grace Hopper")
	wiki.Items["Q30"] = &wikisim.Item{MergedTo: "Q3"}
	wiki.Items["Q40"] = &wikisim.Item{Claims: map[string][]string{"P31": {"Q40218"}}}
	wiki.File("Ride.jpg").Depicts = []string{"Q30", "Q40", "Q404"}
	wiki.Category("Sally Ride by year", "Sally Ride", "Sally Ride in 1993")
	wiki.Category("Sally Ride in 1993", "Sally Ride by year")
	wiki.Category("Sally Ride in comics", "Sally Ride")
	addPhoto(wiki, "Both.jpg", "Sally Ride in 1993", "Mae Jemison")
	addPhoto(wiki, "Comic.jpg", "Sally Ride in comics")
	f := newFixture(t, wiki)
	f.mine("Q1", "Q2")
	assert.Equal(t, map[string]string{"Ride.jpg": "Q1 Q3", "Jemison.jpg": "Q2", "Both.jpg": "Q1 Q2"}, f.candidates())
}

func TestEmptyAndNamesakesCategoriesAreReported(t *testing.T) {
	wiki := crew()
	wiki.Items["Q1"].Description = "American astronaut"
	wiki.Person("Q3", "Grace Hopper")
	wiki.Items["Q4"] = &wikisim.Item{Claims: map[string][]string{"P31": {"Q5"}, "P373": {"Mae Jemison"}}}
	wiki.Category("Scott Kelly").Ambiguous = true
	addPhoto(wiki, "Some Kelly.jpg", "Scott Kelly")
	wiki.Category("Sally Ride", "Physicists")
	f := newFixture(t, wiki)
	f.mine("Sally Ride", "Q3", "Q4", "Scott Kelly", "Physicists")
	assert.Equal(t, []string{
		"Q3 was skipped: its category is empty",
		"Q4 was skipped: its category on Commons is a namesake's",
		"Scott Kelly was skipped: several people or things have that name; give the person's Q-id",
		"Physicists is no one person's category, so it is read as a list of people",
		`Sally Ride is Q1, "American astronaut"`,
	}, f.notes())
	assert.Equal(t, map[string]string{"Ride.jpg": "Q1"}, f.candidates())

	f.mine("Q1")
	assert.Empty(t, f.notes())
	require.NoError(t, f.rows.EraseSeeds(t.Context(), func(seed string) bool { return seed == "Scott Kelly" }))
	assert.NotContains(t, f.query(`SELECT title, note FROM seeds WHERE collection_id = $1`), "Scott Kelly")
	assert.ErrorAs(t, f.try(catalog.Spec{Seeds: []string{"Q1", "Saly Ride"}}), new(source.PermanentError))
}

func TestASeedStaysWithItsPersonWhenTheCategoryIsRenamed(t *testing.T) {
	const renamed = "Sally Ride (astronaut)"
	for name, atOldTitle := range map[string]func(*wikisim.Wiki){
		"nothing":    func(*wikisim.Wiki) {},
		"a redirect": func(w *wikisim.Wiki) { w.Category("Sally Ride").Redirect = renamed },
		"a namesake": func(w *wikisim.Wiki) {
			w.Person("Q7", "Sally Ride")
			addPhoto(w, "Namesake.jpg", "Sally Ride")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, crew())
			f.mine("Sally Ride")
			f.site.Edit(func(w *wikisim.Wiki) {
				w.Rename("Sally Ride", renamed)
				addPhoto(w, "New.jpg", renamed)
				atOldTitle(w)
			})
			f.site.TakeLog()
			f.mine("Sally Ride")
			assert.Equal(t, map[string]string{"Ride.jpg": "Q1", "New.jpg": "Q1"}, f.candidates())
			assert.Len(t, media(f.site.TakeLog()), 1)
		})
	}
}

func TestAMergedItemIsOnePerson(t *testing.T) {
	for _, seed := range []string{"Sally Ride", "Q1", wikimedia.Everyone} {
		t.Run(seed, func(t *testing.T) {
			f := newFixture(t, crew())
			f.mine(seed)
			f.site.Edit(func(w *wikisim.Wiki) { w.Merge("Q1", "Q100") })
			f.site.TakeLog()
			f.mine(seed)
			assert.Equal(t, "Q100", f.candidates()["Ride.jpg"])
			people := f.query(`SELECT identity, name FROM people WHERE collection_id = $1 AND name = 'Sally Ride'`)
			assert.Equal(t, map[string]string{"Q100": "Sally Ride"}, people)
			assert.Equal(t, map[string]string{"Portrait.jpg": "stored"}, f.portraits())
		})
	}
}

func TestALiftedFilterLeavesTheOthers(t *testing.T) {
	wiki := crew()
	addPhoto(wiki, "A (cropped).jpg", "Sally Ride")
	addPhoto(wiki, "Old (cropped).jpg", "Sally Ride").Metadata["DateTimeOriginal"] = "1983"
	addPhoto(wiki, "Unfree (cropped).jpg", "Sally Ride").Metadata["LicenseShortName"] = "CC BY-NC 2.0"
	f := newFixture(t, wiki)
	for _, step := range []struct {
		keep drop.Keep
		want []string
	}{
		{nil, []string{"cropped", "cropped", "cropped"}},
		{drop.Keep{drop.Cropped}, []string{"stored", "before_1990", "licence"}},
		{drop.Keep{drop.Before1990, drop.Cropped}, []string{"stored", "stored", "licence"}},
	} {
		require.NoError(t, f.try(catalog.Spec{Seeds: []string{"Q1"}, Keep: step.keep}))
		got := f.outcomes()
		assert.Equal(
			t,
			step.want,
			[]string{got["A (cropped).jpg"], got["Old (cropped).jpg"], got["Unfree (cropped).jpg"]},
		)
	}
}

// busiest is the most that requests starting within any window add up to.
func busiest(log []wikisim.Request, window time.Duration, cost func(wikisim.Request) int) (most int) {
	for i, first := range log {
		total := 0
		for _, r := range log[i:] {
			if r.Start.Sub(first.Start) < window {
				total += cost(r)
			}
		}
		most = max(most, total)
	}
	return most
}

func mostAtOnce(log []wikisim.Request) (most int) {
	for i, r := range log {
		ended := func(earlier wikisim.Request) bool { return !earlier.End.After(r.Start) }
		most = max(most, len(slices.DeleteFunc(slices.Clone(log[:i]), ended))+1)
	}
	return most
}

// The limits are six times Wikimedia's rate and a small part of its bytes, so that a short test presses against each.
func TestWorkersShareOneBudget(t *testing.T) {
	wiki := crew()
	heavy := addPhoto(wiki, "Heavy.jpg")
	heavy.Content = func() []byte { return append(picture(0), make([]byte, 50_000)...) }
	f := newFixture(t, wiki)
	f.limits = wikimedia.Limits{RequestsPerMinute: 1200, APIConnections: 1, MediaConnections: 2, MediaMegabits: 4}
	f.site.Behave(wikisim.Behaviour{Latency: 10 * time.Millisecond})
	const workers, each = 3, 15
	crawl := func(file *wikisim.File) (api, downloads []wikisim.Request) {
		var group sync.WaitGroup
		for range workers {
			client, err := Options{Retry: f.retry}.Client(f.connect(), f.settings().Site, nil)
			require.NoError(t, err)
			for range each {
				group.Go(func() {
					_, err := client.People(t.Context(), []string{"Q1"})
					assert.NoError(t, err)
				})
				group.Go(func() {
					_, err := client.Download(t.Context(), fmt.Sprintf("/thumb/%d/500/%s", file.ID, file.Name))
					assert.NoError(t, err)
				})
			}
		}
		group.Wait()
		log := f.site.TakeLog()
		return slices.DeleteFunc(slices.Clone(log), wikisim.Request.IsMedia), media(log)
	}

	// A request that was held up on its way may arrive in the next window, so each connection gets one to spare.
	one := func(wikisim.Request) int { return 1 }
	api, downloads := crawl(wiki.File("Ride.jpg"))
	assert.Equal(t, 1, mostAtOnce(api))
	assert.LessOrEqual(t, busiest(api, time.Second, one), 20+1)
	assert.LessOrEqual(t, busiest(downloads, time.Second, one), 20+2)
	_, downloads = crawl(heavy)
	assert.LessOrEqual(t, mostAtOnce(downloads), 2)
	assert.LessOrEqual(t, busiest(downloads, 2*time.Second, one), 20+2, "twenty are 8 Mbit")
}

func TestAPauseOfMediaLeavesTheAPIGoing(t *testing.T) {
	f := newFixture(t, crew())
	f.retry.Attempts = 1
	client, err := Options{Retry: f.retry}.Client(f.rows, f.settings().Site, nil)
	require.NoError(t, err)
	budget := f.connect().Budget(client.Site.BudgetName())
	open := func() (lanes []string) {
		for _, lane := range []paced.Lane{client.Site.APILane(budget), client.Site.MediaLane(budget)} {
			lane.LongestWait = time.Minute
			if leave, err := budget.Enter(t.Context(), lane); err == nil {
				leave()
				lanes = append(lanes, lane.Name)
			}
		}
		return lanes
	}
	tooMany := func(wikisim.Request) wikisim.Fault { return wikisim.TooMany }
	f.site.Behave(wikisim.Behaviour{RetryAfter: time.Hour, Fault: tooMany})

	_, err = client.Download(t.Context(), "/thumb/1/500/Portrait.jpg")
	require.Error(t, err)
	require.Equal(t, []string{"api"}, open())
	left, err := f.rows.PausedFor(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, time.Hour, left, float64(time.Minute))

	_, err = client.People(t.Context(), []string{"Q1"})
	require.Error(t, err)
	assert.Empty(t, open())
}
