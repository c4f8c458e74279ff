// Package browser drives Chromium for tests. It can reach nothing but 127.0.0.1.
package browser

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// A Tab fails its test when anything fails.
type Tab struct {
	t   testing.TB
	run func(...chromedp.Action) error
	// Another opens a tab that shares this one's cookies.
	Another func() Tab
}

// Open starts a browser for the rest of a test.
func Open(t testing.TB) Tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Lacking(t, "chromium on PATH")
	}
	// chromedp itself turns the sandbox off for root, and background networking for everyone.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute), chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	return newTab(ctx, t)
}

func newTab(ctx context.Context, t testing.TB) Tab {
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return Tab{
		t:       t,
		run:     func(actions ...chromedp.Action) error { return chromedp.Run(ctx, actions...) },
		Another: func() Tab { return newTab(ctx, t) },
	}
}

// Do performs actions in order.
func (b Tab) Do(actions ...chromedp.Action) {
	b.t.Helper()
	require.NoError(b.t, b.run(actions...))
}

// Text is that of the first element that a selector matches.
func (b Tab) Text(selector string) (text string) {
	b.t.Helper()
	b.Do(chromedp.Text(selector, &text, chromedp.ByQuery))
	return text
}

// Holds evaluates a condition in the page.
func (b Tab) Holds(script string) (truth bool) {
	b.t.Helper()
	b.Do(chromedp.Evaluate("Boolean("+script+")", &truth))
	return truth
}

// Await waits for a condition to hold, in this page or one that replaces it.
func (b Tab) Await(script string) {
	b.t.Helper()
	require.Eventually(b.t, func() (truth bool) {
		return b.run(chromedp.Evaluate("Boolean("+script+")", &truth)) == nil && truth
	}, time.Minute, 10*time.Millisecond, script)
}

// Follow does something that leaves the page, and waits for the next one, with its styles, scripts and pictures.
func (b Tab) Follow(action chromedp.Action) {
	b.t.Helper()
	b.Do(chromedp.Evaluate(`document.body.firstElementChild.id = "left"`, nil), action)
	b.Await(`document.querySelector("header:not(#left)") && document.readyState == "complete"`)
}

// Back presses the browser's Back.
func (b Tab) Back() {
	b.t.Helper()
	b.Follow(chromedp.Evaluate(`history.back()`, nil))
}

// Screenshot saves the whole page, if WALDO_SCREENSHOTS names a folder.
func (b Tab) Screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("WALDO_SCREENSHOTS"); dir != "" {
		var picture []byte
		b.Do(chromedp.Sleep(500*time.Millisecond), chromedp.FullScreenshot(&picture, 100))
		require.NoError(b.t, os.MkdirAll(dir, 0o777))
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o666))
	}
}
