package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/servers/state"
	"waldo/internal/testenv"
	"waldo/internal/testenv/browser"
	"waldo/trainer"
)

const answersOpen = `document.querySelector("[data-answers]:enabled")`

// browse opens Review in Chromium, as the reviewer "first".
func (f *fixture) browse() browser.Tab {
	tab := browser.Open(f.t)
	tab.Do(chromedp.Navigate(f.server.URL + "/c/album/review?token=" + f.Gate[Owner]))
	rename(tab, "first")
	return tab
}

func rename(tab browser.Tab, name string) {
	tab.Follow(chromedp.SendKeys(`[name=name]`, name+kb.Enter, chromedp.ByQuery))
}

func press(tab browser.Tab, key string) {
	tab.Await(answersOpen)
	tab.Follow(chromedp.KeyEvent(key))
}

func TestFullBackAndUndoChangeTheAnswerBefore(t *testing.T) {
	f := threeLinks(t)
	tab := f.browse()
	press(tab, "y")
	tab.Back()
	assert.Contains(t, tab.Text("main"), "You answered: yes")
	press(tab, "n")
	assert.Equal(t, answers{"first": review.Wrong}, f.answers(1))
	assert.Empty(t, f.answers(2))

	press(tab, "2")
	assert.Equal(t, answers{"first": 1}, f.answers(2))
	press(tab, "u")
	assert.Equal(t, "Is this Eileen Collins?", tab.Text("h1"))
	press(tab, "s")
	assert.Empty(t, f.answers(2))

	other := tab.Another()
	other.Do(chromedp.Navigate(f.server.URL + "/c/album/answers"))
	rename(other, "second")
	tab.Do(page.BringToFront())
	press(tab, "p")
	assert.Equal(t, answers{"first": review.NotPictured}, f.answers(3))
}

func TestFullAKeyAnswersOnlyForALinkOnScreen(t *testing.T) {
	f := threeLinks(t)
	tab := f.browse()
	tab.Await(answersOpen)
	pictures := make(chan struct{})
	f.with(func() { f.holding = pictures })
	// The second key comes before the page has gone, and the third while the next picture is loading.
	tab.Do(chromedp.Evaluate(`for (const key of "yn") document.body.dispatchEvent(
		new KeyboardEvent("keydown", {key, bubbles: true}))`, nil))
	tab.Await(`document.querySelector("h1")?.textContent.includes("Collins") && document.querySelector("footer")`)
	tab.Do(chromedp.Sleep(500*time.Millisecond), chromedp.KeyEvent("y"))
	// The fourth comes as the picture appears.
	tab.Do(chromedp.Evaluate(`addEventListener("load", () => document.querySelector(".yes").click())`, nil))
	close(pictures)
	tab.Await(answersOpen)
	assert.Equal(t, answers{"first": 0}, f.answers(1))
	assert.Empty(t, f.answers(2))
}

func TestFullWhatIsRemovedIsNotShownFromTheCache(t *testing.T) {
	f := threeLinks(t)
	file, err := f.Catalog.File(t.Context(), f.mine.CollectionID, 1, 0)
	require.NoError(t, err)
	tab := f.browse()
	pages := []string{"/c/album/files/1", "/" + file.Image, "/c/album/people/name:grace%20hopper"}
	for _, address := range append(pages, "/") {
		tab.Follow(chromedp.Evaluate(fmt.Sprintf("location = %q", address), nil))
		assert.NotContains(t, tab.Text("main"), "no such page")
	}
	require.NoError(t, f.Remove(t.Context(), f.mine.CollectionID, []int64{1}))
	require.NoError(t, f.Sweep(t.Context()))
	for _, address := range pages {
		tab.Back()
		assert.Contains(t, tab.Text("main"), "no such page", address)
	}
}

func TestFullReviewersSignInBehindATLSProxy(t *testing.T) {
	const token = "Zm9v+YmFy/YmF6+cXV4=="
	f := threeLinks(t, "first="+token)
	site, err := url.Parse(f.server.URL)
	require.NoError(t, err)
	// As nginx does by default, this proxy sends the site's own address as the host.
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(site)
		r.SetXForwarded()
	}})
	defer proxy.Close()
	tab := browser.Open(t)
	tab.Do(chromedp.Navigate(proxy.URL + "/c/album/review?token=" + token))
	press(tab, "y")
	assert.Equal(t, answers{"first": 0}, f.answers(1))
	assert.True(t, tab.Holds(`location.protocol == "https:" && !location.href.includes("token")`))

	stranger := f.stranger()
	stranger.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	signedIn := stranger.send(http.MethodGet, "/?token="+token, nil, "X-Forwarded-Proto", "https")
	assert.Contains(t, signedIn.header.Get("Set-Cookie"), "Secure")
}

func TestFullTheOverviewNoticesThatTheSiteIsDown(t *testing.T) {
	f := threeLinks(t)
	tab := f.browse()
	tab.Do(chromedp.Navigate(f.server.URL + "/c/album"))
	f.server.Close()
	tab.Await(`!document.querySelector("[data-unreachable]").hidden`)
}

// unreachable lists the controls that Tab does not reach, other than a card's picture, which repeats its link.
const unreachable = `[...document.querySelectorAll("a[href], button, select, textarea, input:not([type=hidden])")]
	.some(e => e.tabIndex < 0 && !e.querySelector(".photo"))`

func TestFullEveryPageFitsAPhoneAndAKeyboard(t *testing.T) {
	f := threeLinks(t)
	f.knowHopper("name:grace hopper")
	f.add(crowd, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9)
	f.add("*Mae Jemison* meets *Grace Hopper*.")
	id := f.train("short", trainer.Point{Step: 2, Loss: 2}, trainer.Point{Step: 10, Loss: 1, Accuracy: new(0.7)})
	scores := map[string]trainer.Score{"model": {Accuracy: 0.8}, "builtin": {Accuracy: 0.7}}
	reports := map[string]trainer.Report{dataset.Test: {Links: 10, Methods: scores}}
	require.NoError(t, f.Catalog.SaveReports(t.Context(), id, reports))
	f.with(func() { f.work.Workflows = []state.Workflow{{State: state.Cancelled, Stage: state.Mining}} })
	f.reviewer("second").press("yes").press("no")
	tab := f.browse()
	press(tab, "y")
	press(tab, "y")

	for name, address := range map[string]string{
		"home": "/../..", "overview": "", "gallery": "/gallery", "file": "/files/4", "statistics": "/statistics",
		"model": "/models/short", "question": "/review/1/0?file=2", "unlinked": "/review/5/0", "answers": "/answers",
		"disagreements": "/answers?list=disagreements", "person": "/people/name:grace%20hopper", "error": "/nothing",
		"link": "/../../link",
	} {
		for _, width := range []int64{1280, 390} {
			tab.Do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(f.server.URL+"/c/album"+address))
			assert.True(t, tab.Holds(`document.documentElement.scrollWidth <= innerWidth`), "%s at %d", name, width)
			assert.False(t, tab.Holds(unreachable), name)
			tab.Screenshot(fmt.Sprint(name, "-", width))
		}
	}

	photos := testenv.Folder(t, map[string]string{"1.jpg": string(testenv.PersonPicture(1))})
	tab.Do(chromedp.Navigate(f.server.URL+"/link"), chromedp.SendKeys("textarea", "Ann waves.", chromedp.ByQuery),
		chromedp.SetUploadFiles("[type=file]", []string{photos + "/1.jpg"}, chromedp.ByQuery))
	tab.Follow(chromedp.SendKeys("main button", kb.Enter, chromedp.ByQuery))
	assert.Contains(t, tab.Text("dd"), "In box 1")
	tab.Screenshot("linked")

	tab.Do(chromedp.Navigate(f.server.URL+"/c/album/gallery"), chromedp.KeyEvent("/"))
	tab.Follow(chromedp.KeyEvent("crowd" + kb.Enter))
	assert.Equal(t, "No file matches.", tab.Text("#count"))
	tab.Do(chromedp.Navigate(f.server.URL + "/c/album/files/4"))
	assert.True(t, tab.Holds(`[...document.querySelectorAll("rect.named")].every(box =>
		getComputedStyle(box).stroke == getComputedStyle(document.querySelector("b." + box.classList[1])).color)`),
		"boxes have their names' colours")
}
