package annotate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/review"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/store/catalog"
)

func TestEveryNameIsLinkedOrExplained(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPortrait("b", "b")
	f.addPortrait("c", "cx")
	f.addPhoto("a b", "xa")
	f.addPhoto("a|b c d", "dcb")
	f.addPhoto("d a", "ad")
	f.addPhoto("e a", "a")
	f.mine()
	assert.Equal(t,
		[]string{"1 no_face_near_enough", "b2 unusable_portrait no_portrait", "no_portrait 0", "no_portrait 0"},
		f.outcomes())

	ctx, third := t.Context(), f.summaries()[2]
	q := review.Question{Photo: third.Photo(), Person: third.Links[0].Person}
	require.NoError(t, f.Catalog.SaveVerdicts(ctx, f.Mine.CollectionID, q, "reviewer", q.Verdicts(review.Wrong)))
	summary, err := f.Catalog.Unlinked(ctx, f.Mine.CollectionID)
	require.NoError(t, err)
	assert.Equal(t, catalog.Unlinked{
		Why: map[link.Why]int{link.NoFaceNearEnough: 1, link.UnusablePortrait: 1, link.NoPortrait: 3, link.Rejected: 1},
		// The only face beside e's name is taken.
		WantedPortraits: []catalog.WantedPerson{{Name: "d", Photos: 2}, {Name: "c", Photos: 1}},
	}, summary)
}

func TestOnlyWhatHasChangedIsEmbeddedAndLinkedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPhoto("a b", "ab")
	f.addPhoto("c d", "dc")
	f.addPhoto("c|e", "cx")
	f.mine()
	assert.Equal(t, []string{"ab"}, f.models.embedded)
	assert.Empty(t, f.mine())

	f.addPortrait("c", "c")
	assert.Subset(t, []int64{2, 3}, f.mine())
	assert.ElementsMatch(t, []string{"ab", "dc", "cx"}, f.models.embedded)
	assert.Equal(t, []string{"0 no_portrait", "1 no_portrait", "c0"}, f.outcomes())

	f.exec(`DELETE FROM portraits WHERE identity = 'a'`)
	assert.Subset(t, []int64{1}, f.mine())
	assert.Equal(t, "no_portrait no_portrait", f.outcomes()[0])

	f.Mine.Spec.Link.Threshold = 0.001
	assert.Equal(t, []int64{1, 2, 3}, f.mine())
	assert.Equal(t, "no_face_near_enough no_portrait", f.outcomes()[1])
	assert.Len(t, f.models.embedded, 3)
}

func TestPhotosOfSomeoneAloneStandInForAPortrait(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPhoto("a b", "ba")
	f.addPhoto("a", "a")
	f.mine()
	assert.Equal(t, []string{"no_portrait no_portrait", "no_portrait"}, f.outcomes())
	f.addPhoto("a", "a")
	f.mine()
	assert.Equal(t, []string{"1 no_portrait", "0", "0"}, f.outcomes())
	f.exec(`DELETE FROM files WHERE id = 2`)
	f.mine()
	assert.Equal(t, []string{"no_portrait no_portrait", "no_portrait"}, f.outcomes())
}

func TestLinksAreTheSameWhateverLedUpToThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 1))
	someone := func() string { return string(rune('a' + random.IntN(4))) }
	for range 25 {
		switch a, b := someone(), someone(); random.IntN(7) {
		case 0:
			f.addPortrait(a, a)
		case 1:
			f.exec(`DELETE FROM portraits WHERE identity = $1`, a)
		case 2:
			f.exec(`UPDATE files SET dropped = 'deleted' WHERE id = $1`, random.IntN(f.files+1))
		case 3, 4:
			f.addPhoto(a, a)
		default:
			f.addPhoto(a+" x", b+a)
		}
		f.mine()
		stepByStep := f.summaries()
		f.exec(`DELETE FROM exemplars; UPDATE files SET link_due = true`)
		f.link()
		require.Equal(t, f.summaries(), stepByStep)
	}
}

func TestTheFirstChoiceOfModelHoldsUntilTheUserChangesIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.models.choice = analysis.FaceChoice{Model: link.Dlib, Obstacle: errors.New("refused")}
	f.addPortrait("a", "a")
	f.addPhoto("a", "xa")
	f.mine()
	f.models.choice = analysis.FaceChoice{Model: link.FaceNet}
	f.addPhoto("a", "ax")
	f.mine()
	model, err := f.Catalog.FaceModel(t.Context(), f.Mine.CollectionID)
	require.NoError(t, err)
	assert.Equal(t, link.Dlib, model)

	// The files of a source that is not being mined are not sent back, and the two models' embeddings differ in length.
	require.NoError(t, f.Catalog.SetFaceModel(t.Context(), f.Mine.CollectionID, link.FaceNet))
	f.link()
	assert.Equal(t, []string{"1", "0"}, f.outcomes())
	assert.Len(t, f.models.embedded, 4)

	f.mine()
	assert.Equal(t, []string{"1", "0"}, f.outcomes())
	madeWith, err := f.Catalog.MadeWith(t.Context(), f.Mine.CollectionID)
	require.NoError(t, err)
	assert.Equal(t, analysis.PhotoVersion(link.FaceNet), madeWith["photos"])
	assert.Equal(t, link.FaceNet.Calibration().Version(link.Defaults), madeWith["links"])
}

// Each round changes one file of 300,000, which name 30,000 people, and times the linking that ends a mine.
func BenchmarkLinkingAfterOneChange(b *testing.B) {
	const files, people = 300_000, 30_000
	f := newFixture(b)
	f.addPortrait("a", "a")
	f.addPhoto("a b", "abc")
	f.mine()
	f.exec(`ALTER TABLE files DISABLE TRIGGER USER`)
	f.exec(`INSERT INTO people SELECT 1, 'p' || n, 'p' || n, '{}', '', '{}' FROM generate_series(0, $1) n`, people)
	f.exec(`
		INSERT INTO portraits (collection_id, identity, source_id, name, location, stamp, image, face_version,
			embedding)
		SELECT 1, 'p' || n, source_id, name, '', '', image, face_version, embedding
		FROM portraits, generate_series(0, $1) n`, people)
	f.exec(`
		INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution, people, named, image, boxes, faces, face_count,
			face_version, link_version, links, why, link_due)
		SELECT 1, source_id, 'copy ' || n, '', n, 0, '', '', '{}', 0, stage, '', '', repeat('word ', 60), '{}',
			jsonb_set(people, '{0,identity}', to_jsonb('p' || n % $2)), ARRAY['p' || n % $2, 'b'], image, boxes, faces,
			face_count, face_version, link_version, links, why, false
		FROM files, generate_series(1, $1) n`, files, people)
	f.exec(`ALTER TABLE files ENABLE TRIGGER USER; DELETE FROM changed_references; ANALYZE`)
	for n := 1; b.Loop(); n++ {
		f.exec(`UPDATE files SET people = jsonb_set(people, '{1,name}', '"another"') WHERE key = $1 AND source_id = 1`,
			fmt.Sprint("copy ", n))
		require.NotEmpty(b, f.link())
	}
}
