package caption

import (
	"slices"
	"strings"
)

// A Side is where someone is across the photo, as the viewer sees it.
type Side int

// The sides.
const (
	NoSide Side = iota
	Left
	Centre
	Right
)

// A Row is how near the camera someone is. The foreground is Front, and the background is Back.
type Row int

// The rows.
const (
	NoRow Row = iota
	Front
	Middle
	Back
)

// A Level is how high in the photo someone is.
type Level int

// The levels.
const (
	NoLevel Level = iota
	Top
	Bottom
)

// A Posture is seated or standing. Kneeling counts as seated.
type Posture int

// The postures.
const (
	NoPosture Posture = iota
	Seated
	Standing
)

// A Position is what a caption says of where one person is. A zero field was not stated.
type Position struct {
	Side Side
	// FromLeft and FromRight count from 1: "far left" is first from the left. Past 1, a rank comes without a Side.
	FromLeft, FromRight int
	// Listed is the person's place from the left, from 1, in an ordered list of ListLength names. The photo may show
	// people whom the list leaves out.
	Listed, ListLength int
	Row                Row
	Level              Level
	Posture            Posture
}

// Positions are all that a caption says of where its people are.
type Positions struct {
	People []Position
	// LeftOf has {a, b} wherever it follows from the caption that person a is to the left of person b.
	LeftOf [][2]int
}

// Stated reports whether the caption gives any position.
func (p Positions) Stated() bool {
	return len(p.LeftOf) > 0 || slices.ContainsFunc(p.People, func(at Position) bool { return at != Position{} })
}

// MaxPositioned is the most people whose positions are read in one caption. Their pairs grow as its square.
const MaxPositioned = 100

// ReadPositions reads a masked caption, given where each person's masks are.
func ReadPositions(masked string, people [][]Span) Positions {
	if len(people) > MaxPositioned {
		return Positions{People: make([]Position, len(people))}
	}
	r := newPositionReader(tokenize(masked, people), len(people))
	r.readCues()
	r.readBetween()
	r.orderBySides()
	return Positions{People: r.people, LeftOf: r.pairs()}
}

// WithoutPositions is a masked caption less the words that state positions.
func WithoutPositions(masked string) string {
	text := tokenize(masked, nil)
	var rest strings.Builder
	done := 0
	for _, c := range text.cues() {
		rest.WriteString(masked[done:text[c.first].start])
		done = text[c.last].end
	}
	if done == 0 {
		return masked
	}
	rest.WriteString(masked[done:])
	tidy := oneLine(strandedPunctuation.ReplaceAllString(rest.String(), " "))
	return strings.Trim(looseStop.ReplaceAllString(tidy, "$1$2"), " ,;:–—-")
}

// orderBySides derives pairs from sides and ranks.
func (r *positionReader) orderBySides() {
	for a := range r.people {
		for b := range r.people {
			if a != b && (r.statedLeftOf(a, b) || r.leftOfByElimination(a, b)) {
				r.leftOf[a][b] = true
			}
		}
	}
}

// rankFromEdge places "left" between "far left" and "second from left". It is zero where the edge is not named.
func rankFromEdge(rank int, onThatSide bool) float64 {
	if rank == 0 && onThatSide {
		return 1.5
	}
	return float64(rank)
}

func (p Position) fromLeft() float64  { return rankFromEdge(p.FromLeft, p.Side == Left) }
func (p Position) fromRight() float64 { return rankFromEdge(p.FromRight, p.Side == Right) }

func (p Position) horizontal() bool { return p.Side != NoSide || p.FromLeft > 0 || p.FromRight > 0 }

func (r *positionReader) statedLeftOf(a, b int) bool {
	p, q := r.people[a], r.people[b]
	// Counting from an edge may pass the centre, unless enough people are named.
	half := float64(max(len(r.people), 4)) / 2
	sameRow := p.Row == q.Row || p.Row == NoRow || q.Row == NoRow
	switch {
	case p.fromLeft() > 0 && q.fromLeft() > 0:
		return sameRow && p.fromLeft() < q.fromLeft()
	case p.fromRight() > 0 && q.fromRight() > 0:
		return sameRow && p.fromRight() > q.fromRight()
	case p.fromLeft() > 0 && q.fromRight() > 0:
		return p.Side == Left || q.Side == Right || p.fromLeft()+q.fromRight() <= 2*half
	case p.Side == Centre && q.Side == Centre:
		return r.lean[a] < r.lean[b]
	case q.Side == Centre:
		return p.fromLeft() > 0 && p.fromLeft() <= half
	default:
		return p.Side == Centre && q.fromRight() > 0 && q.fromRight() <= half
	}
}

// leftOfByElimination places someone with no stated side against the others of their sentence: in "A (left) greets B",
// B is on the right, and so is C in "A (left), B (centre) and C".
func (r *positionReader) leftOfByElimination(a, b int) bool {
	p, q := r.people[a], r.people[b]
	if p.horizontal() == q.horizontal() || r.leftOf[b][a] {
		return false
	}
	together := r.sharedSentence(a, b)
	count := func(side Side) int {
		return len(filter(together, func(person int) bool { return r.people[person].Side == side }))
	}
	switch {
	case together == nil:
		return false
	case p.Side == Left || q.Side == Right:
		return true
	default:
		return len(together) == 3 && (p.Side == Centre && count(Left) == 1 || q.Side == Centre && count(Right) == 1)
	}
}

// pairs closes the order, and leaves out the pairs on which the caption contradicts itself.
func (r *positionReader) pairs() [][2]int {
	for via := range r.people {
		for a := range r.people {
			for b := range r.people {
				r.leftOf[a][b] = r.leftOf[a][b] || r.leftOf[a][via] && r.leftOf[via][b]
			}
		}
	}
	var pairs [][2]int
	for a := range r.people {
		for b := range r.people {
			if r.leftOf[a][b] && !r.leftOf[b][a] {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	return pairs
}
