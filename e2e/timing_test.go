package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
)

// multiply copies a collection's kept files until there are count more, with people who appear in circles of eight, and
// every tenth with one of three famous ones.
const multiply = `
	WITH kept AS (SELECT *, row_number() OVER () - 1 AS place, count(*) OVER () AS total FROM files WHERE dropped = '')
	INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
		stage, dropped, location, description, attribution, caption_version, text, people, named, verbs, image,
		width, height, photo_version, boxes, faces, face_count, features, signature, link_version, links)
	SELECT collection_id, source_id, 'copy' || n, 'copy' || n, 100 + n, pass, revision, stamp, candidates, thumbnail,
		stage, dropped, location, description, attribution, caption_version, text, everyone.people, everyone.named,
		verbs, image, width, height, photo_version, boxes, faces, face_count, features,
		(SELECT substr(string_agg(sha256((n || ' ' || i)::bytea), ''), 1, length(signature))
			FROM generate_series(0, 31) i), link_version, links
	FROM generate_series(1, $1::integer) n JOIN kept ON place = n % total, LATERAL (
		SELECT jsonb_agg(person - 'candidates' - 'read_as' || jsonb_build_object('identity', id)) AS people,
			array_agg(id) AS named
		FROM jsonb_array_elements(kept.people) WITH ORDINALITY AS p (person, i), LATERAL (
			SELECT CASE WHEN i = 2 AND n % 10 = 0 THEN 'famous' || n % 3 ELSE n / 20 || '/' || (n + 3 * i) % 8 END AS id
		) chosen
	) everyone`

// BenchmarkEveryCommand prints the time and memory of each command, on the sample with more and more generated
// rows. Run it with -benchtime 1x.
func BenchmarkEveryCommand(b *testing.B) {
	// What reads every image or runs the model takes time in proportion, and too much of it for the largest size.
	const mostImages = 5_000
	for _, count := range []int{0, mostImages, 300_000} {
		b.Run(fmt.Sprint(count, "more"), func(b *testing.B) {
			for b.Loop() {
				u := newUser(b)
				u.up()
				sample := u.mineSample("large")
				u.run("train", "large", "--preset", "small", "--steps", "1", "--as", "model")
				_, err := u.database().Exec(b.Context(), multiply, count)
				require.NoError(b, err)
				_, err = u.database().Exec(b.Context(), "VACUUM ANALYZE")
				require.NoError(b, err)

				u.timeRows()
				if count <= mostImages {
					u.timeImages()
					u.timeInspecting(sample, 1+count/50)
				}
				u.timed("forget a file", "forget", "--file", "photos/unnamed.jpg", "--yes")
				u.timed("forget a person in most files", "forget", "--person", "Eileen Collins", "--possible", "--yes")
				u.timeListing(count + 1)
			}
		})
	}
}

func (u *user) timed(label string, arguments ...string) { u.command(arguments...).timed(label) }

func (p *process) timed(label string) {
	p.t.Helper()
	started := time.Now()
	p.Stdout = io.Discard
	p.start().output()
	fmt.Printf("%8.2f s %5d MB  %s\n", time.Since(started).Seconds(),
		p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss/1024, label)
}

func (u *user) timeInspecting(sample string, count int) {
	captions := u.command("inspect", "caption")
	const caption = "Eileen Collins (left) talks with Grace Hopper at the Johnson Space Center in Houston.\n"
	captions.Stdin = strings.NewReader(strings.Repeat(caption, count))
	captions.timed(fmt.Sprint("inspect caption, of ", count))
	photos := slices.Repeat([]string{filepath.Join(sample, "photos", "pair-1.jpg")}, count)
	u.timed(fmt.Sprint("inspect photo, of ", count), append([]string{"inspect", "photo"}, photos...)...)
}

func (u *user) timeRows() {
	predictions := filepath.Join(u.t.TempDir(), "predictions.json")
	u.timed("build", "build", "large")
	u.timed("status", "status")
	u.timed("samples", "samples", "large", "--json")
	require.NoError(u.t, os.WriteFile(predictions, []byte(`{"000000": {"0": 0}}`), 0o600))
	u.timed("eval --predictions, on the training split", "eval", "large", "--split", "train", "--predictions",
		predictions)
	u.timed("doctor", "doctor")
	u.timed("cancel", "cancel", "large")
	u.timed("retry, which collates and links again", "retry", "large")
}

func (u *user) timeImages() {
	out := u.t.TempDir()
	for _, format := range []string{"waldo", "webdataset", "parquet", "coco"} {
		u.timed("export as "+format, "export", "large", "--format", format, "--out", filepath.Join(out, format))
	}
	u.timed("import", "import", "imported", filepath.Join(out, "waldo"))
	u.timed("train one step, and score", "train", "large", "--preset", "small", "--steps", "1")
	u.timed("train one step from the export", "train", "--from", filepath.Join(out, "waldo"), "--out", u.t.TempDir(),
		"--preset", "small", "--steps", "1")
	u.timed("eval", "eval", "large", "--split", "train")
}

func (u *user) timeListing(count int) {
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, "%d.jpg,%s speaks at a conference.\n", i, wikisim.GeneratedName(i/10))
	}
	dir := u.t.TempDir()
	require.NoError(u.t,
		os.WriteFile(filepath.Join(dir, "metadata.csv"), []byte("file_name,caption\n"+rows.String()), 0o600))
	u.timed("list a folder", "mine", "listed", "--folder", dir, "--until", "metadata")
	u.timed("list it again", "mine", "listed", "--folder", dir, "--until", "metadata")
}
