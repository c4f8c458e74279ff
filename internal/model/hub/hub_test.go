package hub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

var tiny = Model{
	"owner/tiny",
	"0123456789",
	map[string]string{Weights: fmt.Sprintf("%x", sha256.Sum256([]byte("weights")))},
}

// serve points the hub at a server that gives each answer once, in order, and gives the cache's folder.
func serve(t *testing.T, answers ...http.HandlerFunc) string {
	t.Helper()
	queue := make(chan http.HandlerFunc, len(answers))
	for _, answer := range answers {
		queue <- answer
	}
	close(queue)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer := <-queue; assert.NotNil(t, answer, "one request too many") {
			answer(w, r)
		}
	}))
	cache := t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")
	stallTimeout, retryPause = time.Second, 0
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, queue, "some answers were never asked for")
	})
	return cache
}

// whole serves a content, and honours ranges.
func whole(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// cutShort promises seven bytes, and sends fewer.
func cutShort(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "7")
		fmt.Fprint(w, start)
	}
}

func expectHeader(t *testing.T, name, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, value, r.Header.Get(name))
		next(w, r)
	}
}

func requireWeights(t *testing.T, model Model) string {
	t.Helper()
	path, err := Hub{}.Path(t.Context(), model, Weights)
	require.NoError(t, err)
	require.Equal(t, "weights", string(testenv.Read(t, path)))
	return path
}

func TestOnlyWholeFilesReachTheCache(t *testing.T) {
	cache := serve(t, whole("weigh"), func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/owner/tiny/resolve/0123456789/model.safetensors", r.URL.Path)
		fmt.Fprint(w, "weights")
	})
	_, err := Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorContains(t, err, "its SHA-256 is")
	want := filepath.Join(cache, "models--owner--tiny/snapshots/0123456789/model.safetensors")
	for range 2 {
		assert.Equal(t, want, requireWeights(t, tiny))
	}
}

func TestAStalledDownloadGoesOnFromWhereItWas(t *testing.T) {
	stall := func(w http.ResponseWriter, r *http.Request) {
		cutShort("wei")(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	serve(t, stall, expectHeader(t, "Range", "bytes=3-", whole("weights")))
	requireWeights(t, tiny)
}

func TestTheNextCallResumesAFailedDownload(t *testing.T) {
	page := whole("<html>Log in to the network</html>")
	serve(t, cutShort("weig"), status(503), status(429), page, expectHeader(t, "Range", "bytes=4-", whole("weights")))
	_, err := Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorContains(t, err, "web page")
	require.NotErrorIs(t, err, ErrUnavailable)
	require.NotErrorIs(t, err, ErrOffline)
	requireWeights(t, tiny)
}

func TestABadFirstPartIsThrownAway(t *testing.T) {
	serve(t, cutShort("xxx"), whole("weights"), expectHeader(t, "Range", "", whole("weights")))
	requireWeights(t, tiny)
}

func TestAFileWithoutAChecksumStartsAgain(t *testing.T) {
	serve(t, cutShort("xxx"), expectHeader(t, "Range", "", whole("weights")))
	unpinned := Model{"owner/tiny", "main", map[string]string{Weights: ""}}
	requireWeights(t, unpinned)
	assert.Equal(t, "owner/tiny@main", unpinned.Version())
}

func TestTheTokenIsSent(t *testing.T) {
	serve(t, status(401), expectHeader(t, "Authorization", "Bearer secret", whole("weights")))
	_, err := Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorIs(t, err, ErrUnavailable)
	require.ErrorContains(t, err, "HF_TOKEN")
	t.Setenv("HF_TOKEN", "secret")
	requireWeights(t, tiny)
}

func TestBeingOfflineIsToldApart(t *testing.T) {
	serve(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	_, err := Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorIs(t, err, ErrOffline)

	t.Setenv("HF_HUB_OFFLINE", "")
	stopped := httptest.NewServer(nil)
	stopped.Close()
	t.Setenv("HF_ENDPOINT", stopped.URL)
	_, err = Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorIs(t, err, ErrOffline)
}

func TestAFolderIsCheckedToo(t *testing.T) {
	for content, want := range map[string]error{"weights": nil, "others": ErrUnavailable} {
		folder := testenv.Folder(t, map[string]string{"owner/tiny/" + Weights: content})
		_, err := Hub{folder}.Path(t.Context(), tiny, Weights)
		require.ErrorIs(t, err, want)
	}
}
