package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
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
	list := filepath.Join(testenv.Folder(t, map[string]string{"people.csv": "Crew\r\nName;Born\r\ngrace hopper;1906\r\nQ2;1956\r\n"}),
		"people.csv")
	u.run("mine", "listed", "--people", list, "--until", "metadata", "--limit", "1")
	assert.Len(t, u.samples("listed"), 1)
	u.run("mine", "listed", "--people", list, "--until", "captions")
	assert.Len(t, u.samples("listed"), 4)

	u.run("mine", "wiki", "--all")
	u.requireSmallWikiMined("wiki")
	assert.Len(t, downloads(site.TakeLog()), 3, "two photos and one portrait")
	u.run("build", "wiki")
	u.run("mine", "wiki", "--all")
	for _, r := range site.TakeLog() {
		assert.False(t, r.IsMedia() || r.Form["pageids"] != nil, "an unchanged site is only listed")
	}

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

func TestPauseCancelRetryAndSchedule(t *testing.T) {
	u := newUser(t)
	wiki := smallWiki()
	broken, renamed := wiki.File("Deep.jpg").ID, wiki.File("Lecture.jpg")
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
	site.Edit(func(*wikisim.Wiki) { renamed.Name = "Renamed.jpg" })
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

	u.run("mine", "weekly", "--all", "--every", "168h")
	await(t, func() bool { return u.status("weekly").Funnel.Links == 2 })
	schedule := u.temporal().ScheduleClient().GetHandle(t.Context(), "refresh/weekly")
	described, err := schedule.Describe(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(168*time.Hour), described.Info.NextActionTimes[0], 10*time.Minute)
	u.run("cancel", "weekly")
	_, err = schedule.Describe(t.Context())
	assert.Error(t, err)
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
		open := slices.DeleteFunc(slices.Clone(log[:i]),
			func(earlier wikisim.Request) bool { return !earlier.End.After(r.Start) })
		most = max(most, len(open)+1)
	}
	return most
}

// This crawl runs under the default limits, which are Wikimedia's, and is large enough to press against each.
func TestFullThreeWorkersShareOneBudget(t *testing.T) {
	const retryAfter = 2 * time.Second
	u := newUser(t)
	heavy := func(number int) []byte { return append(testenv.PersonPicture(number), make([]byte, 500_000)...) }
	wiki, _ := wikisim.Generate(200, 1000, 1, wikisim.Pictures{Person: heavy, Nobody: heavy})
	count := 0
	faults := map[int]wikisim.Fault{
		5: wikisim.Lag, 240: wikisim.TooMany, 280: wikisim.Unavailable, 330: wikisim.TooMany,
	}
	fault := func(wikisim.Request) wikisim.Fault {
		count++
		return faults[count]
	}
	site := u.visit(wiki, wikisim.Behaviour{Latency: 40 * time.Millisecond, RetryAfter: retryAfter, Fault: fault})
	u.up("--queues", "")
	for range 3 {
		u.start("worker", "--queues", "crawl,annotate").awaitSaying("Serving")
	}
	// Two collections at once keep all three busy.
	other := u.start("mine", "other", "--category", generatedCategory(wiki), "--until", "download")
	u.run("mine", "wiki", "--all", "--until", "download")
	other.output()

	log := site.TakeLog()
	media, api := downloads(log), slices.DeleteFunc(slices.Clone(log), wikisim.Request.IsMedia)
	one, bits := func(wikisim.Request) int { return 1 }, func(r wikisim.Request) int { return 8 * r.Bytes }
	t.Logf("%d API requests, at most %d a minute and %d at once; %d downloads, at most %d at once and %.1f Mbit/s",
		len(api), busiest(api, time.Minute, one), mostAtOnce(api), len(media), mostAtOnce(media),
		float64(busiest(media, 10*time.Second, bits))/1e7)
	assert.LessOrEqual(t, busiest(api, time.Minute, one), 200)
	assert.Less(t, busiest(api, time.Second, one), 5)
	assert.Equal(t, 1, mostAtOnce(api))
	assert.LessOrEqual(t, mostAtOnce(media), 2)
	assert.LessOrEqual(t, busiest(media, 10*time.Second, bits), 250_000_000)
	pauses := 0
	for _, refused := range log {
		if !refused.Fault.Pauses() {
			continue
		}
		pauses++
		for _, r := range log {
			// A request on another connection may leave while the refusal is still on its way.
			since := r.Start.Sub(refused.End)
			assert.False(t, since > 100*time.Millisecond && since < retryAfter, "%s started %s into a pause", r.Path,
				since)
		}
	}
	assert.Equal(t, 4, pauses)
}

func generatedCategory(wiki *wikisim.Wiki) string {
	return wiki.Categories["People by name"].Subcats[0]
}

func TestFullOnlyWhatIsNeededIsFetchedAndFaultsChangeNothing(t *testing.T) {
	const files = 1500
	u := newUser(t)
	wiki, outcomes := wikisim.Generate(40, files, 2, pictures)
	site := u.visit(wiki, wikisim.Behaviour{})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true", "WALDO_STALL_TIMEOUT=2s")
	u.run("mine", "clean", "--all")

	log, funnel := site.TakeLog(), u.status("clean").Funnel
	describing := 0
	for _, r := range log {
		asked := fmt.Sprint(r.Form)
		aboutFiles := strings.Contains(asked, "imageinfo") || strings.Contains(asked, "ids:[M")
		if outcome, crawled := outcomes[r.File]; r.IsMedia() {
			assert.True(t, !crawled || outcome == wikisim.Kept || outcome == wikisim.Nobody,
				"a file that is %q was downloaded", outcome)
			assert.True(t, strings.HasPrefix(r.Path, "/thumb/"), r.Path)
		} else if r.Form["generator"] == nil && aboutFiles {
			describing++
		}
	}
	t.Logf("%d kept of %d; %d downloads; %d requests, %d of them describing files", funnel.Kept, files,
		len(downloads(log)), len(log)-len(downloads(log)), describing)
	assert.Equal(t, []int{files * 8 / 100, files / 100, funnel.Kept},
		[]int{funnel.Kept, funnel.Dropped[drop.NoPeople], funnel.Links})
	assert.LessOrEqual(t, float64(len(downloads(log))), 1.5*float64(funnel.Kept))
	assert.LessOrEqual(t, describing, 45*files/1000)
	u.run("mine", "clean", "--all")
	assert.Empty(t, downloads(site.TakeLog()))

	random, faults := rand.New(rand.NewPCG(3, 3)), 0
	site.Behave(wikisim.Behaviour{RetryAfter: 100 * time.Millisecond, Fault: func(wikisim.Request) wikisim.Fault {
		if random.IntN(10) > 0 {
			return ""
		}
		faults++
		return wikisim.Faults[faults%len(wikisim.Faults)]
	}})
	u.run("mine", "troubled", "--all")
	t.Logf("%d faults in %d requests", faults, len(site.TakeLog()))
	assert.Equal(t, u.run("samples", "clean", "--json"), u.run("samples", "troubled", "--json"))
}
