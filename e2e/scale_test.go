package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
	"waldo/internal/wikisim"
)

// BenchmarkMetadataCrawl lists and describes a generated site with the limits lifted. Run it with -benchtime 1x.
func BenchmarkMetadataCrawl(b *testing.B) {
	for _, people := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(people, "people"), func(b *testing.B) {
			u := newUser(b)
			wiki, _ := wikisim.Generate(people, 10*people, 0, pictures)
			u.visit(wiki, wikisim.Behaviour{Unlogged: true})
			u.up("--queues", "")
			worker := u.start("worker", "--queues", "crawl")
			worker.awaitSaying("Serving")
			for b.Loop() {
				u.run("mine", "all", "--all", "--no-limits", "--until", "metadata")
			}
			require.Equal(b, 10*people, u.status("all").Funnel.Files)
			b.ReportMetric(peakMegabytes(b, worker), "worker-MB")
			worker.signal(syscall.SIGTERM)
			longest := 0
			for _, history := range u.histories() {
				longest = max(longest, len(history.GetEvents()))
			}
			b.ReportMetric(float64(longest), "events")
		})
	}
}

func peakMegabytes(tb testing.TB, p *process) float64 {
	tb.Helper()
	_, after, _ := strings.Cut(string(testenv.Read(tb, fmt.Sprintf("/proc/%d/status", p.Process.Pid))), "VmHWM:")
	var kilobytes float64
	_, err := fmt.Sscan(after, &kilobytes)
	require.NoError(tb, err)
	return kilobytes / 1024
}

// multiply copies a collection's kept files until there are count more, with people who appear in circles of eight, and
// every tenth with one of three famous ones.
const multiply = `
	WITH kept AS (SELECT *, row_number() OVER () - 1 AS place, count(*) OVER () AS total FROM files WHERE dropped = '')
	INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail, stage, dropped,
		location, description, attribution, caption_version, text, people, named, verbs, image, width, height, photo_version,
		boxes, faces, face_count, features, signature, link_version, links)
	SELECT collection_id, source_id, 'copy' || n, 'copy' || n, 100 + n, pass, revision, stamp, candidates, thumbnail, stage, dropped,
		location, description, attribution, caption_version, text, people,
		ARRAY(SELECT CASE WHEN i = 2 AND n % 10 = 0 THEN 'famous' || n % 3 ELSE n / 20 || '/' || (n + 3 * i) % 8 END
			FROM generate_series(1, cardinality(named)) i),
		verbs, image, width, height, photo_version, boxes, faces, face_count, features, signature, link_version, links
	FROM generate_series(1, $1::integer) n JOIN kept ON place = n % total`

// BenchmarkLargeCollection builds a version of generated rows, and times the slowest page. Run it with -benchtime 1x.
func BenchmarkLargeCollection(b *testing.B) {
	for _, count := range []int{30_000, 300_000} {
		b.Run(fmt.Sprint(count, "samples"), func(b *testing.B) {
			u := newUser(b)
			u.up()
			u.mineSample("large")
			u.run("train", "large", "--preset", "small", "--steps", "1", "--as", "model")
			_, err := u.database().Exec(b.Context(), multiply, count)
			require.NoError(b, err)
			_, err = u.database().Exec(b.Context(), "VACUUM ANALYZE")
			require.NoError(b, err)
			for b.Loop() {
				build := u.start("build", "large")
				b.Log(build.output())
				b.ReportMetric(float64(build.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "build-MB")
			}
			base, slowest := u.serve()[0]+"c/large", time.Duration(0)
			for _, page := range []string{
				"", "/gallery", "/gallery?split=test", "/gallery?split=train&show=unlinked", "/gallery?person=Grace+Hopper", "/gallery?person=Nobody+Known",
				"/gallery?show=cropped", "/gallery?show=failed", "/gallery?show=unlinked", "/files/20000", "/statistics", "/models/model", "/review",
			} {
				started := time.Now()
				status, _ := fetch(b, http.DefaultClient, http.MethodGet, base+page, func(r *http.Request) { r.Header.Set("Cookie", "waldo_reviewer=first") })
				require.Equal(b, http.StatusOK, status, page)
				slowest = max(slowest, time.Since(started))
				b.Log(page, time.Since(started))
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-page-ms")
		})
	}
}
