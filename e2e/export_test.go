package e2e

import (
	"archive/tar"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/export"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
	"waldo/trainer"
)

func (u *user) mineSample(collection string) (dir string) {
	u.t.Helper()
	dir = u.t.TempDir()
	u.run("sample", dir)
	u.run("mine", collection, "--folder", dir)
	u.run("build", collection)
	return dir
}

func TestExportAndImportGiveTheSameSamplesAndScores(t *testing.T) {
	u, out := newUser(t), t.TempDir()
	u.up()
	u.mineSample("mined")
	first, second := filepath.Join(out, "first"), filepath.Join(out, "second")
	u.run("export", "mined", "--out", first)

	u.run("export", "mined", "--out", "s3://waldo/exports/mined")
	u.run("import", "imported", first)
	u.run("export", "imported", "--out", second)
	before, after := testenv.Tree(t, first), testenv.Tree(t, second)
	require.Len(t, after, len(before))
	for path, content := range before {
		if strings.Contains(path, "/") && !strings.HasSuffix(path, ".jpg") {
			assert.Equal(t, content, after[path], path)
		}
	}

	score := func(collection string) string {
		u.run("train", collection, "--preset", "small", "--steps", "3")
		return u.run("eval", collection, "--split", "train", "--json")
	}
	assert.JSONEq(t, score("mined"), score("imported"))
	answers := testenv.Folder(t, map[string]string{"answers.json": `{"000000": {"0": 9}}`}) + "/answers.json"
	report := u.run("eval", "mined", "--split", "train", "--predictions", answers, "--json")
	assert.Zero(t, lines[trainer.Report](t, report)[0].Methods[trainer.Model].Accuracy)

	// A bare node has only the bucket's keys.
	bare, model := newUser(t), filepath.Join(out, "model")
	for name, value := range u.endpoints() {
		if strings.HasPrefix(name, "WALDO_S3") {
			bare.variables = append(bare.variables, name+"="+value)
		}
	}
	bare.run("train", "--from", "s3://waldo/exports/mined", "--out", model, "--preset", "small", "--steps", "2")
	linked := bare.run("link", filepath.Join(first, "data/000000/image.jpg"), "Angela Merkel waves.", "--model", model)
	assert.Contains(t, linked, "Angela Merkel")
	assert.NoDirExists(t, bare.home)
}

func (u *user) database() *pgx.Conn {
	u.t.Helper()
	database, err := pgx.Connect(u.t.Context(), u.endpoints()["WALDO_POSTGRES_URL"])
	require.NoError(u.t, err)
	return database
}

func (u *user) blobs() *blob.Store {
	u.t.Helper()
	e := u.endpoints()
	config := blob.Config{
		URL:       e["WALDO_S3_URL"],
		Region:    e["WALDO_S3_REGION"],
		AccessKey: e["WALDO_S3_ACCESS_KEY"],
		SecretKey: e["WALDO_S3_SECRET_KEY"],
	}
	store, err := blob.Open(u.t.Context(), config, nil)
	require.NoError(u.t, err)
	u.t.Cleanup(store.Close)
	return store
}

// everything gives all rows as text, and the keys of all objects.
func (u *user) everything() (rows string, objects []string) {
	u.t.Helper()
	ctx := u.t.Context()
	err := u.database().QueryRow(ctx, `SELECT schema_to_xml('public', true, false, '')::text`).Scan(&rows)
	require.NoError(u.t, err)
	err = u.blobs().List(ctx, "", func(key string, _ time.Time) error { objects = append(objects, key); return nil })
	require.NoError(u.t, err)
	return rows, objects
}

func TestWhatIsForgottenIsGoneAndStaysGone(t *testing.T) {
	u, wiki := newUser(t), smallWiki()
	site := u.visit(wiki, wikisim.Behaviour{})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true")
	u.up()
	dir := u.mineSample("album")
	u.run("mine", "wiki", "--category", "Grace Hopper")
	out := filepath.Join(t.TempDir(), "export")
	u.run("export", "album", "--out", out)

	assert.Contains(t, u.fail(1, "forget", "--person", "Grace Hopper"), "--yes")
	assert.Contains(t, u.fail(1, "forget", "--person", "Grace Hoper", "--yes"), "Did you mean Grace Hopper")
	u.run("forget", "--person", "Ana Lima", "--unmined")
	u.run("forget", "--person", "Ana Lima", "--unmined", "--lift")
	require.Len(t, u.samples("album"), 11)
	plan := u.run("forget", "--person", "grace hopper", "--yes")
	for _, part := range []string{"album: photos/pair-1.jpg", "wiki: File:Deep.jpg", "album@v1", out} {
		assert.Contains(t, plan, part)
	}
	u.run("forget", "--file", "photos/single-1.jpg", "--yes")
	requireGone := func() {
		rows, objects := u.everything()
		assert.NotRegexp(t, `(?i)hopper|amazing|>Q1<|single-1`, rows)
		for _, key := range objects {
			assert.Contains(t, rows, key, "an object outlived its rows")
		}
		assert.Equal(t, 1, u.status("album").Versions[0].Manifest.Samples())
	}
	requireGone()

	after := filepath.Join(t.TempDir(), "after")
	u.run("export", "album@v1", "--out", after)
	photos, err := filepath.Glob(filepath.Join(after, "data", "*", "image.jpg"))
	require.NoError(t, err)
	assert.Len(t, photos, 1)
	for path, content := range testenv.Tree(t, after) {
		assert.NotRegexp(t, `(?i)hopper|amazing`, content, path)
	}

	// The same image under another name is known too.
	write(t, dir, "again.jpg", string(testenv.Read(t, filepath.Join(dir, "photos/single-1.jpg"))))
	table := string(testenv.Read(t, filepath.Join(dir, "metadata.jsonl")))
	write(t, dir, "metadata.jsonl", table+`{"file_name": "again.jpg", "caption": "Eileen Collins smiles."}`)
	assert.Regexp(t, `\d+ held back`, u.run("mine", "album", "--folder", dir))
	site.TakeLog()
	u.fail(1, "mine", "wiki", "--all")
	assert.Empty(t, downloads(site.TakeLog()))
	assert.NotContains(t, u.bySource("album"), "again.jpg")
	requireGone()
}

func TestFullExportsHoldNoNames(t *testing.T) {
	u, out := newUser(t), t.TempDir()
	u.up()
	u.run("mine", "people", "--folder", testenv.Shared(t, "data/captioned"))
	funnel := u.status("people").Funnel
	assert.Equal(t, 52, funnel.Files)
	assert.True(t, len(funnel.Waiting) == 0 && funnel.Failed == 0)
	assert.GreaterOrEqual(t, funnel.Links, 20)

	u.run("build", "people")
	for _, format := range export.Formats {
		u.run("export", "people", "--format", format, "--out", filepath.Join(out, format))
	}
	files := testenv.Tree(t, out)
	namesOf := map[string][]string{}
	for _, s := range u.samples("people") {
		for _, p := range s.People {
			namesOf[s.Masked] = append(namesOf[s.Masked], p.Name)
		}
	}

	// A name may stand in another sample's credit, so each sample's own records are what must not have it.
	scanned := 0
	for path, masked := range files {
		id, isCaption := strings.CutSuffix(strings.TrimPrefix(path, "waldo/data/"), "/caption.txt")
		if !isCaption {
			continue
		}
		records := recordsOf(t, id, files)
		require.GreaterOrEqual(t, len(records), 14)
		for _, name := range namesOf[masked] {
			word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
			for _, record := range records {
				// Two letters turn up in any few kilobytes of pixels.
				telling := len(name) > 4 || utf8.ValidString(record)
				leaked := telling && strings.Contains(record, name) && word.MatchString(record)
				assert.False(t, leaked, "%s is in sample %s", name, id)
			}
			scanned++
		}
		assert.NotRegexp(t, "Exif|ns.adobe.com|Photoshop", files["waldo/data/"+id+"/image.jpg"])
	}
	assert.Greater(t, scanned, 50)

	u.run("export", "people", "--format", "webdataset", "--out", "s3://waldo/exports/people")
	for name, value := range u.endpoints() {
		t.Setenv(name, value)
	}
	_, job, _ := strings.Cut(string(testenv.Read(t, filepath.Join(testenv.Root(), "docs/datasets.md"))), "```python\n")
	job, _, _ = strings.Cut(job, "```")
	assert.Contains(t, string(testenv.Python(t, []byte(job), "-")), "3, 224, 224]) ")
}

// recordsOf gathers all that the exports say of one sample.
func recordsOf(t *testing.T, id string, files map[string]string) (records []string) {
	t.Helper()
	for path, content := range files {
		switch {
		case strings.Contains(path, id):
			records = append(records, content)
		case strings.HasSuffix(path, ".tar"):
			archive := tar.NewReader(strings.NewReader(content))
			for header, err := archive.Next(); err == nil; header, err = archive.Next() {
				if member, _ := io.ReadAll(archive); strings.HasPrefix(header.Name, id) {
					records = append(records, string(member))
				}
			}
		case strings.HasSuffix(path, ".parquet"):
			rows, err := parquet.Read[any](strings.NewReader(content), int64(len(content)))
			require.NoError(t, err)
			for _, row := range rows {
				if fields := row.(map[string]any); fields["id"] == id {
					delete(fields, "image")
					delete(fields, "features")
					records = append(records, fmt.Sprint(fields))
				}
			}
		case strings.HasSuffix(path, ".csv") || strings.Contains(path, "annotations/"):
			records = append(records, slices.DeleteFunc(strings.Split(content, "\n"), func(line string) bool {
				return !strings.HasPrefix(line, id) && !strings.Contains(line, id+".jpg")
			})...)
		}
	}
	return records
}
