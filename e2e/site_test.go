package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// serve starts the site, and gives its address and then each reviewer's.
func (u *user) serve(reviewers ...string) []string {
	arguments := []string{"serve"}
	for _, name := range reviewers {
		arguments = append(arguments, "--reviewer", name)
	}
	p := u.start(arguments...)
	await(u.t, func() bool { return strings.Count(p.stdout.String(), "\n") > len(reviewers) })
	return regexp.MustCompile(`http://\S+`).FindAllString(p.stdout.String(), -1)
}

func fetch(
	tb testing.TB,
	client *http.Client,
	method, address string,
	change func(*http.Request),
) (status int, body string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, address, nil)
	require.NoError(tb, err)
	if change != nil {
		change(request)
	}
	response, err := client.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return response.StatusCode, string(content)
}

func TestTheSiteKeepsStrangersOutAndTextAsText(t *testing.T) {
	u, dir := newUser(t), hopperFolder(t, 1)
	u.up()
	write(
		t,
		dir,
		"metadata.csv",
		"file_name,caption\n0.jpg,Grace Hopper types &lt;script&gt;alert(1)&lt;/script&gt; at a desk\n<i>.jpg,\n",
	)
	u.run("mine", "album", "--folder", dir)
	assert.Contains(t, u.fail(2, "serve", "--listen", "0.0.0.0:0"), "--reviewer")

	open := u.serve()[0]
	for page, want := range map[string]string{
		"": "album", "c/album": "?show=empty_caption", "c/album/gallery?person=grace+hopper": "&lt;script&gt;",
		"c/album/files/1":                    "Linked at a distance",
		"c/album/gallery?show=empty_caption": "&lt;i&gt;.jpg", "c/album/files/2": "Dropped at the captions stage",
		"c/album/statistics":            "waldo build",
		"c/album/gallery?person=nobody": "No file matches", "c/album/review": "your name",
	} {
		status, body := fetch(t, http.DefaultClient, http.MethodGet, open+page, nil)
		assert.Equal(t, http.StatusOK, status, page)
		assert.Contains(t, body, want, page)
		assert.NotContains(t, body, "<script>alert", page)
	}
	status := func(client *http.Client, method, address string, change func(*http.Request)) int {
		code, _ := fetch(t, client, method, address, change)
		return code
	}
	assert.Equal(t, http.StatusNotFound, status(http.DefaultClient, http.MethodGet, open+"c/album/files/9", nil))
	assert.Equal(
		t,
		http.StatusForbidden,
		status(http.DefaultClient, http.MethodGet, open, func(r *http.Request) { r.Host = "example.org" }),
	)
	assert.Equal(
		t,
		http.StatusForbidden,
		status(http.DefaultClient, http.MethodPost, open+"c/album/reviewer", func(r *http.Request) {
			r.Header.Set("Origin", "https://example.org")
		}),
	)

	guarded := u.serve("first")
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	reviewer := &http.Client{Jar: jar}
	assert.Equal(t, http.StatusUnauthorized, status(reviewer, http.MethodGet, guarded[0]+"c/album?token=guess", nil))
	assert.Equal(t, http.StatusOK, status(reviewer, http.MethodGet, guarded[1], nil))
	_, body := fetch(t, reviewer, http.MethodGet, guarded[0]+"c/album/review", nil)
	assert.Contains(t, body, "Reviewing as first")
}

func newBrowser(tb testing.TB) func(...chromedp.Action) {
	tb.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Lacking(tb, "chromium on PATH")
	}
	// chromedp itself turns the sandbox off for root, and background networking for everyone.
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag(
			"disable-component-update",
			true,
		),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, cancel := context.WithTimeout(tb.Context(), 5*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	tb.Cleanup(func() { closeTab(); quit(); cancel() })
	return func(actions ...chromedp.Action) {
		tb.Helper()
		require.NoError(tb, chromedp.Run(ctx, actions...))
	}
}

// screenshot saves the page, if WALDO_SCREENSHOTS names a folder.
func screenshot(tb testing.TB, do func(...chromedp.Action), name string) {
	if dir := os.Getenv("WALDO_SCREENSHOTS"); dir != "" {
		var picture []byte
		do(chromedp.Sleep(time.Second), chromedp.CaptureScreenshot(&picture))
		write(tb, dir, name+".png", string(picture))
	}
}

// browse takes a trained collection through every page, and two reviewers through its first links.
func (u *user) browse(collection string) {
	t := u.t
	u.up()
	base, do := u.serve()[0]+"c/"+collection, newBrowser(t)
	text := func(selector string) (found string) {
		do(chromedp.Text(selector, &found, chromedp.ByQuery))
		return found
	}
	holds := func(script string) (truth bool) {
		do(chromedp.Evaluate(script, &truth))
		return truth
	}
	// follow does something that leaves the page, and waits for the next one, with its styles and scripts.
	follow := func(action chromedp.Action) {
		do(
			chromedp.Evaluate(`document.body.id = "left"`, nil),
			action,
			chromedp.WaitReady(`body:not(#left) main`, chromedp.ByQuery),
		)
		await(t, func() bool { return holds(`document.readyState == "complete"`) })
	}

	do(chromedp.Navigate(base))
	follow(chromedp.Click(`tr.kept a`, chromedp.ByQuery))
	assert.True(
		t,
		holds(`[...document.querySelectorAll("figure")].every(f => [...f.querySelectorAll("rect.named")].every(box =>
		getComputedStyle(box).stroke == getComputedStyle(f.querySelector("b." + box.classList[1])).color))`),
		"boxes have their names' colours",
	)
	name := text(`b.p0`)
	do(chromedp.SendKeys(`[name=person]`, name, chromedp.ByQuery))
	follow(chromedp.Click(`.filters button`, chromedp.ByQuery))
	assert.True(
		t,
		holds(fmt.Sprintf(`[...document.querySelectorAll("figure")].every(f => f.textContent.includes(%q))`, name)),
	)
	follow(chromedp.Click(`figcaption a`, chromedp.ByQuery))
	assert.Contains(t, text(`dl`), "Linked at a distance")

	// Both say yes to three links; the first says no to the fourth, and the second yes.
	var asked [2][]string
	for i, keys := range []string{"yyyn", "yyyy"} {
		do(
			chromedp.Navigate(base+"/review"),
			chromedp.SetValue(`[name=name]`, fmt.Sprint("reviewer ", i), chromedp.ByQuery),
		)
		follow(chromedp.Click(`.filters button`, chromedp.ByQuery))
		for _, key := range keys {
			asked[i] = append(asked[i], text(`h1`))
			follow(chromedp.KeyEvent(string(key)))
		}
	}
	assert.Equal(t, asked[0], asked[1])
	assert.Regexp(t, `(?s)4 twice.*75.0% agreement.*87.5% estimated precision`, text(`.totals`))

	for name, page := range map[string]string{
		"home": "/../..", "overview": "", "gallery": "/gallery", "file": "/files/2", "statistics": "/statistics",
		"model": "/models/" + u.status(collection).Models[0].Name, "review": "/review",
	} {
		for _, width := range []int64{1280, 390} {
			do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(base+page))
			assert.True(
				t,
				holds(`document.querySelector("main") && document.documentElement.scrollWidth <= innerWidth`),
				"%s fits %d pixels",
				name,
				width,
			)
			screenshot(t, do, fmt.Sprint(name, "-", width))
		}
	}

	u.run("build", collection)
	u.run("build", collection, "--verified")
	versions := u.status(collection).Versions
	assert.Equal(
		t,
		versions[0].Manifest.Splits["test"].Links-1,
		versions[1].Manifest.Splits["test"].Links,
		"the rejected link is gone",
	)
	assert.Equal(
		t,
		[]int{3, 0},
		[]int{versions[2].Manifest.Splits["test"].Links, versions[2].Manifest.Splits["val"].Links},
	)
	assert.Equal(t, versions[0].Manifest.Splits["train"].Links, versions[2].Manifest.Splits["train"].Links)
}
