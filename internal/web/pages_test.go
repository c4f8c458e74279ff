package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/servers/state"
	"waldo/trainer"
)

func TestAFileSaysWhyEachNameIsUnlinked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.add("*Grace Hopper* meets *Eileen Collins* at <script>alert(1)</script>.", 0.93)
	page := f.owner().get("/c/album/files/1")
	assert.Regexp(t, `(?s)Linked at a distance.*93.0%.*Not linked: there is no portrait`, page.body)
	assert.NotContains(t, page.body, "<script>alert")

	f.exec(`UPDATE files SET links = '[]', why = '{}'`)
	assert.Equal(t, 2, strings.Count(page.get(page.path).body, "Not linked yet."))
}

func TestARejectedLinkAndADeletedFileAreMarked(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	v := f.reviewer("first").press("no")
	f.exec(`UPDATE files SET dropped = 'deleted' WHERE id = 2`)
	for page, want := range map[string]string{
		"files/1": "a reviewer rejected", "gallery?q=hopper": "a link was rejected",
		"files/2": "the file was dropped", "gallery?show=deleted": "dropped: deleted</span>",
	} {
		body := v.get("/c/album/" + page).body
		assert.Contains(t, body, want, page)
		assert.NotContains(t, body, "named p0", page)
	}
}

const crowd = "*Ann Aho*, *Bea Bo*, *Cy Cho*, *Di Do*, *Ed Eko*, *Flo Fo*, *Gus Go* and *Hal Ho* stand in a row."

func TestLinkedPeopleAreNumbered(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.add(crowd, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9)
	body := f.owner().get("/c/album/files/1").body
	assert.Contains(t, body, `data-number="7">Gus Go`)
	assert.Regexp(t, `<text class="named p0" x="483"[^>]*>7</text>`, body)
}

func TestTheOverviewSaysHowTheMineStands(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	v := f.owner()
	for now, want := range map[state.State]string{
		state.Running: "The mine is running", state.Paused: "paused", state.Cancelled: "was cancelled",
		state.Failed: "failed: the disk is full", state.Done: "The last mine finished",
	} {
		mine := state.Workflow{State: now, Stage: state.Mining, Error: "the disk is full"}
		f.with(func() { f.work.Workflows = []state.Workflow{mine} })
		assert.Contains(t, v.get("/c/album").body, want)
	}
	f.with(func() { f.outage = errors.New("connection refused") })
	assert.Contains(t, v.get("/c/album").body, "The servers are down: Temporal cannot")
	f.Catalog.Close()
	down := v.get("/c/album")
	assert.Equal(t, http.StatusServiceUnavailable, down.status)
	assert.Contains(t, down.body, "Temporal and Postgres cannot")
}

// train records a run that has been trained and not scored.
func (f *fixture) train(name string, curve ...trainer.Point) (id int64) {
	ctx := f.t.Context()
	version, err := f.Build(ctx, f.mine.CollectionID, dataset.Selection{})
	require.NoError(f.t, err)
	run, err := f.Catalog.AddRun(ctx, version, name, trainer.Request{})
	require.NoError(f.t, err)
	require.NoError(f.t, f.Catalog.SaveRecord(ctx, run.ID, trainer.Record{Step: 10, Curve: curve}))
	return run.ID
}

func TestAModelThatIsBeingScoredSaysSo(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	id := f.train("short", trainer.Point{Step: 10, Loss: 0.5})
	f.with(func() {
		f.work.Workflows = []state.Workflow{{Model: "short", State: state.Running, Stage: state.Scoring}}
	})
	v := f.owner()
	for _, page := range []string{"/c/album", "/c/album/models/short"} {
		assert.Contains(t, v.get(page).body, "scoring", page)
		assert.NotContains(t, v.get(page).body, "no score", page)
	}
	assert.Contains(t, v.get("/c/album/models/short").body, "measured once: <b>0.50 at step 10")

	scores := map[string]trainer.Score{"model": {Accuracy: 0.8}, "builtin": {Accuracy: 0.7}}
	reports := map[string]trainer.Report{dataset.Test: {Links: 10, Methods: scores}}
	require.NoError(t, f.Catalog.SaveReports(t.Context(), id, reports))
	assert.Regexp(t, `(?s)short.*finished.*80.0%.*70.0%`, v.get("/c/album").body)
}

func TestChartsKeepTheirScale(t *testing.T) {
	assert.Equal(t, []bar{{"-10 to -1", 2, 2}, {"0 to 9", 0, 2}, {"10 to 19", 0, 2}, {"20+", 1, 2}},
		histogram("", map[int]int{-10: 2, 20: 1}, 10, 20).Bars)
	charts := curves(
		&trainer.Record{Step: 2, Curve: []trainer.Point{{Step: 1, Loss: 2}, {Step: 2, Accuracy: new(0.5)}}},
	)
	assert.Equal(t, []dot{{200, 0, "2.00 at step 1"}, {400, 160, "0.00 at step 2"}}, charts[0].Dots)
	assert.Equal(t, []dot{{400, 80, "50% at step 2"}}, charts[1].Dots)
}

func TestAnErrorIsAPageOfTheSite(t *testing.T) {
	t.Parallel()
	v := threeLinks(t).owner()
	for page, want := range map[string]int{
		"/nothing": 404, "/static/nothing": 404, "/c/nothing": 404, "/c/album/nothing": 404, "/c/album/files/9": 404,
		"/c/album/files/x": 404, "/c/%ff": 404, "/c/album/models/%ff": 404, "/c/album/people/%00": 404,
		"/images/1": 404, "/c/album/review/1/7": 404, "/c/album/people/nobody": 404,
		"/c/album/gallery?q=%ff": 400, "/c/album/gallery?person=%00": 400,
		"/c/album/gallery?q=" + strings.Repeat("a+", 500): 400,
	} {
		shown := v.get(page)
		assert.Equal(t, want, shown.status, page)
		assert.Contains(t, shown.body, "<nav>", page)
	}
	assert.Contains(t, v.get("/c/album/nothing").body, `href="/c/album/gallery"`)
	assert.Equal(t, 400, v.post("/c/album/reviewer", url.Values{"name": {"\xff"}}).status)
}

func TestSearchAndFilters(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.add("*Grace Hopper* gives 100% to a lecture.", 0.99)
	f.add("*José Hernández* waves at *Grace Hopper*.", 0.75)
	f.add("*Łukasz Nowak* (Лукаш) smiles.")
	f.add("*Mae Jemison* floats.", 0.92)
	f.exec(`UPDATE files SET name = 'STS_47.jpg' WHERE id = 4`)
	f.reviewer("first").press("yes").press("no").press("yes")
	v := f.reviewer("second").press("yes").press("yes")
	for query, want := range map[string]string{
		"": "1.jpg 2.jpg 3.jpg STS_47.jpg", "q=HOPPER": "1.jpg 2.jpg", "q=hernandez+grace": "2.jpg", "q=%25": "1.jpg",
		"q=lukasz": "3.jpg", "q=" + url.QueryEscape("ЛУКАШ"): "3.jpg",
		"q=sts+47": "STS_47.jpg", "q=sts_47.JPG": "STS_47.jpg", "q='--": "", "q=%5C": "",
		"person=grace+hopper": "1.jpg 2.jpg",
		"show=unlinked":       "3.jpg", "why=no_portrait": "2.jpg 3.jpg", "why=rejected_by_reviewer": "2.jpg",
		"probability=-0.8": "2.jpg", "probability=0.9": "1.jpg STS_47.jpg", "q=hopper&probability=0.9": "1.jpg",
		"verdict=confirmed": "1.jpg", "verdict=disputed": "2.jpg", "verdict=answered+once": "STS_47.jpg",
		"verdict=unreviewed": "3.jpg", "verdict=nonsense": "", "probability=NaN&show=failed": "",
	} {
		assert.Equal(t, want, strings.Join(v.get("/c/album/gallery?"+query).cards(), " "), query)
	}
}

func TestResultsAreCountedAndPagedBothWays(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i := range 2*galleryPage + 3 {
		f.add(fmt.Sprint("*Grace Hopper* gives lecture ", i))
	}
	first := f.owner().get("/c/album/gallery?q=lecture")
	assert.NotContains(t, first.body, "Previous")
	last := first.follow("next").follow("next")
	assert.Contains(t, last.body, "49 to 51 of 51 files")
	assert.NotContains(t, last.body, `rel="next"`)
	assert.Contains(t, last.follow("prev").body, "25 to 48 of 51 files")
	assert.Equal(t, first.body, last.follow("prev").follow("prev").body)
}

func TestAPersonsPage(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	f.add("*Sally Ride* meets *Grace Hopper*.", 0.9)
	identity := caption.NameIdentity("Grace Hopper")
	portrait, address := f.knowHopper(identity), "/c/album/people/"+url.PathEscape(identity)
	v := f.owner()
	assert.Contains(t, v.get("/c/album/gallery?q=hop").body, address)
	assert.Regexp(t, `(?s)<b>2</b> kept photos.*<b>1</b> face links.*<b>no</b> split.*`+portrait, v.get(address).body)
	_, err := f.Build(t.Context(), f.mine.CollectionID, dataset.Selection{})
	require.NoError(t, err)
	assert.Contains(t, v.get(address).body, "<b>train</b> split")
	assert.Contains(t, v.get("/c/album/people/name:sally%20ride").body, "<h1>Sally Ride</h1>")
}
