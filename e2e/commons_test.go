package e2e

import (
	"math/rand/v2"
	"path/filepath"
	"slices"

	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"waldo/internal/dataset/drop"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

var pictures = wikisim.Pictures{Person: testenv.PersonPicture, Nobody: testenv.EmptyPicture}

// visit serves a wiki, and points the user's crawls at it.
func (u *user) visit(wiki *wikisim.Wiki, behaviour wikisim.Behaviour) *wikisim.Server {
	site := wikisim.Serve(wiki, behaviour)
	u.t.Cleanup(site.Close)
	u.variables = append(u.variables, "WALDO_COMMONS_URL="+site.CommonsURL(), "WALDO_WIKIDATA_URL="+site.WikidataURL(),
		"WALDO_CONTACT=tests@example.org")
	return site
}

func downloads(log []wikisim.Request) []wikisim.Request {
	return slices.DeleteFunc(slices.Clone(log), func(r wikisim.Request) bool { return !r.IsMedia() })
}

// smallWiki has the shapes that a category tree takes.
func smallWiki() *wikisim.Wiki {
	w := wikisim.NewWiki()
	photo := func(name, description string, categories ...string) *wikisim.File {
		number := len(w.Files)
		f := w.Photo(name, description, func() []byte { return testenv.PersonPicture(number) }, categories...)
		f.Width, f.Height = 720, 640
		return f
	}
	w.Person("Q1", "Grace Hopper", "Portrait.jpg").Aliases = []string{"Amazing Grace"}
	w.Person("Q2", "Eileen Collins", "Unused portrait.jpg")
	photo("Portrait.jpg", "")
	photo("Unused portrait.jpg", "")
	w.Category("Grace Hopper by year", "Grace Hopper", "Grace Hopper in 1991")
	w.Category("Grace Hopper in 1991", "Grace Hopper by year")
	w.Category("Grace Hopper Airport", "Grace Hopper")
	w.Category("Eileen Collins", "Grace Hopper")
	w.Category("Men by name", "People by name")
	photo("Lecture.jpg", "<b>Hopper</b> gives a lecture. Photo by Tom Ray", "Grace Hopper", "Eileen Collins",
		"Grace Hopper in 1991")
	photo("Deep.jpg", "Amazing Grace salutes the fleet.", "Grace Hopper in 1991")
	photo("Runway.jpg", "Grace Hopper lands here.", "Grace Hopper Airport")
	photo("Old.jpg", "Grace Hopper reads.", "Grace Hopper").Metadata["DateTimeOriginal"] = "1961"
	photo("View.jpg", "A view of the launch pad.", "Eileen Collins")
	return w
}

func (u *user) requireSmallWikiMined(collection string) {
	u.t.Helper()
	samples := u.bySource(collection)
	require.Len(u.t, samples, 4)
	assert.Equal(u.t, "[NAME] gives a lecture.", samples["File:Lecture.jpg"].Masked)
	assert.Equal(u.t, []person{{"Grace Hopper", [][2]int{{0, 6}}, new(0)}}, samples["File:Lecture.jpg"].People)
	assert.Equal(u.t, []person{{"Grace Hopper", [][2]int{{0, 13}}, new(0)}}, samples["File:Deep.jpg"].People)
	assert.Equal(u.t, []string{"before_1990", "no_names"},
		[]string{samples["File:Old.jpg"].Dropped, samples["File:View.jpg"].Dropped})
}

func TestFullCrawlsARealMediaWiki(t *testing.T) {
	u, wiki := newUser(t), smallWiki()
	u.visit(wiki, wikisim.Behaviour{})
	u.run("mine", "wiki", "--category", "Grace Hopper", "--category", "Eileen Collins", "--commons-url",
		testenv.MediaWiki(t, wiki))
	u.requireSmallWikiMined("wiki")
}

func TestACrawlAndItsRefreshes(t *testing.T) {
	u, wiki := newUser(t), smallWiki()
	site := u.visit(wiki, wikisim.Behaviour{})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true")
	u.up()
	assert.Contains(t, u.fail(1, "mine", "typo", "--category", "Grace Hoper", "--category", "Eileen Collins"),
		`not on the site: "Grace Hoper"`)
	assert.Regexp(t, `(?s)people +2\n.*downloads`, u.run("mine", "wiki", "--all", "--dry-run"))
	assert.Empty(t, downloads(site.TakeLog()))
	const people = "Crew\r\nName;Born\r\ngrace hopper;1906\r\nQ2;1956\r\n"
	list := filepath.Join(testenv.Folder(t, map[string]string{"people.csv": people}), "people.csv")
	listed := u.start("mine", "listed", "--people", list, "--until", "metadata", "--limit", "1")
	listed.awaitSaying(`"grace hopper" is Q1.`)
	listed.output()
	assert.Contains(t, u.run("status", "listed"), `"grace hopper" is Q1.`)
	assert.Len(t, u.samples("listed"), 1)
	u.run("mine", "listed", "--people", list, "--until", "captions", "--limit", "0")
	assert.Len(t, u.samples("listed"), 4)

	u.run("mine", "wiki", "--all")
	u.requireSmallWikiMined("wiki")
	assert.Len(t, downloads(site.TakeLog()), 3, "two photos and one portrait")
	u.run("build", "wiki")

	site.Edit(func(w *wikisim.Wiki) {
		delete(w.Files, w.File("Deep.jpg").ID)
		lecture := w.File("Lecture.jpg")
		lecture.Upload, lecture.Revision, lecture.Content = 1, 2, func() []byte { return testenv.EmptyPicture(0) }
		depicted := w.Photo("Guest.jpg", "", func() []byte { return testenv.PersonPicture(50) }, "Eileen Collins")
		depicted.Caption, depicted.Depicts = "Hopper visits the launch pad", []string{"Q1", "Q404"}
	})
	u.run("mine", "wiki", "--all")
	assert.Len(t, downloads(site.TakeLog()), 2)
	samples := u.bySource("wiki")
	assert.NotContains(t, samples, "File:Deep.jpg")
	assert.Equal(t, []string{"no_people", "train"},
		[]string{samples["File:Lecture.jpg"].Dropped, samples["File:Lecture.jpg"].Split})
	assert.Equal(t, new(0), samples["File:Guest.jpg"].People[0].Box)
	assert.Equal(t, 1, u.status("wiki").Versions[0].Manifest.Splits["train"].Samples,
		"a deletion reaches old versions, and a re-upload does not")
	u.requireHistoriesLack("Hopper", "Hoper", "Collins", "lecture")
}

func (u *user) temporal() client.Client {
	u.t.Helper()
	temporal, err := client.DialContext(u.t.Context(),
		client.Options{HostPort: u.endpoints()["WALDO_TEMPORAL_ADDRESS"]})
	require.NoError(u.t, err)
	u.t.Cleanup(temporal.Close)
	return temporal
}

// histories gives that of every run.
func (u *user) histories() (all []*history.History) {
	u.t.Helper()
	temporal := u.temporal()
	runs, err := temporal.ListWorkflow(u.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000})
	require.NoError(u.t, err)
	require.NotEmpty(u.t, runs.GetExecutions())
	for _, run := range runs.GetExecutions() {
		whole := &history.History{}
		id := run.GetExecution()
		events := temporal.GetWorkflowHistory(u.t.Context(), id.GetWorkflowId(), id.GetRunId(), false, 0)
		for events.HasNext() {
			event, err := events.Next()
			require.NoError(u.t, err)
			whole.Events = append(whole.Events, event)
		}
		all = append(all, whole)
	}
	return all
}

func (u *user) requireHistoriesLack(words ...string) {
	u.t.Helper()
	for _, whole := range u.histories() {
		for _, word := range words {
			require.NotContains(u.t, whole.String(), word)
		}
	}
}

func TestPauseCancelAndRetry(t *testing.T) {
	u := newUser(t)
	wiki := smallWiki()
	broken := wiki.File("Deep.jpg").ID
	site := u.visit(wiki, wikisim.Behaviour{Latency: 300 * time.Millisecond})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true")
	u.up()
	u.run("mine", "wiki", "--all", "--detach")
	u.run("pause", "wiki")
	await(t, func() bool { return u.status("wiki").Running[0].Paused })
	assert.Contains(t, u.run("cancel", "wiki"), "Stopped")
	assert.Contains(t, u.fail(1, "resume", "wiki"), "not being mined")
	assert.Empty(t, downloads(site.TakeLog()))

	site.Behave(wikisim.Behaviour{RetryAfter: 10 * time.Millisecond, Fault: func(r wikisim.Request) wikisim.Fault {
		return map[bool]wikisim.Fault{true: wikisim.TooMany}[r.File == broken]
	}})
	u.run("mine", "wiki", "--all", "--until", "captions")

	u.run("mine", "wiki", "--category", "Men by name", "--detach")
	u.run("pause", "wiki")
	u.run("resume", "wiki")
	await(t, func() bool { return len(u.status("wiki").Running) == 0 })
	samples := u.bySource("wiki")
	assert.Equal(t, []string{"failed", "kept"},
		[]string{samples["File:Deep.jpg"].State, samples["File:Lecture.jpg"].State})

	site.Behave(wikisim.Behaviour{})
	site.TakeLog()
	u.run("retry", "wiki")
	for _, r := range site.TakeLog() {
		assert.True(t, r.File == broken || !r.IsMedia() && r.Form["generator"] == nil, r.Path)
	}
	u.requireSmallWikiMined("wiki")

}

func TestFullATenthOfAnswersBeingFaultsGivesTheSameSamples(t *testing.T) {
	const files = 500
	u := newUser(t)
	wiki, _ := wikisim.Generate(13, files, 2, pictures)
	site := u.visit(wiki, wikisim.Behaviour{})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true", "WALDO_STALL_TIMEOUT=2s")
	u.run("mine", "clean", "--all")
	funnel, downloaded := u.status("clean").Funnel, len(downloads(site.TakeLog()))
	t.Logf("%d kept of %d; %d downloads", funnel.Kept, files, downloaded)
	assert.Equal(t, []int{files * 8 / 100, files / 100, funnel.Kept},
		[]int{funnel.Kept, funnel.Dropped[drop.NoPeople], funnel.Links})
	assert.LessOrEqual(t, float64(downloaded), 1.5*float64(funnel.Kept))

	// The crawl is short, so it takes a little more than a tenth to meet every fault.
	random, faults := rand.New(rand.NewPCG(3, 3)), 0
	site.Behave(wikisim.Behaviour{RetryAfter: 100 * time.Millisecond, Fault: func(wikisim.Request) wikisim.Fault {
		if random.IntN(7) > 0 {
			return ""
		}
		faults++
		return wikisim.Faults[faults%len(wikisim.Faults)]
	}})
	u.run("mine", "troubled", "--all")
	t.Logf("%d faults in %d requests", faults, len(site.TakeLog()))
	assert.GreaterOrEqual(t, faults, len(wikisim.Faults))
	assert.Equal(t, u.run("samples", "clean", "--json"), u.run("samples", "troubled", "--json"))
}
