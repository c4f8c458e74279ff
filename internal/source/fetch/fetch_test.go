package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

const image = "\xff\xd8\xff pixels"

// A network stands in for the resolver and the dialer. Whatever address a fetcher dials, the connection goes to the
// test's own server, so nothing else is reached even if the guard is broken.
type network struct {
	server *httptest.Server
	mutex  sync.Mutex
	dialed []string
}

// The public addresses are from the ranges kept for documentation.
var names = map[string][]string{
	"photos.example": {"203.0.113.1"}, "other.example": {"203.0.113.2"}, "upload.wikimedia.org": {"203.0.113.3"},
	"nas.example": {"10.0.0.5"}, "localhost": {"127.0.0.1"}, "mixed.example": {"10.0.0.5", "203.0.113.1"},
}

func serve(t *testing.T, handle http.HandlerFunc) *network {
	t.Parallel()
	n := &network{server: httptest.NewServer(handle)}
	t.Cleanup(n.server.Close)
	return n
}

func (n *network) fetcher(rows *catalog.Catalog, settings Settings) *Fetcher {
	f := New(rows, settings)
	f.client.Retry.Backoff = time.Millisecond
	f.guard.lookUp = func(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
		if literal, err := netip.ParseAddr(host); err == nil {
			return []netip.Addr{literal}, nil
		}
		for _, address := range names[canonicalHost(host)] {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		if addresses == nil {
			err = errors.New("no such host")
		}
		return addresses, err
	}
	f.guard.dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		n.dialed = append(n.dialed, address)
		return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
	}
	return f
}

const failed drop.Reason = "failed"

// outcome is the verdict on an address: empty if its image came, and failed if there is none.
func outcome(t *testing.T, f *Fetcher, address string) drop.Reason {
	t.Helper()
	content, err := f.Get(t.Context(), address)
	if err == nil {
		assert.Equal(t, image, string(content), address)
		return ""
	}
	fault, ok := errors.AsType[source.ImageError](err)
	assert.True(t, ok, "%s: %v", address, err)
	if fault.Dropped == "" {
		return failed
	}
	return fault.Dropped
}

func imageOrRedirect(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	fmt.Fprint(w, image)
}

func TestWhichAddressesArePublic(t *testing.T) {
	for _, address := range strings.Fields(`127.0.0.1 127.8.8.8 ::1 0.0.0.0 0.1.2.3 :: 10.1.2.3 172.16.0.1 192.168.1.1
		169.254.1.1 fe80::1 fe80::1%eth0 fd12::1 fec0::1%eth0 100.64.0.1 224.0.0.1 255.255.255.255 198.18.0.1
		::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::1`) {
		assert.False(t, isPublic(netip.MustParseAddr(address)), address)
	}
	for _, address := range strings.Fields(`203.0.113.1 ::ffff:203.0.113.1 2001:db8::1 64:ff9b::203.0.113.1`) {
		assert.True(t, isPublic(netip.MustParseAddr(address)), address)
	}
}

func TestPrivateAddressesAreNeverDialed(t *testing.T) {
	n := serve(t, imageOrRedirect)
	f := n.fetcher(nil, Settings{})
	for _, address := range []string{
		"http://127.0.0.1/a", "http://[::1]/a", "http://[::ffff:10.0.0.5]/a", "http://localhost/a",
		"https://nas.example/a", "http://photos.example@nas.example/a", "ftp://photos.example/a", "http:///a",
		"http://photos.example/?to=http://nas.example/a", "http://photos.example/?to=//10.0.0.5/a",
		"http://photos.example/?to=file:///a",
	} {
		assert.Equal(t, drop.ForbiddenPath, outcome(t, f, address), address)
	}
	assert.Empty(t, outcome(t, f, "http://mixed.example/a"))
	for _, address := range n.dialed {
		assert.Equal(t, "203.0.113.1:80", address)
	}
	_, err := f.Get(t.Context(), "http://nas.example/a")
	assert.ErrorContains(t, err, "--allow-host")
}

func TestAllowHostOpensOnlyWhatItNames(t *testing.T) {
	n := serve(t, imageOrRedirect)
	for _, c := range []struct{ allow, allowed, refused string }{
		{"NAS.example.", "http://nas.example:81/a", "http://nas.example/?to=http://localhost/a"},
		{"nas.example:81", "http://nas.example:81/a", "http://nas.example/a"},
		{"127.0.0.1", "http://localhost/a", "http://127.0.0.2/a"},
		{"localhost", "http://photos.example/?to=http://localhost/a", "http://nas.example/a"},
		{"[::1]:81", "http://[0::1]:81/a", "http://[::1]/a"},
	} {
		settings := Settings{AllowHosts: []string{c.allow}}
		require.NoError(t, settings.Check())
		assert.Empty(t, outcome(t, n.fetcher(nil, settings), c.allowed), c)
		assert.Equal(t, drop.ForbiddenPath, outcome(t, n.fetcher(nil, settings), c.refused), c)
	}
	for _, entry := range []string{"", "*", "http://nas.example", "nas.example/photos", "10.0.0.0/8", "nas:port"} {
		assert.ErrorContains(t, Settings{AllowHosts: []string{entry}}.Check(), "is not a host", entry)
	}
}

func TestOnlyWhatCannotPassIsAVerdict(t *testing.T) {
	var flaky atomic.Int32
	n := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/gone":
			w.WriteHeader(http.StatusGone)
		case "/missing":
			http.NotFound(w, r)
		case "/empty":
		case "/page":
			w.Header().Set("Content-Type", "image/jpeg")
			fmt.Fprint(w, "<html>Please log in</html>")
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(photo.MaxBytes+1))
		case "/endless":
			for err, chunk := error(nil), make([]byte, 1<<20); err == nil; {
				_, err = w.Write(chunk)
			}
		case "/flaky":
			if flaky.Add(1) < 3 {
				w.WriteHeader(http.StatusBadGateway)
			}
			fmt.Fprint(w, image)
		default:
			w.Header().Set("X-Robots-Tag", r.FormValue("robots"))
			fmt.Fprint(w, image)
		}
	})
	f := n.fetcher(nil, Settings{})
	for path, want := range map[string]drop.Reason{
		"/a b.jpg?c=d e": "", "/flaky": "", "/gone": drop.MissingImage, "/%zz": drop.MissingImage,
		"/huge": drop.OversizedImage, "/endless": drop.OversizedImage, "/?robots=noai": drop.OptedOut,
		"/missing": failed, "/empty": failed, "/page": failed, "/loop": failed,
	} {
		assert.Equal(t, want, outcome(t, f, " HTTP://photos.example"+path), path)
	}
	assert.Equal(t, failed, outcome(t, f, "http://unknown.example/a"))
}

func TestOptOuts(t *testing.T) {
	for lines, want := range map[string]bool{
		"noai": true, "NoImageAI": true, "nofollow, noindex": true, "none": true, "nofollow\nnoimageindex": true,
		"waldo: noai": true, "otherbot: nofollow, Waldo: nofollow, noai": true, "otherbot: nofollow\nnoai": true,
		"unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, noai": true, "max-snippet: 0, noai": true,
		"": false, "all": false, "nofollow": false, "otherbot: noindex, noai": false, "max-image-preview: none": false,
	} {
		assert.Equal(t, want, optsOut(http.Header{"X-Robots-Tag": strings.Split(lines, "\n")}), lines)
	}
}

// sharers gives two fetchers that keep one budget: of two workers, or of one process.
func sharers(t *testing.T, test func(t *testing.T, two func(*network) [2]*Fetcher)) {
	t.Run("in Postgres", func(t *testing.T) {
		test(t, func(n *network) [2]*Fetcher {
			rows := testservers.Catalog(t)
			return [2]*Fetcher{n.fetcher(rows, Settings{}), n.fetcher(rows, Settings{})}
		})
	})
	t.Run("in one process", func(t *testing.T) {
		test(t, func(n *network) [2]*Fetcher {
			f := n.fetcher(nil, Settings{})
			return [2]*Fetcher{f, f}
		})
	})
}

func TestEachHostHasALimitOfItsOwn(t *testing.T) {
	sharers(t, func(t *testing.T, two func(*network) [2]*Fetcher) {
		var open atomic.Int32
		release := make(chan struct{})
		fetchers := two(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Host != "other.example" {
				assert.LessOrEqual(t, int(open.Add(1)), connectionsPerHost)
				<-release
				open.Add(-1)
			}
			fmt.Fprint(w, image)
		}))
		var group sync.WaitGroup
		spellings := []string{"photos.example", "Photos.example.", "photos.example:81"}
		for i := range 3 * connectionsPerHost {
			address := "http://" + spellings[i%3] + "/a"
			group.Go(func() { assert.Empty(t, outcome(t, fetchers[i%2], address)) })
		}
		assert.Eventually(t, func() bool { return open.Load() == connectionsPerHost }, time.Minute, time.Millisecond)
		assert.Empty(t, outcome(t, fetchers[0], "http://other.example/a"))
		close(release)
		group.Wait()
	})
}

func TestRetryAfterPausesOneHost(t *testing.T) {
	sharers(t, func(t *testing.T, two func(*network) [2]*Fetcher) {
		var arrivals []time.Time
		fetchers := two(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			arrivals = append(arrivals, time.Now())
			if wait := map[int]string{1: "0.3", 3: "3600"}[len(arrivals)]; wait != "" {
				w.Header().Set("Retry-After", wait)
				w.WriteHeader(http.StatusTooManyRequests)
			}
			fmt.Fprint(w, image)
		}))
		assert.Empty(t, outcome(t, fetchers[0], "http://photos.example/a"))
		assert.GreaterOrEqual(t, arrivals[1].Sub(arrivals[0]), 300*time.Millisecond)

		assert.Equal(t, failed, outcome(t, fetchers[0], "http://photos.example/b"))
		assert.Equal(t, failed, outcome(t, fetchers[1], "http://photos.example/c"))
		assert.Len(t, arrivals, 3, "an hour's pause is neither sat out nor broken")
		assert.Empty(t, outcome(t, fetchers[1], "http://other.example/a"))
	})
}

func TestWikimediaHostsUseTheCrawlsBudget(t *testing.T) {
	var agent string
	n := serve(t, func(w http.ResponseWriter, r *http.Request) {
		agent = r.UserAgent()
		fmt.Fprint(w, image)
	})
	const address = "http://upload.wikimedia.org/a.jpg"
	rows := testservers.Catalog(t)
	_, err := n.fetcher(rows, Settings{}).Get(t.Context(), address)
	require.ErrorContains(t, err, "--contact")
	assert.Empty(t, n.dialed)

	var crawl paced.Budget = rows.Budget(wikimedia.SharedBudget)
	started := time.Now()
	require.NoError(t, crawl.Pause(t.Context(), "media", 400*time.Millisecond))
	assert.Empty(t, outcome(t, n.fetcher(rows, Settings{Contact: "tests@example.org"}), address))
	assert.GreaterOrEqual(t, time.Since(started), 400*time.Millisecond)
	assert.Contains(t, agent, "(tests@example.org)")
}
