// Package builtin links names to boxes without training and without recognising anyone. It adds up three kinds of
// evidence for each pair of a name and a box, and then finds how likely each assignment of all the names is.
package builtin

import (
	"slices"

	"waldo/internal/caption"
	"waldo/internal/dataset"
)

// Name is what users call this model.
const Name = "builtin"

// A Kind is a kind of evidence.
type Kind string

// What can decide a link.
const (
	Position   Kind = "position"   // the caption says where the person is
	Priors     Kind = "priors"     // size, centrality, sharpness and the order of mention
	Appearance Kind = "appearance" // the box looks like the words about the person
	Learned    Kind = "learned"    // what a trained model adds
	// Elimination means that there was no other box, or that other names had better claims to them.
	Elimination Kind = "elimination"
)

// A Reading is what a caption says of each person.
type Reading struct {
	caption.Positions
	// Undecided is true where there is a choice of boxes, and the place of someone is not stated.
	Undecided bool
	// Phrases describe each person, or are empty. All are empty unless the sample is undecided.
	Phrases []string
}

// Read reads a sample's caption.
func Read(s *dataset.Sample) Reading {
	r := Reading{Positions: caption.ReadPositions(s.Caption, s.People), Phrases: make([]string, len(s.People))}
	r.Undecided = len(s.Boxes) > 1 && slices.Contains(r.placed(), false)
	if r.Undecided {
		r.Phrases = phrases(s, r.People)
	}
	return r
}

// Describes reports whether there is a phrase to compare the boxes with.
func (r Reading) Describes() bool {
	return slices.ContainsFunc(r.Phrases, func(phrase string) bool { return phrase != "" })
}

// placed marks the people whose place across the photo is stated.
func (r Reading) placed() []bool {
	placed := make([]bool, len(r.People))
	for person, at := range r.People {
		placed[person] = at.Side != caption.NoSide || at.FromLeft > 0 || at.FromRight > 0
	}
	for _, pair := range r.LeftOf {
		placed[pair[0]], placed[pair[1]] = true, true
	}
	return placed
}

// Evidence is all that speaks for each link in a sample. Every number is in log-odds.
type Evidence struct {
	Terms  [][]Terms // a row for each person, a column for each box
	Absent []float64 // of each person not being pictured

	Learned *Scores // what a trained model adds, or nil

	leftOf  [][2]int
	placed  []bool
	centres []float64
}

// Scores have a number for each person in each box, and for each person being absent.
type Scores struct {
	Links  [][]float64
	Absent []float64
}

// NewScores are all zero.
func NewScores(people, boxes int) *Scores {
	s := &Scores{Links: make([][]float64, people), Absent: make([]float64, people)}
	for person := range s.Links {
		s.Links[person] = make([]float64, boxes)
	}
	return s
}

// Trusting keeps a share of what was learned.
func (e Evidence) Trusting(share float64) Evidence {
	learned := e.Learned
	e.Learned = NewScores(len(e.Terms), len(e.centres))
	for person, row := range learned.Links {
		for box, score := range row {
			e.Learned.Links[person][box] = share * score
		}
		e.Learned.Absent[person] = share * learned.Absent[person]
	}
	return e
}

// The log-odds that someone is not pictured, before counting the boxes.
const (
	absentIfPlaced = -7
	absentIfFirst  = -4
	absentIfLater  = -3
)

// Gather weighs the evidence in a sample that has people and boxes, as a version of the model does. Similarities are
// the cosines of each person's phrase with each box. They, or any person's row, may be nil.
func Gather(version int, s *dataset.Sample, r Reading, similarities [][]float64) Evidence {
	scene, weights := newScene(s), termsOf(version)
	e := Evidence{
		Terms: make([][]Terms, len(s.People)), Absent: make([]float64, len(s.People)),
		leftOf: r.LeftOf, placed: r.placed(), centres: scene.centres,
	}
	for rank, person := range s.MentionOrder() {
		row := make([]Terms, len(s.Boxes))
		for box := range row {
			scene.addPriors(&row[box], box, rank, e.placed[person])
			scene.addPosition(&row[box], box, r.People[person])
		}
		if similarities != nil {
			addAppearance(row, similarities[person])
		}
		for box := range row {
			row[box].weigh(&weights)
		}
		e.Terms[person] = row
		switch {
		case e.placed[person] || r.People[person] != caption.Position{}:
			e.Absent[person] = absentIfPlaced
		case rank == 0:
			e.Absent[person] = absentIfFirst
		default:
			e.Absent[person] = absentIfLater
		}
	}
	return e
}

// score is all the evidence for one link.
func (e Evidence) score(person, box int) float64 {
	score := e.Terms[person][box].Sum()
	if e.Learned != nil {
		score += e.Learned.Links[person][box]
	}
	return score
}

// decidedBy names the evidence that speaks most for a person's box against the next likeliest.
func (e Evidence) decidedBy(person, box int, chances []float64) Kind {
	rival := -1
	for other, chance := range chances {
		if other != box && (rival < 0 || chance > chances[rival]) {
			rival = other
		}
	}
	switch {
	case rival < 0:
		return Elimination
	case e.placed[person]:
		return Position
	case e.score(person, box) <= e.score(person, rival):
		return Elimination
	}
	margins := map[Kind]float64{}
	for i, term := range terms {
		margins[term.kind] += float64(e.Terms[person][box][i] - e.Terms[person][rival][i])
	}
	if e.Learned != nil {
		margins[Learned] = e.Learned.Links[person][box] - e.Learned.Links[person][rival]
	}
	decisive := Priors
	for _, kind := range []Kind{Position, Appearance, Learned} {
		if margins[kind] > margins[decisive] {
			decisive = kind
		}
	}
	return decisive
}
