package annotate

import (
	"errors"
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
	assert.Equal(t, analysis.PhotoVersion(link.FaceNet), catalog.WithoutPrecision(madeWith["photos"]))
	assert.Equal(t, link.FaceNet.Calibration().Version(link.Defaults), madeWith["links"])
}

func TestResultsRecordTheirPrecisionAndServeAWorkerOfAnother(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPhoto("a", "ba")
	f.mine()
	var photos, faces string
	stored := f.db.QueryRow(t.Context(), `SELECT photo_version, face_version FROM files`)
	require.NoError(t, stored.Scan(&photos, &faces))
	assert.Contains(t, photos, " precision=int8,")
	assert.Contains(t, faces, " precision=int8")

	f.exec(`UPDATE portraits SET face_version = replace(face_version, 'int8', 'float32')`)
	f.exec(`UPDATE files SET photo_version = replace(photo_version, 'int8', 'float32'),
		face_version = replace(face_version, 'int8', 'float32'), caption_version = ' precision=float32'`)
	f.models.trouble = func(string) error { return errors.New("nothing should be looked at again") }
	f.mine()
	assert.Equal(t, []string{"1"}, f.outcomes())
	assert.Equal(t, []string{"ba"}, f.models.embedded)
}
