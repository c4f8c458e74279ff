package web

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/curate"
	"waldo/internal/curate/review"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// A fixture is a site on real Postgres and S3, with a collection called "album" whose results are made up.
type fixture struct {
	Config
	t      testing.TB
	db     *pgx.Conn
	mine   catalog.Mine
	server *httptest.Server
	files  int

	mutex   sync.Mutex
	work    state.Collection
	outage  error
	holding chan struct{} // while it is open, pictures wait
}

type album struct {
	Path string `json:"album"`
}

func (a album) Origin() string { return a.Path }

func newFixture(t testing.TB, reviewers ...string) *fixture {
	ctx, address := t.Context(), testservers.Database(t)
	rows, err := catalog.Open(ctx, address)
	require.NoError(t, err)
	t.Cleanup(rows.Close)
	f := &fixture{t: t}
	f.db, err = pgx.Connect(ctx, address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.db.PgConn().Conn().Close() })
	collection, err := rows.AddCollection(ctx, "album")
	require.NoError(t, err)
	f.mine, err = rows.AddMine(ctx, collection.ID, album{"/photos"}, catalog.Spec{Until: catalog.Annotated})
	require.NoError(t, err)

	f.Curator = curate.Curator{Catalog: rows, Blobs: testservers.Blobs(t)}
	f.Link = linkFirstWord
	f.Gate, _, err = NewGate(reviewers)
	require.NoError(t, err)
	f.State = func(context.Context, catalog.Collection) (state.Collection, error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		return f.work, f.outage
	}
	f.Probe = func(ctx context.Context) []servers.Probe {
		_, err := f.State(ctx, collection)
		_, postgres := rows.ServerVersion(ctx)
		return []servers.Probe{{Server: "Temporal", Err: err}, {Server: "Postgres", Err: postgres}}
	}
	site := sync.OnceValue(func() http.Handler { return Handler(f.Config) })
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mutex.Lock()
		holding := f.holding
		f.mutex.Unlock()
		if holding != nil && strings.HasPrefix(r.URL.Path, "/images/") {
			<-holding
		}
		site().ServeHTTP(w, r)
	}))
	t.Cleanup(f.server.Close)
	return f
}

// with changes what the fixture's server reads.
func (f *fixture) with(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
}

func (f *fixture) exec(sql string, arguments ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql, arguments...)
	require.NoError(f.t, err)
}

func (f *fixture) store(picture []byte) string {
	key, err := f.Blobs.Put(f.t.Context(), "images", picture)
	require.NoError(f.t, err)
	return key
}

// knowHopper adds Grace Hopper, with a portrait.
func (f *fixture) knowHopper(identity string) (portrait string) {
	const name = "Grace Hopper"
	person := source.Person{
		Known: caption.Known{Identity: identity, Name: name}, Portraits: []source.Image{{Name: name + ".jpg"}},
	}
	require.NoError(f.t, f.Catalog.SavePeople(f.t.Context(), f.mine, []source.Person{person}))
	portrait = f.store(testenv.PersonPicture(-len(name)))
	f.exec(`UPDATE portraits SET image = $2 WHERE identity = $1`, identity, portrait)
	return portrait
}

var starred = regexp.MustCompile(`\*([^*]+)\*`)

// add keeps a photo called N.jpg, whose id is N, and whose caption has *stars* round its names. It has a box for each
// name and one more. A name with a probability is linked to the box of its own number, and the others have no portrait.
func (f *fixture) add(marked string, probabilities ...float64) {
	ctx, text := f.t.Context(), strings.ReplaceAll(marked, "*", "")
	f.files++
	name := fmt.Sprint(f.files, ".jpg")
	item := source.Item{Image: source.Image{Key: name, Name: name}, Described: true, Description: text}
	require.NoError(f.t, f.Catalog.SaveListing(ctx, f.mine, []source.Item{item}, true))

	var people []caption.Person
	var named, why []string
	links := []link.Link{}
	for i, at := range starred.FindAllStringIndex(marked, -1) {
		written, start := marked[at[0]+1:at[1]-1], len([]rune(marked[:at[0]]))-2*i
		span := caption.Span{start, start + len([]rune(written))}
		named, why = append(named, caption.NameIdentity(written)), append(why, string(link.NoPortrait))
		people = append(people, caption.Person{Name: written, Identity: named[i], Mentions: []caption.Span{span}})
		if i < len(probabilities) {
			links, why[i] = append(
				links,
				link.Link{Person: i, Box: i, Distance: 0.4, Probability: probabilities[i]},
			), ""
		}
	}
	var boxes []geom.Box
	for i, count := 0.0, float64(len(people)+1); i < count; i++ {
		boxes = append(boxes, geom.Box{X1: (i + 0.05) / count, Y1: 0.1, X2: (i + 0.95) / count, Y2: 0.95, Score: 1})
	}
	f.exec(`UPDATE files SET stage = 'annotated', text = description, people = $2, named = $3, image = $4, width = 720,
		height = 640, boxes = $5, faces = $6 WHERE key = $1`,
		name, people, named, f.store(testenv.PersonPicture(f.files)), boxes, make([]*geom.Face, len(boxes)))
	f.exec(`UPDATE files SET links = $2, why = $3, link_due = false WHERE key = $1`, name, links, why)
}

// answers gives what each reviewer has said of a file's first person.
func (f *fixture) answers(id int64) map[string]review.Answer {
	file, err := f.Catalog.File(f.t.Context(), f.mine.CollectionID, id, 0)
	require.NoError(f.t, err)
	reviews, err := f.Catalog.Reviews(f.t.Context(), f.mine.CollectionID, nil)
	require.NoError(f.t, err)
	return reviews.Answers(review.Question{Photo: file.Photo()})
}

// A visitor is a browser without scripts, and the page that it is on.
type visitor struct {
	*fixture
	client *http.Client
	status int
	path   string
	header http.Header
	body   string
}

func (f *fixture) stranger() *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(f.t, err)
	return &visitor{fixture: f, client: &http.Client{Jar: jar}}
}

func (f *fixture) owner() *visitor { return f.stranger().get("/?token=" + f.Gate[Owner]) }

// reviewer signs in, and opens Review.
func (f *fixture) reviewer(name string) *visitor {
	if f.Gate.isOwned() {
		return f.owner().post("/c/album/reviewer", url.Values{"name": {name}})
	}
	return f.stranger().get("/c/album/review?token=" + url.QueryEscape(f.Gate[name]))
}

// send gives the next page, and leaves this one as it is, like another tab.
func (v *visitor) send(method, address string, body io.Reader, header ...string) *visitor {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.server.URL+address, body)
	require.NoError(v.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return &visitor{
		v.fixture,
		v.client,
		response.StatusCode,
		response.Request.URL.Path,
		response.Header,
		string(content),
	}
}

func (v *visitor) get(address string) *visitor { return v.send(http.MethodGet, address, nil) }

func (v *visitor) post(address string, form url.Values) *visitor {
	body := strings.NewReader(form.Encode())
	return v.send(http.MethodPost, address, body, "Content-Type", "application/x-www-form-urlencoded")
}

var (
	formPattern   = regexp.MustCompile(`(?s)<form method="post" action="([^"]*)">(.*?)</form>`)
	hiddenPattern = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
)

// press sends the form that has a button for an answer.
func (v *visitor) press(answer string) *visitor {
	v.t.Helper()
	for _, form := range formPattern.FindAllStringSubmatch(v.body, -1) {
		if strings.Contains(form[2], `name="answer" value="`+answer+`"`) {
			values := url.Values{"answer": {answer}}
			for _, field := range hiddenPattern.FindAllStringSubmatch(form[2], -1) {
				values.Set(field[1], html.UnescapeString(field[2]))
			}
			return v.post(html.UnescapeString(form[1]), values)
		}
	}
	require.Fail(v.t, "no button for "+answer, v.body)
	return nil
}

// follow opens the link that has a relation, such as next.
func (v *visitor) follow(relation string) *visitor {
	found := regexp.MustCompile(`rel="` + relation + `" href="([^"]*)"`).FindStringSubmatch(v.body)
	require.NotNil(v.t, found, v.body)
	return v.get(html.UnescapeString(found[1]))
}

// cards gives the names of the files that a page shows.
func (v *visitor) cards() (names []string) {
	require.Equal(v.t, http.StatusOK, v.status, v.body)
	title := regexp.MustCompile(`<a class="quiet" href="[^"]*">(\S+)</a>`)
	for _, card := range title.FindAllStringSubmatch(v.body, -1) {
		names = append(names, card[1])
	}
	return names
}
