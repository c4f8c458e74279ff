package folder

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/ingest"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

// A collection lists a source into a real catalog.
type collection struct {
	catalog.Collection
	t        *testing.T
	opener   Opener
	settings Settings
}

func newCollection(t *testing.T, settings Settings, buckets *blob.Buckets) *collection {
	t.Helper()
	c := &collection{t: t, opener: NewOpener(testservers.Catalog(t), buckets), settings: settings}
	var err error
	c.Collection, err = c.opener.catalog.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	return c
}

func (c *collection) begin(spec catalog.Spec) ingest.Ingester {
	ctx, rows := c.t.Context(), c.opener.catalog
	mine, err := rows.AddMine(ctx, c.ID, c.settings, spec)
	require.NoError(c.t, err)
	require.NoError(c.t, rows.BeginPass(ctx, mine))
	mine, err = rows.Mine(ctx, mine.ID)
	require.NoError(c.t, err)
	opened, err := c.opener.ForMine(ctx, mine.ID, mine.Settings)
	require.NoError(c.t, err)
	return ingest.Ingester{Catalog: rows, Mine: mine, Source: opened, Report: func(any) {}}
}

func (c *collection) discover(spec catalog.Spec) error {
	_, err := c.begin(spec).Discover(c.t.Context())
	return err
}

var everyFile = catalog.Batch{First: 1, Last: 1 << 40}

// mine takes a source as far as the photo models, keeping every caption, and gives the number of images stored.
func (c *collection) mine() int {
	ctx, in := c.t.Context(), c.begin(catalog.Spec{Keep: drop.Optional})
	in.Blobs = testservers.Blobs(c.t)
	_, err := in.Discover(ctx)
	require.NoError(c.t, err)
	var captions []catalog.CaptionResult
	for _, file := range c.waiting() {
		captions = append(captions, catalog.CaptionResult{FileRef: file.FileRef})
	}
	require.NoError(c.t, in.Catalog.SaveCaptions(ctx, captions, ""))
	require.NoError(c.t, in.Download(ctx, everyFile))
	return c.funnel().Waiting[catalog.Stored]
}

// waiting gives the files whose captions are to be read.
func (c *collection) waiting() []catalog.CaptionInput {
	mine, err := c.opener.catalog.LatestMine(c.t.Context(), c.Collection)
	require.NoError(c.t, err)
	files, err := c.opener.catalog.ToCaption(c.t.Context(), mine, everyFile)
	require.NoError(c.t, err)
	return files
}

func (c *collection) funnel() catalog.Funnel {
	funnel, err := c.opener.catalog.Funnel(c.t.Context(), c.ID)
	require.NoError(c.t, err)
	return funnel
}

// noise does not compress.
func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

func TestImagesAreReadAboutOnceAndNotAgain(t *testing.T) {
	const count, size = 30, 100_000
	var members []string
	var rows []imageRow
	photos := map[string]string{}
	for i := range count {
		caption, image := fmt.Sprint("Ann Lee waves ", i), noise(size)
		members = append(members, fmt.Sprint(i, ".jpg"), image, fmt.Sprint(i, ".txt"), caption)
		rows = append(rows, imageRow{caption, []byte(image)})
		photos[fmt.Sprint(i, ".jpg")], photos[fmt.Sprint(i, ".xmp")] = image, xmp(caption)
	}
	for name, c := range map[string]struct {
		files map[string]string
		// The first listing reads the start of each loose photo.
		mostReads float64
	}{
		"shard":         {map[string]string{"0.tar": tarOf(t, members...)}, 1.15},
		"one row group": {map[string]string{"0.parquet": parquetOf(t, count, rows...)}, 1.02},
		"row groups":    {map[string]string{"0.parquet": parquetOf(t, 10, rows...)}, 1.02},
		"a group a row": {map[string]string{"0.parquet": parquetOf(t, 1, rows...)}, 1.02},
		"photos":        {photos, 1.7},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBucket(t)
			album := newCollection(t, Settings{Folder: b.upload(t, testenv.Folder(t, c.files))}, b.buckets)
			items := list(t, album.opener.Source(album.settings))
			require.Len(t, items, count)
			// Batches ask out of order, each through a source of its own.
			var downloads errgroup.Group
			downloads.SetLimit(8)
			for i := range items {
				downloads.Go(func() error {
					item := items[i*7%count]
					content, err := album.opener.Source(album.settings).Open(t.Context(), item.Image)
					number := strings.TrimPrefix(item.Description, "Ann Lee waves ")
					assert.Equal(t, []byte(photos[number+".jpg"]), content, item.Name)
					return err
				})
			}
			require.NoError(t, downloads.Wait())
			reads := float64(b.served.Load()) / float64(len(strings.Join(slices.Collect(maps.Values(c.files)), "")))
			t.Logf("read %.2f times", reads)
			assert.Less(t, reads, c.mostReads)

			// A listing that was cut short must not pass for the whole.
			require.NoError(t, album.discover(catalog.Spec{Limit: 5}))
			require.NoError(t, album.discover(catalog.Spec{}))
			before := album.waiting()
			require.Len(t, before, count)
			b.served.Store(0)
			require.NoError(t, album.discover(catalog.Spec{}))
			assert.Equal(t, before, album.waiting())
			if c.files["0.parquet"] == "" {
				assert.Zero(t, b.served.Load())
			}
			assert.Less(t, b.served.Load(), int64(size), "Parquet's captions are read again, and no image")
		})
	}
}

func TestOnlyWhatChangedStartsOver(t *testing.T) {
	t.Parallel()
	s := onDisk(t, Settings{}, map[string]string{
		"a.jpg": "A", "a.txt": "Ann Lee", "b.jpg": "B", "b.txt": "Tom Ray", "c.jpg": "C", "c.txt": "Zoë Day",
	})
	album := newCollection(t, s.settings, nil)
	require.NoError(t, album.discover(catalog.Spec{}))
	write(t, s, "a.txt", "Ann Lee waves")
	write(t, s, "portraits.csv", "file_name,name\n,Tom Ray")
	require.NoError(t, album.discover(catalog.Spec{}))
	files := album.waiting()
	assert.Equal(t, "Ann Lee waves", files[0].Description)
	assert.Equal(t, []string{"name:tom ray"}, files[1].Candidates)
	assert.Equal(t, []int{1, 1, 0}, []int{files[0].Generation, files[1].Generation, files[2].Generation})

	write(t, s, "c.txt", "Zo\xeb")
	require.NoError(t, album.discover(catalog.Spec{}))
	assert.Equal(t, 1, album.funnel().Failed)
	write(t, s, "c.txt", "Zoë")
	require.NoError(t, album.discover(catalog.Spec{}))
	assert.Len(t, album.waiting(), 3)
}

func write(t *testing.T, s *Source, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(s.settings.Folder, name), []byte(content), 0o600))
}

func TestNamesThatPostgresWouldRefuse(t *testing.T) {
	t.Parallel()
	var long string
	for len(long) < 3844 {
		long += rand.Text()
	}
	s := onDisk(t, Settings{}, map[string]string{
		"a/metadata.csv": "file_name,caption\n" + long + "1.jpg,x\n" + long + "2.jpg,y",
		"portraits.csv":  "file_name,name\n" + long + ",Ann Lee",
		"Zo\xeb.jpg":     "A", "Zo\xe9.jpg": "B", "Zo\xeb.json": `{"caption": "a\u0000b"}`,
	})
	album := newCollection(t, s.settings, nil)
	require.NoError(t, album.discover(catalog.Spec{}))
	assert.Len(t, album.waiting(), 4)
	items := list(t, s)
	assert.Equal(t, drop.MissingImage, verdict(t, s, items[0]))
	content, err := s.Open(t.Context(), items[3].Image)
	require.NoError(t, err)
	assert.Equal(t, "A", string(content))
}

func TestAFolderThatHasShrunkChangesNothing(t *testing.T) {
	const count = 20
	rows := func(n int, text string) (table string) {
		for i := range n {
			table += fmt.Sprintf(text+"\n", i, 'a'+i)
		}
		return table
	}
	metadata := func(n int) string { return "file_name,caption\n" + rows(n, "%d.jpg,Person %c") }
	remove := func(t *testing.T, s *Source, format string, n int) {
		for i := range n {
			require.NoError(t, os.Remove(filepath.Join(s.settings.Folder, fmt.Sprintf(format, i))))
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, *Source)
		loss   string
	}{
		"a fifth of the rows": {func(t *testing.T, s *Source) { write(t, s, "metadata.csv", metadata(16)) }, ""},
		"more rows": {
			func(t *testing.T, s *Source) { write(t, s, "metadata.csv", metadata(15)+"new.jpg,x") },
			"5 of its 20 photos",
		},
		"photos":    {func(t *testing.T, s *Source) { remove(t, s, "%d.jpg", 19) }, "19 of its 20 photos"},
		"portraits": {func(t *testing.T, s *Source) { remove(t, s, "p%d.jpg", 5) }, "5 of its 20 portraits"},
		"the portraits table": {
			func(t *testing.T, s *Source) { write(t, s, "portraits.csv", "file_name,name") }, "20 of its 20 portraits",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{
				"metadata.csv": metadata(count), "portraits.csv": "file_name,name\n" + rows(count, "p%d.jpg,Ann Le%c"),
			}
			for i := range count {
				files[fmt.Sprint(i, ".jpg")], files[fmt.Sprint("p", i, ".jpg")] = "A", "P"
			}
			s := onDisk(t, Settings{}, files)
			album := newCollection(t, s.settings, nil)
			require.NoError(t, album.discover(catalog.Spec{}))
			before := album.waiting()
			require.NoError(t, album.discover(catalog.Spec{Limit: 2}), "a limit loses nothing")

			c.change(t, s)
			err := album.discover(catalog.Spec{})
			if c.loss == "" {
				require.NoError(t, err)
				assert.Equal(t, 4, album.funnel().Dropped[drop.Deleted])
				return
			}
			require.ErrorAs(t, err, &source.PermanentError{})
			assert.Regexp(t, c.loss+".*--allow-shrink", err.Error())
			assert.Equal(t, before, album.waiting())
			require.Error(t, album.discover(catalog.Spec{}), "the refusal has changed nothing")
			require.NoError(t, album.discover(catalog.Spec{AllowShrink: true}))
			require.NoError(t, album.discover(catalog.Spec{}))
		})
	}
}
