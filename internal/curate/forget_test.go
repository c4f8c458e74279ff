package curate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
)

func (f *fixture) forget(request Request) Erasure {
	e, err := f.PlanErasure(f.t.Context(), request)
	require.NoError(f.t, err)
	require.NoError(f.t, f.Erase(f.t.Context(), e))
	return e
}

func (f *fixture) refusal(request Request) string {
	_, err := f.PlanErasure(f.t.Context(), request)
	require.Error(f.t, err)
	return err.Error()
}

// mineAgain adds photos in a new pass, and gives how many were held back.
func (f *fixture) mineAgain(shots ...shot) int {
	ctx := f.t.Context()
	require.NoError(f.t, f.Catalog.BeginPass(ctx, f.mine))
	f.mine.Pass++
	f.add(shots...)
	require.NoError(f.t, f.RemoveHeldBack(ctx, f.collection.ID))
	require.NoError(f.t, f.Sweep(ctx))
	funnel, err := f.Catalog.Funnel(ctx, f.collection.ID)
	require.NoError(f.t, err)
	return funnel.HeldBack
}

func names(files []catalog.Trace) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

// everything is every row of every table, and the bytes of every object.
func (f *fixture) everything() string {
	ctx := f.t.Context()
	texts := func(sql string) []string {
		rows, _ := f.db.Query(ctx, sql)
		all, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(f.t, err)
		return all
	}
	var all []string
	for _, table := range texts(`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`) {
		all = append(all, texts(fmt.Sprintf(`SELECT '%s ' || t::text FROM %[1]s t`, table))...)
	}
	for object, err := range f.Blobs.Objects(ctx, "") {
		require.NoError(f.t, err)
		content, err := f.Blobs.Get(ctx, object.Key)
		require.NoError(f.t, err)
		all = append(all, string(content))
	}
	return strings.Join(all, "\n")
}

func TestForgettingLeavesNoFormOfTheNameAndNoPhoto(t *testing.T) {
	f := newFixture(t)
	martha := f.know("Q1", "Martha Hollis", "Marty Vane")
	martha.Gender = "Q6581072"
	f.save(martha)
	portrait, err := f.Blobs.Put(t.Context(), "images", []byte("HER PHOTO, a portrait"))
	require.NoError(t, err)
	_, err = f.db.Exec(t.Context(), `UPDATE portraits SET image = $1`, portrait)
	require.NoError(t, err)
	f.know("Q2", "Tom Hollis")
	f.holdOut(dataset.Sides{"Q1": dataset.Test, "name:martha j hollis": dataset.Test})
	hers := []shot{
		{key: "own", caption: "*Martha Hollis* speaks.", candidates: []string{"Q1"}, links: first},
		{key: "unlinked", caption: "*Marty Vane* reads."},
		{key: "face", caption: "Senator *Hollis* votes.", links: []link.Link{{Identity: "Q1"}}},
		{key: "reversed", caption: "*Ana Lima* with a poster: Hollis, Martha.", links: first},
		{key: "credit", caption: "*Ana Lima* dances.", credit: "marthahollis on Flickr", links: first},
		{key: "edited", caption: "*Martha Hollis* rests.", links: first},
		{key: "recredited", caption: "*Ana Lima* cooks.", credit: "Martha Hollis", links: first},
	}
	for i := range hers {
		hers[i].pixels = "HER PHOTO " + hers[i].key
	}
	others := []shot{
		{key: "tom", caption: "*Tom Hollis* sails to Martha's Vineyard.", links: first},
		{key: "unsure", caption: "*Hollis* leaves."},
	}
	f.add(append(others[:1:1], hers...)...)
	f.review("own", true)
	old := f.build(dataset.Selection{})
	require.Equal(t, map[string]int{dataset.Unscorable: 1}, old.Manifest.LeftOut)
	require.Equal(t, 3, old.Manifest.Genders["female"])
	hers[5].caption, hers[6].credit = "*Rui Costa* rests.", "Anonymous"
	f.add(hers[5], hers[6], others[1])
	elsewhere := f.in("other", "/other")
	elsewhere.add(shot{key: "far", caption: "*Martha J. Hollis* waves.", pixels: "HER PHOTO far"})

	e := f.forget(Request{Person: "martha hollis"})
	assert.Equal(t, []string{"unsure"}, names(e.Possible))
	assert.Equal(t, []string{"album@v1"}, e.Versions)
	requireGone := func() {
		assert.Equal(t, []string{"tom", "unsure"}, f.keys())
		assert.NotRegexp(t, `(?i)martha\W*(j\W*)?hollis|hollis\W+martha|vane|\bQ1\b|HER PHOTO`, f.everything())
	}
	requireGone()
	assert.Contains(t, f.samples(old), "[NAME] sails to Martha's Vineyard.")
	now, err := f.Catalog.VersionByID(t.Context(), old.ID)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"unknown": 1}, now.Manifest.Genders)
	assert.Empty(t, now.Manifest.LeftOut)

	f.save(martha)
	again := append(slices.Clone(hers), shot{key: "new", caption: "*Martha Hollis* is back.", pixels: "HER PHOTO new"})
	assert.Equal(t, len(again), f.mineAgain(append(again, others...)...))
	f.build(dataset.Selection{})
	requireGone()

	f.forget(Request{Person: "Martha Hollis", Possible: true})
	assert.Equal(t, []string{"tom"}, f.keys())
}

func TestForgettingAStageNameLeavesTheEverydayWord(t *testing.T) {
	for name, everyday := range map[string]string{"Pink": "holds pink roses", "The Rock": "sits on the rock"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			star := f.know("", name)
			offered := []string{star.Identity}
			word := shot{key: "word", caption: "*Ana Lima* " + everyday + ".", candidates: offered}
			f.add(word, shot{key: "star", caption: "*" + name + "* performs.", candidates: offered})
			f.forget(Request{Person: name, Possible: true})
			assert.Equal(t, []string{"word"}, f.keys())

			f.save(star)
			held := f.mineAgain(word, shot{key: "later", caption: "*Rui Costa* " + everyday + ".", candidates: offered},
				shot{key: "back", caption: "*Rui Costa* greets *" + name + "*.", candidates: offered})
			assert.Equal(t, 1, held)
			assert.Equal(t, []string{"later", "word"}, f.keys())
			assert.NotContains(t, f.everything(), star.Identity)
		})
	}
}

func TestANamesakeStaysAndSoDoesWhatWasOnlyPossible(t *testing.T) {
	f := newFixture(t)
	people := []source.Person{f.know("Q1", "John Smith"), f.know("Q2", "John Smith")}
	shots := []shot{
		{key: "one", caption: "*John Smith* bats.", candidates: []string{"Q1"}},
		{key: "two", caption: "*John Smith* sings.", candidates: []string{"Q2"}},
		{key: "unsure", caption: "*John Smith* waves."},
	}
	f.add(shots...)
	assert.Regexp(t, `(?s)ambiguous.*\(Q1\), in album.*\(Q2\)`, f.refusal(Request{Person: "John Smith"}))

	assert.Equal(t, []string{"unsure"}, names(f.forget(Request{Person: "Q1"}).Possible))
	f.save(people...)
	shots[2].credit = "A change that leaves the name as it was"
	f.mineAgain(append(shots, shot{key: "new", caption: "*John Smith* bows.", candidates: []string{"Q2"}})...)
	assert.Equal(t, []string{"new", "two", "unsure"}, f.keys())
}

func TestAFileThatWasOnlyPossibleIsNotSparedAnotherName(t *testing.T) {
	f := newFixture(t)
	longer := shot{key: "longer", caption: "*Ana Lima Berg* waves."}
	f.know("Q1", "Ana Lima")
	f.add(longer, shot{key: "rui", caption: "*Rui Costa* waves."})
	f.forget(Request{Person: "Ana Lima"})
	f.forget(Request{Person: "Rui Costa"})
	longer.caption = "*Ana Lima Berg* waves again."
	assert.Zero(t, f.mineAgain(longer))
	longer.credit = "Rui Costa"
	assert.Equal(t, 1, f.mineAgain(longer))
}

func TestReviewersAndAnEditThatWasNeverReadMakeAFileCertain(t *testing.T) {
	f := newFixture(t)
	hers := []string{f.know("", "Martha Hollis").Identity}
	f.add(shot{key: "seen", caption: "*Hollis* at the fair.", candidates: hers},
		shot{key: "not pictured", caption: "*Hollis* is late.", candidates: hers},
		shot{key: "edited", caption: "*Martha Hollis* rests."})
	f.answer("seen", 0, review.Answer(1), "one", "two")
	f.answer("not pictured", 0, review.NotPictured, "one", "two")
	edit := source.Item{Image: source.Image{Key: "edited", Name: "edited"}, Revision: "2", Dropped: drop.DeletionTag}
	require.NoError(t, f.Catalog.SaveListing(t.Context(), f.mine, []source.Item{edit}, false))

	f.forget(Request{Person: "Martha Hollis"})
	assert.Equal(t, []string{"not pictured"}, f.keys())
	assert.NotRegexp(t, `(?i)martha`, f.everything())
}

func TestACollectionSettlesWhichPersonOrFileIsMeant(t *testing.T) {
	f := newFixture(t)
	other := f.in("other", "/other")
	var shots []shot
	for _, each := range []*fixture{f, other} {
		offered := []string{each.know("", "Ana Lima").Identity}
		shots = []shot{
			{key: "IMG_1.jpg", caption: "*Rui Costa* sings.", pixels: each.collection.Name + "1"},
			{key: "IMG_2.jpg", caption: "*Ana Lima* sings.", pixels: each.collection.Name + "2", candidates: offered},
		}
		each.add(shots...)
	}
	assert.Regexp(t, `(?s)/photos/IMG_1.jpg, in album.*/other/IMG_1.jpg, in other.*--collection`,
		f.refusal(Request{File: "IMG_1.jpg"}))
	assert.Contains(t, f.refusal(Request{File: "IMG_1.jpg", Collection: "third"}), "third")

	f.forget(Request{File: "IMG_1.jpg", Collection: "album"})
	f.forget(Request{Person: "Ana Lima", Collection: "album", Possible: true})
	assert.Empty(t, f.keys())
	other.know("", "Ana Lima")
	assert.Zero(t, other.mineAgain(shots...))
	assert.Equal(t, []string{"IMG_1.jpg", "IMG_2.jpg"}, other.keys())
	assert.Equal(t, "name:ana lima", other.file("IMG_2.jpg").People[0].Identity)
}

func TestANameThatMatchesNobodyFailsWithNearNames(t *testing.T) {
	f := newFixture(t)
	f.know("Q1", "Martha Hollis")
	f.add(shot{key: "a", caption: "*Hollis* waves."}, shot{key: "b", caption: "*Rui Costa* waves."})
	assert.Contains(t, f.refusal(Request{Person: "Marta Holis"}), "Did you mean Martha Hollis?")
	assert.Contains(t, f.refusal(Request{Person: "Costa"}), "Did you mean Rui Costa?")
	assert.Contains(t, f.refusal(Request{Person: "Hollis"}), "Martha Hollis (Q1)")
	assert.Contains(t, f.refusal(Request{Person: "Q7"}), "--unmined")
	assert.Contains(t, f.refusal(Request{Person: " ?"}), "needs a name")

	f.add(shot{key: "c", caption: "*Costa* sings."})
	assert.Regexp(t, `(?s)Costa \(name:costa\).*Rui Costa`, f.refusal(Request{Person: "Costa"}))
	f.forget(Request{Person: "name:costa"})
	assert.Equal(t, []string{"a", "b"}, f.keys())
}

func TestOnlyABlockOfSomeoneUnminedCanBeLifted(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	shots := []shot{{key: "rui", caption: "*Rui Costa* waves."}, {key: "ana", caption: "*Ana Lima* waves."}}
	f.add(shots[0])
	assert.ErrorContains(t, f.Block(ctx, "Rui Costa"), "leave out --unmined")
	f.forget(Request{Person: "Rui Costa"})
	require.NoError(t, f.Block(ctx, "Ana Lima"))
	require.NoError(t, f.Block(ctx, "Ana Lima"))
	assert.Equal(t, 2, f.mineAgain(shots...))
	assert.NotRegexp(t, `(?i)lima|costa`, f.everything())

	assert.ErrorContains(t, f.Lift(ctx, "Rui Costa"), "only such a block")
	require.NoError(t, f.Lift(ctx, "Lima, Ana"))
	assert.Equal(t, 1, f.mineAgain(shots...))
	assert.Equal(t, []string{"ana"}, f.keys())
}

func TestAFileEditedToNameSomeoneForgottenIsNotDescribedForEver(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add(shot{key: "edited", caption: "*Ana Lima* waves."}, shot{key: "kept", caption: "*Ana Lima* bows."})
	version := f.build(dataset.Selection{})
	require.NoError(t, f.Block(ctx, "Rui Costa"))

	item := source.Item{Image: source.Image{Key: "edited", Name: "edited", Stamp: "1"}, Revision: "2"}
	require.NoError(t, f.Catalog.SaveListing(ctx, f.mine, []source.Item{item}, false))
	item.Described, item.Description = true, "Ana Lima waves to Rui Costa."
	require.NoError(t, f.Catalog.SaveListing(ctx, f.mine, []source.Item{item}, false))
	waiting, err := f.Catalog.ToDescribe(ctx, f.mine.SourceID, 1, 10)
	require.NoError(t, err)
	assert.Empty(t, waiting)

	require.NoError(t, f.RemoveHeldBack(ctx, f.collection.ID))
	assert.Equal(t, drop.Forgotten, f.file("edited").Dropped)
	assert.NotContains(t, f.everything(), "Costa")
	assert.Len(t, f.samples(version), 2, "a mine takes nothing out of a version")
	assert.Equal(t, 1, f.build(dataset.Selection{}).Manifest.Samples())

	f.forget(Request{File: "edited"})
	assert.Equal(t, []string{"kept"}, f.keys())
	assert.Len(t, f.samples(version), 1)
}

func TestSomeoneCanBeForgottenByAFormerIdAndStaysSoUnderALaterOne(t *testing.T) {
	f := newFixture(t)
	person := f.know("Q1", "Ana Lima")
	person.Identity, person.Former = "Q2", []string{"Q1"}
	f.save(person)
	f.add(shot{key: "a", caption: "*Ana Lima* waves."})
	_, err := f.db.Exec(t.Context(), `
		UPDATE mines SET spec = spec || '{"seeds": ["Q1", "Анна Лима"]}';
		INSERT INTO seeds SELECT id, 'Анна Лима', collection_id, 'Q2' FROM sources`)
	require.NoError(t, err)
	f.forget(Request{Person: "Q1"})
	assert.Empty(t, f.keys())
	assert.NotRegexp(t, `Q1|Лима`, f.everything())

	person.Identity, person.Name, person.Former = "Q3", "Ana Berg", []string{"Q1"}
	f.save(person)
	assert.NotContains(t, f.everything(), "Berg")
}
