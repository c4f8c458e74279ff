package curate

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/frames"
	"waldo/internal/testenv/testservers"
)

func TestCollateRenewsTheSignaturesOfTheFirstRelease(t *testing.T) {
	f := newFixture(t)
	whole, err := photo.Decode(testenv.PersonPicture(1))
	require.NoError(t, err)
	cropped, err := whole.Scale(whole.Bounds().Inset(20), 0.7)
	require.NoError(t, err)
	smaller, err := cropped.JPEG(60)
	require.NoError(t, err)
	images := map[string][]byte{
		"whole":   testenv.PersonPicture(1),
		"copy":    smaller,
		"other":   testenv.PersonPicture(2),
		"damaged": {1},
		"lost":    nil,
	}
	for key, file := range images {
		f.add(shot{key: key, caption: "*Ana Lima* waves at " + key})
		image, width, height := blob.Key("images", file), whole.Width, whole.Height
		if key == "copy" {
			width, height = cropped.Width, cropped.Height
		}
		if file != nil {
			require.NoError(t, f.Blobs.PutKeyed(t.Context(), image, file))
		}
		_, err := f.db.Exec(t.Context(),
			`UPDATE files SET image = $2, width = $3, height = $4, signature = $5 WHERE key = $1`,
			key, image, width, height, make([]byte, 18*18))
		require.NoError(t, err)
	}

	require.NoError(t, f.Collate(t.Context(), f.mine))
	for key := range images {
		assert.Equal(t, key == "copy", f.file(key).Dropped == drop.Duplicate, key)
	}
}

// An album takes generated frames through the catalog as a mine does.
type album struct {
	*fixture
	random *rand.Rand
	items  []source.Item
	frames map[string]catalog.Detections // by stamp
}

func (a *album) newFrame() (stamp string) {
	scale := 1 + a.random.IntN(3)
	stamp = fmt.Sprint(len(a.frames))
	a.frames[stamp] = catalog.Detections{
		Width: 40 * scale, Height: 30 * scale, Signature: frames.Signature(a.random, 3),
	}
	return stamp
}

func (a *album) addItem() {
	key := fmt.Sprint("file ", len(a.frames))
	item := source.Item{Image: source.Image{Key: key, Name: key, Stamp: a.newFrame()}, Described: true}
	a.items = slices.Insert(a.items, a.random.IntN(len(a.items)+1), item)
}

// list lists the items, and takes the changed ones as far as the photo models. A caption names as many people as its
// revision has letters.
func (a *album) list() {
	ctx, t := a.t.Context(), a.t
	for i := range a.items {
		a.items[i].Position = int64(i)
	}
	a.mine.Pass++
	unchanged, err := a.Catalog.SaveChanges(ctx, a.mine, a.items)
	require.NoError(t, err)
	require.NoError(t, a.Catalog.DropUnseen(ctx, a.mine, unchanged))
	_, err = a.db.Exec(ctx, `
		UPDATE files SET stage = 'stored', image = stamp, named = string_to_array(revision, NULL)
		WHERE stage = 'described' AND dropped = ''`)
	require.NoError(t, err)
}

// startAnnotating gives the work of a worker that has read its batch, and has yet to save anything.
func (a *album) startAnnotating() (finish func()) {
	files, err := a.Catalog.ToAnnotate(a.t.Context(), a.mine, catalog.Batch{First: 1, Last: math.MaxInt64})
	require.NoError(a.t, err)
	return func() {
		for _, file := range files {
			require.NoError(a.t, a.Catalog.SavePhoto(a.t.Context(), file.FileRef, a.frames[file.Image], ""))
		}
	}
}

// keptCopies gives, for each annotated photo, the name of the copy that is kept.
func (f *fixture) keptCopies() (kept map[string]string) {
	require.NoError(f.t, f.db.QueryRow(f.t.Context(), `
		SELECT jsonb_object_agg(f.name, CASE WHEN f.dropped = '' THEN f.name ELSE kept.name END)
		FROM files f LEFT JOIN files kept ON kept.id = f.duplicate_of AND kept.dropped = ''
		WHERE f.collection_id = $1 AND could_be_kept(f.stage, f.dropped)`, f.collection.ID).Scan(&kept))
	return kept
}

// keptCopiesAfresh is keptCopies for a new collection of the same photos, which arrive in another order.
func (f *fixture) keptCopiesAfresh(name string) map[string]string {
	fresh := f.in(name, "/photos")
	_, err := f.db.Exec(f.t.Context(), `
		INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution, named, width, height, signature)
		SELECT $2, $3, key, name, position, 0, '', '', '{}', 0, stage, '', '', '', '{}', named, width, height, signature
		FROM files WHERE collection_id = $1 AND could_be_kept(stage, dropped) ORDER BY md5(key)`,
		f.collection.ID, fresh.collection.ID, fresh.mine.SourceID)
	require.NoError(f.t, err)
	require.NoError(f.t, fresh.Collate(f.t.Context(), fresh.mine))
	return fresh.keptCopies()
}

func TestDuplicatesDoNotDependOnWhatCameBefore(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 6))
			a := &album{fixture: newFixture(t), random: random, frames: map[string]catalog.Detections{}}
			for range 70 {
				a.addItem()
			}
			remove := func() source.Item {
				i := random.IntN(len(a.items))
				item := a.items[i]
				a.items = slices.Delete(a.items, i, i+1)
				return item
			}
			var withdrawn []source.Item
			changes := []func(){
				a.addItem,
				func() { withdrawn = append(withdrawn, remove()) },
				func() { a.items, withdrawn = append(withdrawn, a.items...), nil },
				func() { a.items[random.IntN(len(a.items))].Stamp = a.newFrame() },
				func() { a.items[random.IntN(len(a.items))].Revision = "abc"[:random.IntN(3)] },
				func() { slices.Reverse(a.items[random.IntN(len(a.items)):]) },
				func() {
					if file, listed := a.files(catalog.Version{})[remove().Key]; listed {
						require.NoError(t, a.Remove(t.Context(), a.collection.ID, []int64{file.ID}))
					}
				},
			}
			late := func() {}
			for round := range 15 {
				for range random.IntN(5) {
					changes[random.IntN(len(changes))]()
				}
				a.list()
				late()
				late = a.startAnnotating()
				// Otherwise the worker is frozen, and saves its results after the next round's changes.
				if random.IntN(4) > 0 {
					late()
				}
				for range 1 + random.IntN(2) {
					require.NoError(t, a.Collate(t.Context(), a.mine))
				}
				require.Equal(t, a.keptCopiesAfresh(fmt.Sprint("fresh", round)), a.keptCopies(), "round %d", round)
			}
			kept := slices.Compact(slices.Sorted(maps.Values(a.keptCopies())))
			assert.Less(t, len(kept), len(a.keptCopies())-10, "too few copies to test anything")
		})
	}
}

func TestTheFirstOfEqualCopiesIsKeptUnlessAnotherNamesMorePeople(t *testing.T) {
	a := &album{fixture: newFixture(t), random: rand.New(rand.NewPCG(1, 1)), frames: map[string]catalog.Detections{}}
	stamp := a.newFrame()
	for _, key := range []string{"a", "b", "c"} {
		a.items = append(a.items, source.Item{Image: source.Image{Key: key, Name: key, Stamp: stamp}, Described: true})
	}
	expect := func(kept string) {
		a.list()
		a.startAnnotating()()
		require.NoError(t, a.Collate(t.Context(), a.mine))
		assert.Equal(t, map[string]string{"a": kept, "b": kept, "c": kept}, a.keptCopies())
	}
	expect("a")
	slices.Reverse(a.items)
	expect("c")
	a.items[1].Revision = "xy"
	expect("b")
}

func TestForgettingLeavesNoComparison(t *testing.T) {
	f := newFixture(t)
	f.add(adaShot, benShot)
	_, err := f.db.Exec(t.Context(), `UPDATE files SET signature = $1::bytea || int8send(id)`,
		frames.Signature(rand.New(rand.NewPCG(1, 1)), 1)[8:])
	require.NoError(t, err)
	_, err = f.db.Exec(t.Context(), `UPDATE files SET width = 400 WHERE key = $1`, benShot.key)
	require.NoError(t, err)
	require.NoError(t, f.Collate(t.Context(), f.mine))
	var sketch string
	require.NoError(t, f.db.QueryRow(t.Context(), `SELECT encode(sketch, 'hex') FROM comparisons WHERE file_id = $1`,
		f.file(adaShot.key).ID).Scan(&sketch))
	require.Contains(t, f.everything(), sketch)

	erasure, err := f.PlanErasure(t.Context(), Request{File: adaShot.key})
	require.NoError(t, err)
	require.NoError(t, f.Erase(t.Context(), erasure))
	assert.NotContains(t, f.everything(), sketch)
	assert.Equal(t, []string{benShot.key}, f.keys())
}

// The first release has schema 1. Schema 8 has the present signatures, and no comparisons.
func TestVerdictsFromBeforeComparisonsWereStoredAreChecked(t *testing.T) {
	for _, schema := range []int64{1, 8} {
		t.Run(fmt.Sprint("schema ", schema), func(t *testing.T) {
			t.Parallel()
			address := testservers.Database(t)
			db := testservers.Schema(t, address, schema)
			random := rand.New(rand.NewPCG(2, 2))
			same, other := frames.Signature(random, 1), frames.Signature(random, 1000)
			_, err := db.ExecContext(t.Context(), `
				WITH collection AS (INSERT INTO collections (name) VALUES ('album')),
				source AS (INSERT INTO sources (collection_id, origin) VALUES (1, '/photos'))
				INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates,
					thumbnail, stage, dropped, duplicate_of, location, description, attribution, image, width, height,
					signature)
				SELECT 1, 1, name, name, row_number() OVER (), 0, '', '', '{}', 0, 'annotated', dropped, original,
					'', '', '{}', 'images/lost', 40, 30, signature
				FROM (VALUES ('first', '', NULL, $1::bytea), ('known', 'duplicate', 1, $1), ('missed', '', NULL, $1),
					('mistaken', 'duplicate', 1, $2), ('unsigned', 'duplicate', 1, 'short')
				) AS given (name, dropped, original, signature)`, same, other)
			require.NoError(t, err)

			f := fixtureOn(t, address)
			require.NoError(t, f.Collate(t.Context(), f.mine))
			assert.Equal(t, map[string]string{
				"first": "first", "known": "first", "missed": "first", "mistaken": "mistaken", "unsigned": "first",
			}, f.keptCopies())
		})
	}
}
