package wikimedia

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
)

func onePhoto() (*wikisim.Wiki, int64) {
	w := wikisim.NewWiki()
	w.Person("Q100", "Grace Hopper")
	return w, w.Photo("Grace Hopper.jpg", "Grace Hopper waves.", text(pixels), "Grace Hopper").ID
}

func fetch(t *testing.T, client *Client, id int64) ([]byte, error) {
	t.Helper()
	files, err := client.Describe(t.Context(), []int64{id}, PhotoWidth)
	if err != nil {
		return nil, err
	}
	return client.Download(t.Context(), files[0].URL)
}

func TestRequestsSayWhoSendsThem(t *testing.T) {
	wiki, id := onePhoto()
	client, server, _ := simulate(t, wiki)
	_, err := fetch(t, client, id)
	require.NoError(t, err)
	_, err = client.People(t.Context(), []string{"Q100"})
	require.NoError(t, err)

	log := server.TakeLog()
	require.Len(t, log, 4)
	for _, r := range log {
		assert.Regexp(t, `^waldo/\S+ \(tests@example.org\) Go/\S+`, r.Header.Get("User-Agent"))
		assert.Equal(t, !r.IsMedia(), r.Header.Get("Authorization") == "Bearer secret-token", r.Path)
		assert.Equal(t, !r.IsMedia(), r.Header.Get("Accept-Encoding") == "gzip", r.Path)
		assert.Equal(t, r.Path == "/w/api.php", r.Form["maxlag"] != nil, r.Path)
	}
}

func TestEveryFaultIsOutlasted(t *testing.T) {
	for _, fault := range wikisim.Faults {
		t.Run(string(fault), func(t *testing.T) {
			wiki, id := onePhoto()
			client, server, budget := simulate(t, wiki)
			if fault == wikisim.Stall {
				client.HTTP.Retry.Stall = 300 * time.Millisecond
			}
			count := 0
			const wait = 1500 * time.Millisecond
			server.Behave(wikisim.Behaviour{RetryAfter: wait, Fault: func(wikisim.Request) wikisim.Fault {
				count++
				return []wikisim.Fault{"", fault}[count%2]
			}})
			image, err := fetch(t, client, id)
			require.NoError(t, err)
			assert.Equal(t, pixels, string(image))
			if fault.Pauses() {
				assert.Equal(t, []time.Duration{wait, wait, wait}, budget.pauses)
			} else {
				assert.Empty(t, budget.pauses)
			}
		})
	}
}

func TestRetriesAreCappedAndBackOff(t *testing.T) {
	wiki, id := onePhoto()
	client, server, budget := simulate(t, wiki)
	server.Behave(wikisim.Behaviour{Fault: func(r wikisim.Request) wikisim.Fault {
		return map[bool]wikisim.Fault{true: wikisim.TooMany}[r.IsMedia()]
	}})
	_, err := fetch(t, client, id)
	require.ErrorIs(t, err, paced.ErrUnanswered)
	assert.NotContains(t, err.Error(), "Hopper")
	assert.Equal(t, []time.Duration{10e6, 20e6, 40e6, 80e6}, budget.pauses)
}

func TestErrorsHoldNoNames(t *testing.T) {
	client, server, _ := simulate(t, wikisim.NewWiki())
	server.Close()
	_, err := client.Categories(t.Context(), []string{"Grace Hopper"})
	require.ErrorIs(t, err, paced.ErrUnanswered)
	assert.NotContains(t, err.Error(), "Hopper")
}

func TestSlowAnswersAndBytesAreCharged(t *testing.T) {
	wiki, id := onePhoto()
	wiki.Files[id].Content = func() []byte { return make([]byte, 2_812_500) }
	client, server, budget := simulate(t, wiki)
	_, err := fetch(t, client, id)
	require.NoError(t, err)
	spacing := client.Site.MediaLane(nil).Spacing
	assert.InDelta(t, time.Second, spacing+budget.delays["media"], 1e3, "22.5 Mbit at nine tenths of 25 Mbit/s")

	before := budget.delays["api"]
	server.Behave(wikisim.Behaviour{Latency: 1100 * time.Millisecond})
	_, err = client.Categories(t.Context(), []string{"Grace Hopper"})
	require.NoError(t, err)
	assert.Equal(t, 5*time.Second, budget.delays["api"]-before)
}

func TestMediaStaysOnItsHostAndUnderItsCap(t *testing.T) {
	reached := false
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }))
	defer elsewhere.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case "/near":
			http.Redirect(w, r, "/image", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(photo.MaxBytes+1))
		case "/api.php":
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, pixels)
		}
	}))
	defer site.Close()
	client, _ := clientFor(t, site.URL+"/api.php", site.URL+"/api.php")

	for address, want := range map[string]error{
		elsewhere.URL: paced.ErrForbidden, "/away": paced.ErrForbidden, "file:///image": paced.ErrForbidden,
		"/loop": paced.ErrUnanswered, "/huge": paced.ErrTooLong, "/near": nil,
	} {
		_, err := client.Download(t.Context(), address)
		require.ErrorIs(t, err, want, address)
	}
	assert.False(t, reached)
	assert.ErrorContains(t, client.Ping(t.Context()), "check --contact")
}

func TestMediaPausesOnlyMediaAndOneBadImagePausesNothing(t *testing.T) {
	wiki, id := onePhoto()
	client, server, budget := simulate(t, wiki)
	files, err := client.Describe(t.Context(), []int64{id}, PhotoWidth)
	require.NoError(t, err)
	for fault, want := range map[wikisim.Fault][]string{
		wikisim.TooMany: {"media", "media", "media", "media"}, wikisim.Unrendered: nil,
	} {
		budget.paused = nil
		server.Behave(wikisim.Behaviour{Fault: func(wikisim.Request) wikisim.Fault { return fault }})
		_, err := client.Download(t.Context(), files[0].URL)
		require.ErrorIs(t, err, paced.ErrUnanswered)
		assert.Equal(t, want, budget.paused, fault)
	}
}

func TestMediaRequestsAreSpacedEvenWithAToken(t *testing.T) {
	for _, limits := range []Limits{Published, withToken} {
		assert.Equal(t, 306*time.Millisecond, Site{CommonsURL: CommonsURL, Limits: limits}.MediaLane(nil).Spacing)
	}
}

func TestPingTellsABusySiteFromAWrongAddress(t *testing.T) {
	client, server, _ := simulate(t, wikisim.NewWiki())
	for fault, want := range map[wikisim.Fault]error{
		wikisim.Lag: nil, wikisim.TooMany: nil, wikisim.Forbidden: ErrRefused,
		wikisim.NotFound: paced.ErrUnanswered, wikisim.WebPage: paced.ErrUnanswered,
	} {
		server.Behave(wikisim.Behaviour{Fault: func(wikisim.Request) wikisim.Fault { return fault }})
		require.ErrorIs(t, client.Ping(t.Context()), want, fault)
	}
}

func TestSiteCheck(t *testing.T) {
	const disguised = "https://Commons.Wikimedia.org.:443/w/api.php"
	const own = "http://127.0.0.1:8080/api.php"
	live := Site{CommonsURL, WikidataURL, "me@example.org", Published}
	require.NoError(t, live.Check(false))
	require.NoError(t, Site{CommonsURL, WikidataURL, "https://example.org/me", withToken}.Check(true))
	require.NoError(t, Site{own, own, "me@example.org", Limits{}}.Check(false))
	for cause, change := range map[string]func(*Site){
		"--contact must":   func(s *Site) { s.Contact = "" },
		"own email":        func(s *Site) { s.Contact = "me@example.org\r\nX: y" },
		"only with":        func(s *Site) { s.Limits = withToken },
		"at most":          func(s *Site) { s.CommonsURL, s.Limits = disguised, Limits{} },
		"or neither":       func(s *Site) { s.CommonsURL = own },
		"must use https":   func(s *Site) { s.CommonsURL = "http://commons.wikimedia.org/w/api.php" },
		"not the address":  func(s *Site) { s.WikidataURL = "wikidata" },
		"cannot be negati": func(s *Site) { s.Limits.APIConnections = -1 },
	} {
		site := live
		change(&site)
		require.ErrorContains(t, site.Check(false), cause)
	}

	for address, allowed := range map[string]bool{
		"https://thumb.wikimedia.org/a.jpg?utm_source=x": true, "https://upload.wikimedia.org/a.jpg": true,
		"http://upload.wikimedia.org/a.jpg": false, "https://upload.wikimedia.org.example.org/a.jpg": false,
	} {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, allowed, live.servesMedia(parsed), address)
	}
	assert.Equal(t, "https://commons.wikimedia.org/w/index.php?curid=7", live.PageURL(7))
}

func TestThumbnailsAreNarrowerThanTheirFiles(t *testing.T) {
	for width, want := range map[int]int{4000: 1280, 1281: 1280, 1280: 960, 500: 330, 21: 20, 20: 0} {
		assert.Equal(t, want, ThumbnailWidth(width, PhotoWidth), width)
	}
}
