package builtin

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// sample makes a person of each @ in a caption.
func sample(text string, boxes ...geom.Box) *dataset.Sample {
	s := &dataset.Sample{Caption: strings.ReplaceAll(text, "@", caption.Mask), Boxes: boxes}
	for _, at := range regexp.MustCompile(regexp.QuoteMeta(caption.Mask)).FindAllStringIndex(s.Caption, -1) {
		s.People = append(s.People, []caption.Span{caption.Span(at)})
	}
	return s
}

// line is people of one size, side by side.
func line(count int) (boxes []geom.Box) {
	for i := range count {
		boxes = append(
			boxes,
			geom.Box{X1: float64(i) / float64(count), Y1: 0.2, X2: float64(i+1) / float64(count), Y2: 1},
		)
	}
	return boxes
}

func guess(s *dataset.Sample, similarities ...[]float64) []Guess {
	return Gather(Version, s, Read(s), similarities).Assign().Guesses
}

func boxesOf(guesses []Guess) (boxes []int) {
	for _, g := range guesses {
		boxes = append(boxes, g.Box)
	}
	return boxes
}

func TestStatedPositionsDecide(t *testing.T) {
	bystander := geom.Box{X1: 0, Y1: 0.3, X2: 0.04, Y2: 0.5}
	rows := []geom.Box{
		{X1: 0.1, Y1: 0.1, X2: 0.4, Y2: 0.7}, {X1: 0.6, Y1: 0.1, X2: 0.9, Y2: 0.7},
		{X1: 0.15, Y1: 0.45, X2: 0.45, Y2: 1}, {X1: 0.55, Y1: 0.45, X2: 0.85, Y2: 1},
	}
	for _, c := range []struct {
		text  string
		boxes []geom.Box
		want  []int
	}{
		{"@ (right) greets @.", line(2), []int{1, 0}},
		{"@, second from right, at a fair.", line(5), []int{3}},
		{"@ (centre), flanked by @ (right) and @.", line(3), []int{1, 2, 0}},
		{"From right: @, @, @ and @.", line(4), []int{3, 2, 1, 0}},
		{"@ (left) and @ (right).", append(line(2), bystander), []int{0, 1}},
		{"Front row, from left: @ and @. Back row, from left: @ and @.", rows, []int{2, 3, 0, 1}},
		{"@ (standing) with @ (seated).", []geom.Box{rows[2], rows[1]}, []int{1, 0}},
	} {
		guesses := guess(sample(c.text, c.boxes...))
		assert.Equal(t, c.want, boxesOf(guesses), c.text)
		assert.Equal(t, Position, guesses[0].DecidedBy, c.text)
	}
}

func TestAListStaysInOrderWhateverTheBoxes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		names := 2 + random.IntN(11)
		boxes := make([]geom.Box, max(names-1+random.IntN(6), 1))
		for i := range boxes {
			x, width := 0.8*random.Float64(), 0.05+0.15*random.Float64()
			boxes[i] = geom.Box{X1: x, Y1: 0.5 * random.Float64(), X2: x + width, Y2: 1}
		}
		reached, linked := -1.0, 0
		for _, g := range guess(sample("Left to right: "+strings.Repeat("@, ", names-1)+"@.", boxes...)) {
			if g.Box != link.Unassigned {
				require.Greater(t, centreX(boxes[g.Box]), reached)
				reached, linked = centreX(boxes[g.Box]), linked+1
			}
		}
		assert.Equal(t, min(names, len(boxes)), linked)
	}
}

func TestPriorsAppearanceAndElimination(t *testing.T) {
	large, small := geom.Box{X1: 0.4, X2: 0.9, Y2: 1}, geom.Box{Y1: 0.4, X2: 0.3, Y2: 1}
	s := sample("@ in a red hat waves at @.", small, large)
	guesses := guess(s)
	assert.Equal(t, []int{1, 0}, boxesOf(guesses))
	assert.Equal(t, []Kind{Priors, Elimination}, []Kind{guesses[0].DecidedBy, guesses[1].DecidedBy})

	guesses = guess(s, []float64{0.15, -0.05}, nil)
	assert.Equal(t, []int{0, 1}, boxesOf(guesses))
	assert.Equal(t, Appearance, guesses[0].DecidedBy)

	s = sample("@ waves.", line(2)...)
	assert.InDelta(t, 0.5, guess(s)[0].Confidence, 0.02, "nothing tells the two apart")
	s.Faces = []*geom.Face{{Sharpness: 5}, {Sharpness: 500}}
	assert.Equal(t, 1, guess(s)[0].Box)

	guesses = guess(sample("@ talks about @.", large))
	assert.Equal(t, []int{0, link.Unassigned}, boxesOf(guesses))
	assert.NotEqual(t, link.Unassigned, guess(sample("@ waves.", line(90)...))[0].Box, "a crowd is no sign of absence")
}

func TestSomeoneCutOffByTheFrameIsLessLikelyTheSubject(t *testing.T) {
	cut, whole := geom.Box{X2: 0.32, Y2: 1}, geom.Box{X1: 0.67, X2: 0.97, Y2: 0.9}
	s := sample("@ waves.", cut, whole)
	assert.Equal(t, 1, guess(s)[0].Box)
	assert.Equal(t, 0, Gather(1, s, Read(s), nil).Assign().Guesses[0].Box, "version 1 went by size")
	assert.Equal(t, 0, guess(sample("@ (left) waves.", cut, whole))[0].Box)
}

func TestAChainOfNamesLeansFurtherFromLeftToRight(t *testing.T) {
	inOrder := func(text string) float64 {
		first := guess(sample(text, line(2)...))[0]
		require.Equal(t, 0, first.Box)
		return first.Confidence
	}
	for _, text := range []string{"@ and @ at a fair.", "@, @.", "@ and Sen. @ at a fair.", "@ & @"} {
		assert.Greater(t, inOrder(text), inOrder("@ tackles @.")+0.05, text)
	}
}

func TestPhrases(t *testing.T) {
	for text, want := range map[string][]string{
		"@ in a red hat waves at @.":                {"a person in a red hat waves", ""},
		"Goalkeeper @ dives as @ shoots.":           {"a goalkeeper dives", "a person shoots"},
		"@ comforts @. The crowd cheers.":           {"a person comforts", ""},
		"@ and @ attend a premiere.":                {"", ""},
		"@ and first lady @ attend a premiere.":     {"", "a first lady"},
		"@ and @ in a blue dress":                   {"", "a person in a blue dress"},
		"@, seated, plays the cello":                {"a seated person plays the cello"},
		"@ (left) in a red hat talks to @ (right).": {"", ""},
	} {
		assert.Equal(t, want, Read(sample(text, line(3)...)).Phrases, text)
	}
	assert.False(t, Read(sample("@ in a red hat", line(1)...)).Describes(), "one box leaves no choice")
}

func TestTheGradientIsThatOfTheLoss(t *testing.T) {
	s := sample("@ (left) greets @ while @ speaks of @.", line(3)...)
	e := Gather(Version, s, Read(s), nil)
	e.Learned = NewScores(4, 3)
	links, absent := map[int]int{1: 2}, []int{3}
	before, gradient := e.Loss(links, absent)
	check := func(score *float64, want float64) {
		const step = 1e-6
		*score += step
		after, _ := e.Loss(links, absent)
		*score -= step
		assert.InDelta(t, want, (after-before)/step, 1e-4)
	}
	require.Positive(t, before)
	for person, row := range gradient.Links {
		check(&e.Learned.Absent[person], gradient.Absent[person])
		for box := range row {
			check(&e.Learned.Links[person][box], row[box])
		}
	}
}
