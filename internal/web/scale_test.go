package web

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// multiply adds copies of the first file with names, words and probabilities of their own, and puts them in a version.
// The first thirtieth have their own images, and two verdicts each. The test split is a fortieth.
var multiply = []string{
	`INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
		stage, dropped, location, description, attribution, text, people, named, image, width, height, boxes, faces,
		links, why, link_due)
	SELECT collection_id, source_id, n, 'File:Reception ' || md5(n::text) || '.jpg', n, pass, revision, stamp,
		candidates, thumbnail, stage, dropped, location, description, attribution, text || ' ' || md5(n || 'a'), people,
		ARRAY['Q' || n % 50000, named[2]], CASE WHEN n < $1 / 30 THEN 'images/' || n ELSE pictures[1 + n % 199] END,
		width, height, boxes, faces, jsonb_set(links, '{0,probability}', to_jsonb(0.6 + n % 40 / 100.0)), why, false
	FROM files, generate_series(1, $1::integer) n, (SELECT array_agg(image) AS pictures FROM files) stored
	WHERE id = 1`,
	`INSERT INTO people SELECT 1, 'Q' || n, 'Person ' || md5(n::text), '{}', '', '{}'
	FROM generate_series(1, $1 / 6) n`,
	`INSERT INTO members (version_id, sample, file_id, split, shard, image, features)
	SELECT 1, 'copy' || id, id, CASE id % 40 WHEN 0 THEN 'test' WHEN 1 THEN 'val' ELSE 'train' END, 0, image, ''
	FROM files WHERE id > 200 AND $1 > 0`,
	`WITH made AS (
		INSERT INTO claims (collection_id, image, identity, box)
		SELECT 1, image, people -> 0 ->> 'identity', boxes -> 0 FROM files
		WHERE length(image) < 20 AND $1 > 0 RETURNING id)
	INSERT INTO verdicts SELECT id, reviewer, id % 50 > 0 OR reviewer = 'first'
	FROM made, unnest(ARRAY['first', 'second']) reviewer`,
}

// BenchmarkPages prints how long each page takes with 300,000 samples, and how soon after a key press Chromium has the
// next link and its pictures. Run it with -benchtime 1x.
func BenchmarkPages(b *testing.B) {
	f := newFixture(b)
	f.knowHopper("name:grace hopper")
	for range 200 {
		f.add("Commodore *Grace Hopper* (left) talks with astronaut *Eileen Collins* at a reception in the Johnson "+
			"Space Center in Houston, a week before the launch.", 0.9)
	}
	f.train("short")
	f.exec(`DELETE FROM members`)
	for _, statement := range multiply {
		f.exec(statement, 300_000)
	}
	f.exec(`VACUUM ANALYZE`)
	v := f.reviewer("first")
	for b.Loop() {
		for _, page := range []string{
			"", "/gallery", "/gallery?after=290000", "/gallery?q=collins", "/gallery?q=houston+launch+week",
			"/gallery?q=nowhere", "/gallery?q=c4ca4238&show=all", "/gallery?split=test",
			"/gallery?split=train&q=hopper",
			"/gallery?why=no_portrait", "/gallery?why=no_face_found", "/gallery?probability=-0.7",
			"/gallery?verdict=unreviewed", "/gallery?verdict=disputed", "/gallery?show=cropped", "/people/Q77",
			"/people/name:eileen%20collins", "/files/1", "/statistics", "/models/short", "/review",
			"/review?queue=unlinked", "/answers", "/answers?list=disagreements",
		} {
			fmt.Printf("%6d ms  %s\n", median(3, func() time.Duration {
				started := time.Now()
				require.Equal(b, http.StatusOK, v.get("/c/album"+page).status, page)
				return time.Since(started)
			}).Milliseconds(), page)
		}
		tab := f.browse()
		fmt.Printf("%6d ms  from a key to the next link\n", median(21, func() time.Duration {
			tab.Await(answersOpen)
			tab.Do(chromedp.Evaluate(
				`addEventListener("keydown", () => (sessionStorage.pressed = Date.now()), true)`, nil))
			// Asking the page while it loads would slow it.
			tab.Do(chromedp.KeyEvent("y"), chromedp.Sleep(time.Second))
			var milliseconds float64
			tab.Do(chromedp.Evaluate(`performance.timeOrigin - sessionStorage.pressed +
				performance.getEntriesByType("navigation")[0].loadEventStart`, &milliseconds))
			return time.Duration(milliseconds) * time.Millisecond
		}).Milliseconds())
	}
}

func median(count int, measure func() time.Duration) time.Duration {
	times := make([]time.Duration, count)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return times[count/2]
}
