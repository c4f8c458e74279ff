package commons

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/source/ingest"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// A fixture crawls a simulated site into real servers, as far as the downloads.
type fixture struct {
	t          *testing.T
	site       *wikisim.Server
	database   string
	rows       *catalog.Catalog
	blobs      *blob.Store
	collection string
	limits     wikimedia.Limits
	retry      paced.RetryPolicy
}

func newFixture(t *testing.T, wiki *wikisim.Wiki) *fixture {
	t.Parallel()
	f := &fixture{
		t: t, site: wikisim.Serve(wiki, wikisim.Behaviour{}), database: testservers.Database(t),
		blobs: testservers.Blobs(t), collection: "crew",
		retry: paced.RetryPolicy{Attempts: 6, Backoff: time.Millisecond, Stall: time.Minute},
	}
	t.Cleanup(f.site.Close)
	f.rows = f.connect()
	return f
}

// connect opens the catalog as another worker would.
func (f *fixture) connect() *catalog.Catalog {
	rows, err := catalog.Open(f.t.Context(), f.database)
	require.NoError(f.t, err)
	f.t.Cleanup(rows.Close)
	return rows
}

func (f *fixture) settings() Settings {
	return Settings{Depth: 4, Site: wikimedia.Site{
		CommonsURL: f.site.CommonsURL(), WikidataURL: f.site.WikidataURL(), Contact: "tests@example.org",
		Limits: f.limits,
	}}
}

// begin starts or resumes a pass.
func (f *fixture) begin(spec catalog.Spec) ingest.Ingester {
	t, ctx := f.t, f.t.Context()
	collection, err := f.rows.AddCollection(ctx, f.collection)
	require.NoError(t, err)
	spec.Until = catalog.Stored
	mine, err := f.rows.AddMine(ctx, collection.ID, f.settings(), spec)
	require.NoError(t, err)
	require.NoError(t, f.rows.BeginPass(ctx, mine))
	require.NoError(t, f.rows.Requeue(ctx, mine.SourceID, "test", "test"))
	mine, err = f.rows.Mine(ctx, mine.ID)
	require.NoError(t, err)
	crawl, err := Options{Retry: f.retry}.Opener(f.rows)(ctx, mine.ID, mine.Settings)
	require.NoError(t, err)
	return ingest.Ingester{Catalog: f.rows, Blobs: f.blobs, Mine: mine, Source: crawl, Report: func(any) {}}
}

// try mines once. It stops at the first error, where a workflow would often try again.
func (f *fixture) try(spec catalog.Spec) error {
	in, ctx := f.begin(spec), f.t.Context()
	err := in.Source.Check(ctx)
	for done := false; err == nil && !done; {
		done, err = in.Discover(ctx)
	}
	if err != nil {
		return err
	}
	everything := catalog.Batch{First: 1, Last: 1 << 40}
	f.readCaptions(in.Mine, everything)
	if err := in.Download(ctx, everything); err != nil {
		return err
	}
	if err := in.DownloadPortraits(ctx, everything, true); err != nil {
		return err
	}
	return f.rows.FinishPass(ctx, in.Mine)
}

func (f *fixture) mine(seeds ...string) {
	f.t.Helper()
	require.NoError(f.t, f.try(catalog.Spec{Seeds: seeds}))
}

// readCaptions stands in for the models: a caption is kept if someone speaks in it, and it names all its candidates.
func (f *fixture) readCaptions(mine catalog.Mine, batch catalog.Batch) {
	files, err := f.rows.ToCaption(f.t.Context(), mine, batch)
	require.NoError(f.t, err)
	results := make([]catalog.CaptionResult, len(files))
	for i, file := range files {
		results[i] = catalog.CaptionResult{FileRef: file.FileRef, Text: file.Description}
		for _, identity := range file.Candidates {
			results[i].People = append(results[i].People, caption.Person{Identity: identity})
		}
		if !strings.Contains(file.Description, "speaks") {
			results[i].Dropped = drop.NoNames
		}
	}
	require.NoError(f.t, f.rows.SaveCaptions(f.t.Context(), results, "test"))
}

// query gives the second column by the first. The collection's id is $1.
func (f *fixture) query(sql string) map[string]string {
	ctx := f.t.Context()
	collection, err := f.rows.Collection(ctx, f.collection)
	require.NoError(f.t, err)
	connection, err := pgx.Connect(ctx, f.database)
	require.NoError(f.t, err)
	defer connection.Close(ctx)
	rows, _ := connection.Query(ctx, sql, collection.ID)
	var key, value string
	values := map[string]string{}
	_, err = pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		values[key] = value
		return nil
	})
	require.NoError(f.t, err)
	return values
}

// outcomes gives each file's verdict, "failed" or stage, by its name.
func (f *fixture) outcomes() map[string]string {
	return f.query(`
		SELECT substr(name, 6), CASE WHEN dropped <> '' THEN dropped WHEN failed THEN 'failed' ELSE stage::text END
		FROM files WHERE collection_id = $1`)
}

func (f *fixture) portraits() map[string]string {
	return f.query(`
		SELECT name, CASE WHEN image <> '' THEN 'stored' ELSE dropped END FROM portraits WHERE collection_id = $1`)
}

func (f *fixture) candidates() map[string]string {
	return f.query(`SELECT substr(name, 6), array_to_string(candidates, ' ') FROM files WHERE collection_id = $1`)
}

func (f *fixture) filesByCandidate() map[string]int {
	counts := map[string]int{}
	for _, candidates := range f.candidates() {
		counts[candidates]++
	}
	return counts
}

func (f *fixture) notes() (notes []string) {
	collection, err := f.rows.Collection(f.t.Context(), f.collection)
	require.NoError(f.t, err)
	seeds, err := f.rows.SeedNotes(f.t.Context(), collection.ID)
	require.NoError(f.t, err)
	for _, seed := range seeds {
		notes = append(notes, seed.Title+" "+seed.Note)
	}
	return notes
}

// failWith gives a fault to each request that a test picks.
func (f *fixture) failWith(fault wikisim.Fault, picks func(wikisim.Request) bool) {
	f.site.Behave(wikisim.Behaviour{Fault: func(r wikisim.Request) wikisim.Fault {
		if picks(r) {
			return fault
		}
		return ""
	}})
}

func media(log []wikisim.Request) []wikisim.Request {
	return slices.DeleteFunc(slices.Clone(log), func(r wikisim.Request) bool { return !r.IsMedia() })
}

// picture is a tiny PNG of its number's own.
func picture(number int) []byte {
	pixels := image.NewGray(image.Rect(0, 0, 8, 8))
	copy(pixels.Pix, fmt.Sprint(number))
	var file bytes.Buffer
	if err := png.Encode(&file, pixels); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func addPhoto(w *wikisim.Wiki, name string, categories ...string) *wikisim.File {
	number := len(w.Files)
	return w.Photo(name, "Someone speaks.", func() []byte { return picture(number) }, categories...)
}

// addFiles adds files that need no download.
func addFiles(w *wikisim.Wiki, count int, category string) {
	for i := range count {
		w.Photo(fmt.Sprintf("%s, file %d.jpg", category, i), "", nil, category)
	}
}

// crew has two people, with a photo each, and a portrait of the first.
func crew() *wikisim.Wiki {
	w := wikisim.NewWiki()
	w.Person("Q1", "Sally Ride", addPhoto(w, "Portrait.jpg").Name)
	w.Person("Q2", "Mae Jemison")
	addPhoto(w, "Ride.jpg", "Sally Ride")
	addPhoto(w, "Jemison.jpg", "Mae Jemison")
	return w
}
