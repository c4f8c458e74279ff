package wikisim

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The wikimedia package holds the simulator's answers to a real MediaWiki's. These tests hold what a crawl's tests
// take for granted.

func TestAGeneratedSiteHasTheStatedMix(t *testing.T) {
	wiki, outcomes := Generate(30, 300, 1, Pictures{})
	assert.Len(t, wiki.Categories["People by name"].Subcats, 30)
	assert.Len(t, wiki.Categories, 31, "no two people have one name")
	counts := map[Outcome]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	assert.Equal(t, map[Outcome]int{NotPhoto: 30, Crop: 24, Old: 45, NoCaption: 174, Nobody: 3, Kept: 24}, counts)
}

func TestEveryFaultSpoilsAnAnswer(t *testing.T) {
	wiki := NewWiki()
	wiki.Photo("A.jpg", "", func() []byte { return []byte("pixels") })
	server := Serve(wiki, Behaviour{})
	defer server.Close()
	get := func(path string, timeout time.Duration) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("User-Agent", "tests@example.org")
		response, err := (&http.Client{Timeout: timeout}).Do(request)
		if err != nil {
			return "no answer"
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + string(body)
	}
	both := func(timeout time.Duration) string {
		return get("/thumb/1/500/A.jpg", timeout) + get("/w/api.php?pageids=1&continue=a", timeout)
	}
	clean := both(0)
	require.Contains(t, clean, "200 OKpixels")
	for _, fault := range Faults {
		server.Behave(Behaviour{Fault: func(Request) Fault { return fault }})
		assert.NotEqual(t, clean, both(map[Fault]time.Duration{Stall: 50 * time.Millisecond}[fault]), fault)
	}
}
