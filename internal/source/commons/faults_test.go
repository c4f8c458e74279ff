package commons

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/store/catalog"
)

func TestATenthOfAnswersBeingFaultsChangesNothing(t *testing.T) {
	wiki, _ := wikisim.Generate(20, 600, 2, wikisim.Pictures{Person: picture, Nobody: picture})
	addFiles(wiki, 1100, wikisim.GeneratedName(0))
	f := newFixture(t, wiki)
	everything := func() map[string]string {
		return f.query(`
			SELECT name, (candidates, stage, dropped, failure, description, attribution, image)::text
			FROM files WHERE collection_id = $1
			UNION ALL SELECT identity || name, (image, dropped)::text FROM portraits WHERE collection_id = $1`)
	}
	f.mine(wikimedia.Everyone)
	clean := everything()
	require.Len(t, clean, 600+1100+20)

	f.retry.Stall = time.Second
	random, faults := rand.New(rand.NewPCG(3, 3)), 0
	f.site.Behave(wikisim.Behaviour{RetryAfter: 10 * time.Millisecond, Fault: func(wikisim.Request) wikisim.Fault {
		if random.IntN(10) > 0 {
			return ""
		}
		faults++
		return wikisim.Faults[faults%len(wikisim.Faults)]
	}})
	for _, f.collection = range []string{"first", "second"} {
		f.mine(wikimedia.Everyone)
		assert.Equal(t, clean, everything())
	}
	assert.Greater(t, faults, 2*len(wikisim.Faults))
}

func TestABadAnswerForAnImageIsNoVerdict(t *testing.T) {
	faults := []wikisim.Fault{wikisim.Empty, wikisim.WebPage, wikisim.NotFound, wikisim.Forbidden, wikisim.Unrendered}
	f := newFixture(t, crew())
	for _, fault := range faults {
		f.collection = "passing-" + string(fault)
		asked := map[int64]int{}
		f.failWith(fault, func(r wikisim.Request) bool {
			asked[r.File]++
			return r.IsMedia() && asked[r.File] <= 3
		})
		f.mine("Q1")
		assert.Equal(t, map[string]string{"Ride.jpg": "stored"}, f.outcomes(), fault)
		assert.Equal(t, map[string]string{"Portrait.jpg": "stored"}, f.portraits(), fault)

		f.collection = "lasting-" + string(fault)
		f.failWith(fault, wikisim.Request.IsMedia)
		f.mine("Q1")
		assert.Equal(t, map[string]string{"Ride.jpg": "failed"}, f.outcomes(), fault)
		f.site.Behave(wikisim.Behaviour{})
		f.mine("Q1")
		assert.Equal(t, map[string]string{"Ride.jpg": "stored"}, f.outcomes(), fault)
		assert.Equal(t, map[string]string{"Portrait.jpg": "stored"}, f.portraits(), fault)
	}
}

func TestOnlyTheAPISaysThatAnImageIsGone(t *testing.T) {
	wiki := crew()
	wiki.Items["Q1"].Claims["P18"] = []string{"Never uploaded.jpg"}
	f := newFixture(t, wiki)
	// The site changes after the files are described, and before they are downloaded.
	in := f.begin(catalog.Spec{Seeds: []string{"Q1", "Q2"}})
	for done := false; !done; {
		var err error
		done, err = in.Discover(t.Context())
		require.NoError(t, err)
	}
	f.site.Edit(func(w *wikisim.Wiki) {
		w.File("Ride.jpg").Name = "Renamed.jpg"
		delete(w.Files, w.File("Jemison.jpg").ID)
	})
	f.mine("Q1", "Q2")
	assert.Equal(t, map[string]string{"Ride.jpg": "stored", "Jemison.jpg": "missing_image"}, f.outcomes())
	assert.Equal(t, map[string]string{"Never uploaded.jpg": "missing_image"}, f.portraits())
}

func TestAStrayRefusalOrEarlyLagDoesNotEndAMine(t *testing.T) {
	f := newFixture(t, crew())
	count := 0
	f.failWith(wikisim.Forbidden, func(wikisim.Request) bool {
		count++
		return count%2 == 1
	})
	f.mine("Q1")

	count = 0
	f.failWith(wikisim.Lag, func(wikisim.Request) bool {
		count++
		return count <= 10
	})
	f.mine("Q2")
	assert.Equal(t, map[string]string{"Ride.jpg": "stored", "Jemison.jpg": "stored"}, f.outcomes())

	f.failWith(wikisim.Forbidden, func(r wikisim.Request) bool { return r.Form["generator"] != nil })
	assert.ErrorIs(t, f.try(catalog.Spec{Seeds: []string{"Q1"}}), wikimedia.ErrRefused)
}

func TestThreeRepeatsOfATokenEndAMine(t *testing.T) {
	wiki := crew()
	addFiles(wiki, 500, "Sally Ride")
	// A lone file with older uploads is continued within one batch, and a long category from batch to batch.
	wiki.File("Jemison.jpg").Upload = 2
	f := newFixture(t, wiki)
	for _, seed := range []string{"Q1", "Q2"} {
		repeats, most := 0, 1000
		f.failWith(wikisim.Repeat, func(r wikisim.Request) bool {
			if r.Form["continue"] != nil {
				repeats++
			}
			return repeats <= most
		})
		err := f.try(catalog.Spec{Seeds: []string{seed}})
		require.ErrorIs(t, err, wikimedia.ErrEndless)
		require.ErrorAs(t, err, new(source.PermanentError))
		assert.Equal(t, 3, repeats)

		repeats, most = 0, 2
		f.mine(seed)
	}
	assert.Len(t, f.outcomes(), 502)
}

func TestOneBadPageLeavesItsBatchAlone(t *testing.T) {
	wiki := crew()
	wiki.Person("Q3", "Grace Hopper").Breaks = true
	addPhoto(wiki, "Hopper.jpg", "Grace Hopper")
	addPhoto(wiki, "Unlistable.jpg", "Sally Ride").Breaks = "size"
	addPhoto(wiki, "Undescribable.jpg", "Sally Ride").Breaks = "extmetadata"
	addPhoto(wiki, "Deep.jpg", "Sally Ride in 1993")
	wiki.Category("Sally Ride in 1993", "Sally Ride")
	addPhoto(wiki, "Bad portrait.jpg").Breaks = "url"
	wiki.Items["Q2"].Claims["P18"] = []string{"Bad portrait.jpg", "\x1fA|B.jpg"}
	f := newFixture(t, wiki)
	f.mine(wikimedia.Everyone)
	want := map[string]string{
		"Ride.jpg": "stored", "Jemison.jpg": "stored", "Deep.jpg": "stored",
		"Unlistable.jpg": "failed", "Undescribable.jpg": "failed",
	}
	assert.Equal(t, want, f.outcomes())
	assert.Equal(t, map[string]string{"Portrait.jpg": "stored", "Bad portrait.jpg": "", "\x1fA|B.jpg": "missing_image"},
		f.portraits())

	f.site.Edit(func(w *wikisim.Wiki) {
		w.Items["Q3"].Breaks = false
		for _, file := range w.Files {
			file.Breaks = ""
		}
	})
	f.mine(wikimedia.Everyone)
	want["Hopper.jpg"], want["Unlistable.jpg"], want["Undescribable.jpg"] = "stored", "stored", "stored"
	assert.Equal(t, want, f.outcomes())
	assert.Equal(t, "stored", f.portraits()["Bad portrait.jpg"])
}

func TestAnOutageIsBlamedOnNoFile(t *testing.T) {
	f := newFixture(t, crew())
	down := false
	f.failWith(wikisim.Broken, func(r wikisim.Request) bool {
		down = down || r.Form["pageids"] != nil
		return down
	})
	err := f.try(catalog.Spec{Seeds: []string{"Q1"}})
	require.Error(t, err)
	assert.NotErrorAs(t, err, new(source.PermanentError))
	assert.Equal(t, map[string]string{"Ride.jpg": "found"}, f.outcomes())
}
