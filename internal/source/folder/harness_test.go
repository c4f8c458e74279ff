package folder

import (
	"archive/tar"
	"bytes"
	"crypto/tls"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// onDisk is the source for a temporary folder of files. The addresses in the settings are relative to that.
func onDisk(t *testing.T, settings Settings, files map[string]string) *Source {
	t.Helper()
	dir := testenv.Folder(t, files)
	if settings.Origin() == "" {
		settings.Folder = "."
	}
	for _, address := range settings.addresses() {
		if *address != "" {
			*address = filepath.Join(dir, *address)
		}
	}
	return NewOpener(nil, nil).Source(settings)
}

func list(t *testing.T, s source.Source) (items []source.Item) {
	t.Helper()
	require.NoError(t, source.Each(t.Context(), s, func(item source.Item, _ []caption.Known) error {
		items = append(items, item)
		return nil
	}))
	return items
}

// images gives each item's bytes by its caption.
func images(t *testing.T, s source.Source) map[string]string {
	t.Helper()
	byCaption := map[string]string{}
	for _, item := range list(t, s) {
		content, err := s.Open(t.Context(), item.Image)
		require.NoError(t, err, item.Name)
		require.NotContains(t, byCaption, item.Description)
		byCaption[item.Description] = string(content)
	}
	return byCaption
}

func inspect(t *testing.T, s *Source) string {
	t.Helper()
	notes, err := s.Inspect(t.Context())
	require.NoError(t, err)
	return strings.Join(notes, "\n")
}

// tarOf takes names and contents in turn.
func tarOf(t testing.TB, members ...string) string {
	t.Helper()
	var file bytes.Buffer
	archive := tar.NewWriter(&file)
	for i := 0; i < len(members); i += 2 {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		_, err := io.WriteString(archive, members[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

type imageRow struct {
	Caption string `parquet:"caption"`
	JPG     []byte `parquet:"jpg,optional"`
}

func parquetOf[T any](t testing.TB, rowsInGroup int64, rows ...T) string {
	t.Helper()
	var file bytes.Buffer
	// Other writers leave out the least and greatest of large values, which would put images in the footer.
	noBounds := parquet.SkipPageBounds("jpg")
	require.NoError(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(rowsInGroup), noBounds))
	return file.String()
}

// A bucket is a prefix on the real S3, reached through a proxy that counts the bytes of the objects that are read.
type bucket struct {
	*blob.Store
	buckets *blob.Buckets
	served  atomic.Int64
	down    atomic.Bool
}

func newBucket(t *testing.T) *bucket {
	t.Helper()
	b := &bucket{Store: testservers.Blobs(t)}
	config := testservers.Endpoints(t).S3
	server, err := url.Parse(config.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
	proxy.ModifyResponse = func(answer *http.Response) error {
		if b.down.Load() {
			return io.ErrUnexpectedEOF
		}
		if answer.StatusCode == http.StatusPartialContent {
			b.served.Add(answer.ContentLength)
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	config.URL = front.URL
	b.buckets = &blob.Buckets{Server: func(string) (blob.Config, *tls.Config, error) { return config, nil, nil }}
	return b
}

// upload copies a folder, and gives its address.
func (b *bucket) upload(t *testing.T, dir string) string {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return b.Write(t.Context(), name, testenv.Read(t, filepath.Join(dir, name)))
	}))
	return b.Address("")
}

// inBucket is the source for a copy of a folder on S3.
func inBucket(t *testing.T, settings Settings) *Source {
	t.Helper()
	b := newBucket(t)
	settings.Folder = b.upload(t, settings.Folder)
	return NewOpener(nil, b.buckets).Source(settings)
}
