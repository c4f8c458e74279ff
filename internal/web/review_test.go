package web

import (
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
)

type answers = map[string]review.Answer

// threeLinks has three photos with one link each.
func threeLinks(t *testing.T, reviewers ...string) *fixture {
	f := newFixture(t, reviewers...)
	f.add("*Grace Hopper* reads.", 0.9)
	f.add("*Eileen Collins* waves.", 0.9)
	f.add("*Sally Ride* smiles.", 0.9)
	return f
}

func TestAnAnswerIsSavedUnderTheNameThatItsPageShows(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	page := f.reviewer("First")
	page.post("/c/album/reviewer", url.Values{"name": {"second"}})
	assert.Contains(t, page.press("yes").body, "Reviewing as second")
	assert.Equal(t, answers{"first": 0}, f.answers(1))

	f = threeLinks(t, "first", "second")
	page = f.reviewer("first")
	page.get("/?token=" + f.Gate["second"])
	page.press("no")
	assert.Equal(t, answers{"first": review.Wrong}, f.answers(1))
	forged := url.Values{"reviewer": {"first"}, "proof": {f.Gate.sign("second").Proof}, "answer": {"undo"}}
	assert.Equal(t, http.StatusForbidden, page.post("/c/album/review/1/0", forged).status)
}

func TestUndoAndSkip(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	undone := f.reviewer("first").press("1").press("undo")
	assert.Contains(t, undone.body, "Is this Grace Hopper?")
	assert.Empty(t, f.answers(1))

	end := undone.press("skip").press("yes").press("yes")
	assert.Contains(t, end.body, "Nothing is left")
	assert.Empty(t, f.answers(1))
	assert.Contains(t, end.get("/c/album/review").body, "Nothing is left", "a skip lasts")
	assert.Contains(t, f.reviewer("second").body, "Is this Grace Hopper?")
	assert.Contains(t, f.reviewer("third").body, "Is this Grace Hopper?", "a skip takes nobody's place")
	assert.Contains(t, end.press("undo").body, "Is this Sally Ride?")
}

func TestEachLinkGoesToTwoOfThreeReviewers(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	pages := make([]*visitor, 3)
	var opening sync.WaitGroup
	for i := range pages {
		opening.Go(func() { pages[i] = f.reviewer(fmt.Sprint("reviewer ", i)) })
	}
	opening.Wait()
	assert.ElementsMatch(t, []string{"/c/album/review/1/0", "/c/album/review/1/0", "/c/album/review/2/0"},
		[]string{pages[0].path, pages[1].path, pages[2].path})
	for range 3 {
		for i, page := range pages {
			if page.path != "/c/album/review" {
				pages[i] = page.press("yes")
			}
		}
	}
	for id := range int64(3) {
		assert.Len(t, f.answers(id+1), 2)
	}
}

func TestALinkThatAReviewerLeftGoesToAnother(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	f.reviewer("first")
	f.reviewer("second")
	third := f.reviewer("third").press("yes")
	f.exec(`UPDATE assignments SET expires_at = now()`)
	assert.Equal(t, "/c/album/review/1/0", third.press("yes").path)
}

func TestAnAnswerToALinkThatHasChangedIsRefused(t *testing.T) {
	t.Parallel()
	f := threeLinks(t)
	page := f.reviewer("first")
	f.exec(`UPDATE files SET links = jsonb_set(links, '{0,box}', '1')`)
	assert.Equal(t, http.StatusConflict, page.press("yes").status)
	assert.Empty(t, f.answers(1))
}

func TestHeldOutAndContradictedLinksComeFirstEvenAfterAVerifiedBuild(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i := range 40 {
		f.add(fmt.Sprintf("*Ana Lim%c%c* sings.", 'a'+i%26, 'a'+i/26), 0.9)
	}
	build := func(selection dataset.Selection) {
		_, err := f.Build(t.Context(), f.mine.CollectionID, selection)
		require.NoError(t, err)
	}
	question := func(card string) string { return "/c/album/review/" + card[:len(card)-len(".jpg")] + "/0" }
	build(dataset.Selection{})
	inTest := f.owner().get("/c/album/gallery?split=test").cards()
	inTrain := f.owner().get("/c/album/gallery?split=train").cards()
	require.Len(t, inTest, 4)
	f.exec(`UPDATE files SET links = jsonb_set(links, '{0,contradicted}', 'true') WHERE name = ANY($1)`,
		[]string{inTest[3], inTrain[20]})
	for _, name := range []string{"first", "second"} {
		page := f.reviewer(name)
		assert.Equal(t, question(inTest[3]), page.path)
		page.press("yes")
	}

	build(dataset.Selection{Verified: true})
	page := f.reviewer("first")
	for _, card := range inTest[:3] {
		assert.Equal(t, question(card), page.path)
		page = page.press("yes")
	}
	for range 4 {
		page = page.press("skip")
	}
	assert.Equal(t, question(inTrain[20]), page.path)
}

func TestReviewersPutLinksRight(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.add("*Grace Hopper* meets *Eileen Collins* and *Sally Ride*.", 0.9)
	first := f.reviewer("first").press("3")
	unlinked := first.get("/c/album/review?queue=unlinked")
	assert.Contains(t, unlinked.body, "Which box is Eileen Collins?")
	unlinked.press("0").press("absent")

	// The second reviewer is asked about what the first has added, without looking for it.
	f.reviewer("second").press("0").press("1").press("3")
	file := first.get("/c/album/files/1").body
	assert.Regexp(
		t,
		`(?s)Grace Hopper.*by two reviewers.*Eileen Collins.*by two reviewers.*Sally Ride.*no portrait`,
		file,
	)

	own := first.get("/c/album/answers").body
	assert.Regexp(t, `(?s)first</th><td class="number">3<.*Sally Ride.*not pictured.*box 1.*box 4`, own)
	assert.Regexp(t, `(?s)<b>0</b> links reviewed once.*<b>1</b> twice.*100.0%</b> agreement.*<b>0.0%`, own)
	disputes := first.get("/c/album/answers?list=disagreements").body
	assert.Regexp(t, `(?s)Sally Ride.*first: not pictured.*second: box 2`, disputes)
	assert.NotContains(t, disputes, "Eileen")

	f.reviewer("second").get("/c/album/review/1/2").press("absent")
	assert.Contains(t, first.get("/c/album/files/1").body, "Not pictured, as two reviewers agree.")
	assert.NotContains(t, first.get("/c/album/answers?list=disagreements").body, "Sally")
}
