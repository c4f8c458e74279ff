package e2e

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/predict"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

// A guest has opened the link that `waldo serve` printed.
type guest struct {
	t      testing.TB
	client *http.Client
	origin string
}

func (u *user) serve() (guest, *process) {
	p := u.start("serve")
	await(u.t, func() bool { return strings.Contains(p.stdout.String(), "\n") })
	return newGuest(u.t, regexp.MustCompile(`http://\S+`).FindString(p.stdout.String())), p
}

func newGuest(t testing.TB, link string) guest {
	parts := regexp.MustCompile(`(http://[^/]+)(.*)`).FindStringSubmatch(link)
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	g := guest{t, &http.Client{Jar: jar}, parts[1]}
	g.get(parts[2], http.StatusOK)
	return g
}

func (g guest) fetch(method, address, kind string, body io.Reader) (status int, content string) {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.origin+address, body)
	require.NoError(g.t, err)
	request.Header.Set("Content-Type", kind)
	response, err := g.client.Do(request)
	require.NoError(g.t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	require.NoError(g.t, err)
	return response.StatusCode, string(read)
}

func (g guest) send(method, address, kind string, body io.Reader, want int) string {
	g.t.Helper()
	status, content := g.fetch(method, address, kind, body)
	require.Equal(g.t, want, status, "%s\n%s", address, content)
	return content
}

func (g guest) get(address string, status int) string {
	g.t.Helper()
	return g.send(http.MethodGet, address, "", nil, status)
}

func (g guest) post(address string, form url.Values) {
	g.t.Helper()
	body := strings.NewReader(form.Encode())
	g.send(http.MethodPost, address, "application/x-www-form-urlencoded", body, http.StatusOK)
}

// answer opens a question as a reviewer, and sends its form.
func (g guest) answer(collection, question, reviewer, answer string) {
	g.t.Helper()
	g.post("/c/"+collection+"/reviewer", url.Values{"name": {reviewer}})
	form := url.Values{"answer": {answer}}
	hidden := regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	for _, field := range hidden.FindAllStringSubmatch(g.get(question, http.StatusOK), -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	g.post(question, form)
}

func TestReviewersCorrectACrawlWhosePersonIsThenForgotten(t *testing.T) {
	u, wiki := newUser(t), smallWiki()
	wiki.Person("Q3", "Sally Ride")
	meeting := func() []byte { return testenv.PersonPicture(50) }
	wiki.Photo("Meeting.jpg", "Grace Hopper meets Sally Ride.", meeting, "Grace Hopper", "Sally Ride")
	u.visit(wiki, wikisim.Behaviour{})
	u.up()
	mine := []string{"mine", "wiki", "--category", "Grace Hopper", "--category", "Sally Ride", "--no-limits"}
	u.run(mine...)
	assert.Contains(t, u.fail(2, "serve", "--listen", "0.0.0.0:0"), "--reviewer")

	site, _ := u.serve()
	guest{t, http.DefaultClient, site.origin}.get("/c/wiki", http.StatusUnauthorized)
	assert.Regexp(t, `(?s)The last mine finished.*before_1990`, site.get("/c/wiki", http.StatusOK))
	found := site.get("/c/wiki/gallery?q=meeting", http.StatusOK)
	id := regexp.MustCompile(`/files/(\d+)`).FindStringSubmatch(found)[1]
	image := regexp.MustCompile(`/images/\w+`).FindString(found)
	assert.Regexp(t, `(?s)Linked at a distance.*people/Q3.*CC.*curid=`, site.get("/c/wiki/files/"+id, http.StatusOK))
	assert.Contains(t, site.get("/c/wiki/people/Q1", http.StatusOK), "Portrait.jpg")
	site.get(image, http.StatusOK)

	// The reviewers give the only box to the second name.
	for _, reviewer := range []string{"first", "second"} {
		site.answer("wiki", "/c/wiki/review/"+id+"/1", reviewer, "0")
	}
	u.run(append(mine, "--threshold", "0.3")...)
	people := u.bySource("wiki")["File:Meeting.jpg"].People
	assert.Equal(t, []*int{nil, new(0)}, []*int{people[0].Box, people[1].Box})
	assert.Contains(t, u.run("samples", "wiki", "--json"), "rejected_by_reviewer")
	exported := func() string {
		out := t.TempDir()
		u.run("build", "wiki")
		u.run("export", "wiki", "--format", "coco", "--out", out)
		return string(testenv.Read(t, filepath.Join(out, "annotations", "train.json")))
	}
	assert.Contains(t, exported(), `"box":0,"absent":false,"by_reviewers":true`)
	assert.Contains(t, site.get("/c/wiki/statistics", http.StatusOK), "wiki@v1")

	kind, form := testenv.Upload(t, map[string]string{"caption": "Tony Blair waves."}, meeting())
	var linked predict.Result
	answer := site.send(http.MethodPost, "/api/link", kind, form, http.StatusOK)
	require.NoError(t, json.Unmarshal([]byte(answer), &linked))
	assert.Equal(t, new(0), linked.People[0].Box)

	u.run("forget", "--person", "Q3", "--yes")
	for _, page := range []string{"/c/wiki/files/" + id, "/c/wiki/people/Q3", image} {
		site.get(page, http.StatusNotFound)
	}
	for _, page := range []string{"gallery?show=all", "answers", "review"} {
		assert.NotContains(t, site.get("/c/wiki/"+page, http.StatusOK), "Sally")
	}
	assert.NotContains(t, exported(), `"by_reviewers":true`)
}
