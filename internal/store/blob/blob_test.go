package blob_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/store/blob"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// behind opens a real store behind a front that answers some requests as another kind of S3 would.
func behind(t *testing.T, front func(w http.ResponseWriter, r *http.Request, prefix string) bool) *blob.Store {
	t.Parallel()
	config := testservers.Prefix(t)
	address, err := url.Parse(config.URL)
	require.NoError(t, err)
	prefix := strings.SplitN(address.Path, "/", 3)[2] + "/"
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !front(w, r, prefix) {
			relay.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	config.URL = server.URL + address.Path
	store, err := blob.Open(t.Context(), config, nil)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return store
}

func answer(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	return true
}

func TestObjectsComeBackAsTheyWereStored(t *testing.T) {
	t.Parallel()
	store, ctx := testservers.Blobs(t), t.Context()
	key, err := store.Put(ctx, "images", []byte("pixels"))
	require.NoError(t, err)
	content, err := store.Get(ctx, key)
	require.NoError(t, err)
	assert.Equal(t, "pixels", string(content))
	assert.Error(t, store.PutKeyed(ctx, key, []byte("other pixels")), "the server checks content against its key")

	folder := blob.Folder{Store: store, Prefix: "models/one", Scratch: t.TempDir()}
	save := func(text string, failure error) error {
		return folder.Save(ctx, "model", func(w io.Writer) error { fmt.Fprint(w, text); return failure })
	}
	require.NoError(t, save("weights", nil))
	require.ErrorIs(t, save("half", os.ErrClosed), os.ErrClosed)
	path, err := folder.Fetch(ctx, "model")
	require.NoError(t, err)
	assert.Equal(t, "weights", string(testenv.Read(t, path)))

	require.NoError(t, store.Purge(ctx, []string{key, "images/never"}))
	_, err = store.Get(ctx, key)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAMissingBucketIsNamed(t *testing.T) {
	config := testservers.Endpoints(t).S3
	config.URL += "-other"
	_, err := blob.Open(t.Context(), config, nil)
	assert.ErrorContains(t, err, "there is no S3 bucket waldo-other")
}

func TestSizesOfFewAndOfManyKeys(t *testing.T) {
	t.Parallel()
	store, ctx := testservers.Blobs(t), t.Context()
	var keys []string
	for i := range 1002 {
		keys = append(keys, fmt.Sprintf("%s/%04d", []string{"features", "images"}[i/501], i))
	}
	want := slices.Repeat([]int64{blob.Missing}, len(keys))
	for _, i := range []int{0, 1, 500, 700, 1001} {
		require.NoError(t, store.Write(ctx, keys[i], make([]byte, i)))
		want[i] = int64(i)
	}
	for _, count := range []int{3, len(keys)} {
		sizes, err := store.Sizes(ctx, keys[:count])
		require.NoError(t, err)
		assert.Equal(t, want[:count], sizes)
	}
}

func TestKeysThatMayUseOnlyAPrefix(t *testing.T) {
	store := behind(t, func(w http.ResponseWriter, r *http.Request, prefix string) bool {
		query := r.URL.Query()
		listsPrefix := query.Has("list-type") && strings.HasPrefix(query.Get("prefix"), prefix)
		// Such keys are also refused where an object is missing.
		if !listsPrefix && !strings.Contains(r.URL.Path, prefix) || strings.Contains(r.URL.Path, "missing") ||
			r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "forbidden") {
			return answer(w, http.StatusForbidden, "AccessDenied")
		}
		return false
	})
	ctx := t.Context()
	require.NoError(t, store.Write(ctx, "forbidden", []byte("x")))
	_, err := store.Get(ctx, "missing")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = store.Get(ctx, "forbidden")
	require.Error(t, err)
	assert.NotErrorIs(t, err, fs.ErrNotExist)

	assert.ErrorIs(t, store.Purge(ctx, []string{"forbidden"}), blob.ErrVersionsKept)
	_, err = store.Stat(ctx, "forbidden")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAStoreThatAnswers404ToDeletingWhatIsGone(t *testing.T) {
	store := behind(t, func(w http.ResponseWriter, r *http.Request, _ string) bool {
		return r.Method == http.MethodDelete && answer(w, http.StatusNotFound, "NoSuchKey")
	})
	assert.NoError(t, store.Purge(t.Context(), []string{"images/gone"}))
}

func TestPurgingDeletesEveryVersion(t *testing.T) {
	var deleted sync.Map
	store := behind(t, func(w http.ResponseWriter, r *http.Request, _ string) bool {
		query := r.URL.Query()
		switch {
		case query.Has("versioning"):
			fmt.Fprint(w, `<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>`)
		case query.Has("versions"):
			fmt.Fprintf(w, `<ListVersionsResult>
				<DeleteMarker><Key>%[1]s</Key><VersionId>marker</VersionId></DeleteMarker>
				<Version><Key>%[1]s</Key><VersionId>old</VersionId></Version>
				<Version><Key>%[1]s-longer</Key><VersionId>another object's</VersionId></Version>
			</ListVersionsResult>`, query.Get("prefix"))
		case query.Has("versionId") && strings.HasSuffix(r.URL.Path, "locked"):
			answer(w, http.StatusForbidden, "AccessDenied")
		case query.Has("versionId"):
			deleted.Store(query.Get("versionId"), true)
			w.WriteHeader(http.StatusNoContent)
		default:
			return false
		}
		return true
	})
	require.NoError(t, store.Purge(t.Context(), []string{"images/a"}))
	var versions []any
	for version := range deleted.Range {
		versions = append(versions, version)
	}
	assert.ElementsMatch(t, []any{"marker", "old"}, versions)
	assert.ErrorIs(t, store.Purge(t.Context(), []string{"images/locked"}), blob.ErrVersionsKept)
}
