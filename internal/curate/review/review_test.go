package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/caption"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

func boxAt(left float64) geom.Box { return geom.Box{X1: left, X2: left + 0.3, Y2: 1} }

func TestClaimsFollowTheBoxNotItsExactEdges(t *testing.T) {
	at := func(identity string, left float64) Claim { return Claim{"image", identity, boxAt(left)} }
	assert.True(t, at("a", 0).Same(at("a", 0.05)))
	assert.False(t, at("a", 0).Same(at("a", 0.3)))
	assert.False(t, at("a", 0).Same(at("b", 0)))
}

// trio names three people, and has three boxes. Faces have put the first two people in the first two boxes.
var trio = Photo{
	Image:  "image",
	People: []caption.Person{{Identity: "a"}, {Identity: "b"}, {Identity: "c"}},
	Boxes:  []geom.Box{boxAt(0), boxAt(0.35), boxAt(0.7)},
	Links:  []link.Link{{Person: 0, Box: 0, Probability: 0.9}, {Person: 1, Box: 1, Probability: 0.8}},
}

// given stores answers about trio's people, each person's from the reviewers "0", "1" and so on.
func given(answers map[int][]Answer) Reviews {
	var stored []Review
	for person, byReviewer := range answers {
		for reviewer, answer := range byReviewer {
			for _, verdict := range (Question{trio, person}).Verdicts(answer) {
				verdicts := Verdicts{string(rune('0' + reviewer)): verdict.Accepted}
				stored = append(stored, Review{int64(len(stored)), verdict.Claim, verdicts})
			}
		}
	}
	return Reviews{"image": stored}
}

func TestLabels(t *testing.T) {
	type boxes = map[int]int
	for name, c := range map[string]struct {
		answers        map[int][]Answer
		links          boxes
		absent, agreed []int
	}{
		"no answers":           {nil, boxes{0: 0, 1: 1}, []int{2}, nil},
		"one yes":              {map[int][]Answer{0: {0}}, boxes{0: 0, 1: 1}, []int{2}, nil},
		"two yeses":            {map[int][]Answer{0: {0, 0}}, boxes{0: 0, 1: 1}, []int{2}, []int{0}},
		"one no of three":      {map[int][]Answer{0: {0, 0, Wrong}}, boxes{1: 1}, nil, nil},
		"moved by one":         {map[int][]Answer{0: {2}}, boxes{1: 1}, nil, nil},
		"moved by two":         {map[int][]Answer{0: {2, 2}}, boxes{0: 2, 1: 1}, nil, []int{0}},
		"moved apart":          {map[int][]Answer{0: {2, NotPictured}}, boxes{1: 1}, nil, nil},
		"moved onto another":   {map[int][]Answer{0: {1, 1}}, boxes{0: 1}, nil, []int{0}},
		"swapped":              {map[int][]Answer{0: {1, 1}, 1: {0, 0}}, boxes{0: 1, 1: 0}, nil, []int{0, 1}},
		"two people in a box":  {map[int][]Answer{0: {1, 1}, 1: {1, 1}}, boxes{}, nil, nil},
		"added by one":         {map[int][]Answer{2: {2}}, boxes{0: 0, 1: 1}, nil, nil},
		"added by two":         {map[int][]Answer{2: {2, 2}}, boxes{0: 0, 1: 1, 2: 2}, nil, []int{2}},
		"not pictured, by two": {map[int][]Answer{0: {NotPictured, NotPictured}}, boxes{1: 1}, []int{0}, []int{0}},
	} {
		labels := given(c.answers).Labels(trio, []int{2})
		links := boxes{}
		for _, l := range labels.Links {
			links[l.Person] = l.Box
		}
		assert.Equal(t, c.links, links, name)
		assert.Equal(t, c.absent, labels.Absent, name)
		assert.Equal(t, c.agreed, labels.Agreed, name)
	}
}

func TestLabelsSurviveRelinking(t *testing.T) {
	reviews := given(map[int][]Answer{0: {2, 2}, 1: {1, 1}})
	for _, links := range [][]link.Link{nil, {{Person: 0, Box: 1}}, {{Person: 2, Box: 2}}} {
		relinked := trio
		relinked.Links = links
		// Another detector lists the boxes in another order, with other edges.
		relinked.Boxes = []geom.Box{boxAt(0.68), boxAt(0.36), boxAt(0.01)}
		labels := reviews.Labels(relinked, nil)
		assert.Contains(t, labels.Links, link.Link{Person: 0, Box: 0})
		assert.Contains(t, labels.Links, link.Link{Person: 1, Box: 1})
	}
}

func TestTwoNamesWithOneCandidateKeepTheirOwnVerdicts(t *testing.T) {
	p := trio
	p.People = []caption.Person{{Identity: "a", Candidates: []string{"x"}}, {Identity: "b", Candidates: []string{"x"}}}
	p.Links = []link.Link{{Identity: "x"}}
	reviews := Reviews{"image": {{1, Claim{"image", "x", boxAt(0)}, Verdicts{"first": true, "second": true}}}}
	assert.Equal(t, Labels{Links: p.Links, Agreed: []int{0}}, reviews.Labels(p, nil))
}

func TestAStatedPositionContradictsALink(t *testing.T) {
	for text, want := range map[string][]int{
		"Ann (left) greets Bob and Cat.":     nil,
		"Ann (right) greets Bob and Cat.":    {0, 1},
		"From left: Bob, Ann and Cat.":       {0, 1},
		"Ann greets Bob, while Cat looks on": nil,
	} {
		p := trio
		p.People, p.Links = slices.Clone(trio.People), slices.Clone(trio.Links)
		for i, name := range []string{"Ann", "Bob", "Cat"} {
			at := strings.Index(text, name)
			p.People[i].Mentions = []caption.Span{{at, at + len(name)}}
		}
		p.FlagContradictions(text)
		for _, l := range p.Links {
			assert.Equal(t, slices.Contains(want, l.Person), l.Contradicted, text)
		}
	}
}
