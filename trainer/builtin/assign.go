package builtin

import (
	"cmp"
	"math"
	"slices"

	"waldo/internal/link"
)

const (
	// beamWidth assignments are kept while searching. That is all of them for up to three names among five boxes.
	beamWidth = 256
	// outOfOrder is the cost, in log-odds, of each pair that is not in the order that the caption states.
	outOfOrder = 8
)

// A Guess is one person's box, or link.Unassigned.
type Guess struct {
	Box        int
	Confidence float64 // the chance that the box, or the lack of one, is right
	DecidedBy  Kind    // empty without a box
}

// An Outcome is what the evidence comes to.
type Outcome struct {
	Chances [][]float64 // of each person being in each box; what a row lacks of 1 is the chance of being in none
	Guesses []Guess     // no two people have the same box
}

// An assignment gives boxes to the first few people.
type assignment struct {
	boxOf  []int
	score  float64
	faults int // pairs out of order
}

// Assign lets the people compete for the boxes, under the order that the caption states.
func (e Evidence) Assign() Outcome {
	beam := e.search(nil)
	chances, _ := e.chances(beam)
	out, people, absent := Outcome{Chances: chances.Links}, len(e.Terms), chances.Absent

	// The answer is the assignment with the most right links to expect. Nobody is left out for a small chance of
	// absence, even one that is larger than that of each box, nor because someone must be where boxes are too few.
	mustBeAbsent := max(1-float64(len(e.centres))/float64(people), 0)
	expected := func(a assignment) float64 {
		right := -float64(a.faults * people)
		for person, box := range a.boxOf {
			if box != link.Unassigned {
				right += out.Chances[person][box]
			} else if absent[person] > (1+mustBeAbsent)/2 {
				right += absent[person]
			}
		}
		return right
	}
	best := slices.MaxFunc(beam, func(a, b assignment) int { return cmp.Compare(expected(a), expected(b)) })
	for person, box := range best.boxOf {
		guess := Guess{Box: box, Confidence: absent[person]}
		if box != link.Unassigned {
			guess.Confidence, guess.DecidedBy = out.Chances[person][box], e.decidedBy(person, box, out.Chances[person])
		}
		out.Guesses = append(out.Guesses, guess)
	}
	return out
}

// Loss is the negative log-likelihood of what is known of a sample, and its gradient by the learned scores. People who
// are neither linked nor absent may be anywhere.
func (e Evidence) Loss(links map[int]int, absent []int) (loss float64, gradient *Scores) {
	known := map[int]int{}
	for _, person := range absent {
		known[person] = link.Unassigned
	}
	taken := map[int]bool{}
	for person := range e.Terms {
		// Of two names that are linked to one box, the first keeps it.
		if box, linked := links[person]; linked && !taken[box] {
			known[person], taken[box] = box, true
		}
	}
	gradient, logTotal := e.chances(e.search(nil))
	given, logGiven := e.chances(e.search(known))
	for person, row := range gradient.Links {
		gradient.Absent[person] -= given.Absent[person]
		// Raising one box's score lowers the shares of the person's other boxes.
		for box, logChance := range e.logChances(person) {
			row[box] += gradient.Absent[person]*math.Exp(logChance) - given.Links[person][box]
		}
	}
	return max(logTotal-logGiven, 0), gradient
}

// chances sums over assignments. It also gives the logarithm of their total weight.
func (e Evidence) chances(beam []assignment) (chances *Scores, logTotal float64) {
	chances, total := NewScores(len(e.Terms), len(e.centres)), 0.0
	for _, a := range beam {
		total += math.Exp(a.score - beam[0].score)
	}
	for _, a := range beam {
		chance := math.Exp(a.score-beam[0].score) / total
		for person, box := range a.boxOf {
			if box == link.Unassigned {
				chances.Absent[person] += chance
			} else {
				chances.Links[person][box] += chance
			}
		}
	}
	return chances, beam[0].score + math.Log(total)
}

// An extension gives the next person a box in one of the beam's assignments.
type extension struct {
	parent, box, faults int
	score               float64
}

// search is a beam search for the likeliest assignments, best first, among those that give some people known boxes.
func (e Evidence) search(known map[int]int) []assignment {
	beam := []assignment{{}}
	for person := range e.Terms {
		extensions := e.extensions(beam, person, known)
		slices.SortFunc(extensions, func(a, b extension) int { return cmp.Compare(b.score, a.score) })
		next := make([]assignment, min(len(extensions), beamWidth))
		for i := range next {
			x, parent := extensions[i], beam[extensions[i].parent]
			next[i] = assignment{slices.Concat(parent.boxOf, []int{x.box}), x.score, parent.faults + x.faults}
		}
		beam = next
	}
	return beam
}

func (e Evidence) extensions(beam []assignment, person int, known map[int]int) (extensions []extension) {
	scores, absent := e.logChances(person), e.Absent[person]
	if e.Learned != nil {
		absent += e.Learned.Absent[person]
	}
	own, isKnown := known[person]
	ruledOut := slices.Repeat([]bool{isKnown}, len(scores))
	for other, box := range known {
		if box != link.Unassigned {
			ruledOut[box] = other != person
		}
	}
	pairs := slices.DeleteFunc(
		slices.Clone(e.leftOf),
		func(pair [2]int) bool { return max(pair[0], pair[1]) != person },
	)
	trial, taken := make([]int, person+1), make([]bool, len(scores))
	for parent, a := range beam {
		if !isKnown || own == link.Unassigned {
			extensions = append(extensions, extension{parent, link.Unassigned, 0, a.score + absent})
		}
		copy(trial, a.boxOf)
		copy(taken, ruledOut)
		for _, box := range a.boxOf {
			if box != link.Unassigned {
				taken[box] = true
			}
		}
		for box, score := range scores {
			if taken[box] {
				continue
			}
			trial[person] = box
			faults := 0
			for _, pair := range pairs {
				if isReversed(pair, trial, e.centres) {
					faults++
				}
			}
			extensions = append(
				extensions,
				extension{parent, box, faults, a.score + score - outOfOrder*float64(faults)},
			)
		}
	}
	return extensions
}

// logChances are those of each box for a person who is pictured, and has no rival.
func (e Evidence) logChances(person int) []float64 {
	scores := make([]float64, len(e.centres))
	for box := range scores {
		scores[box] = e.score(person, box)
	}
	top, sum := slices.Max(scores), 0.0
	for _, score := range scores {
		sum += math.Exp(score - top)
	}
	for box := range scores {
		scores[box] -= top + math.Log(sum)
	}
	return scores
}

// isReversed reports whether the first of two people has a box to the right of the second's.
func isReversed(pair [2]int, boxOf []int, centres []float64) bool {
	a, b := boxOf[pair[0]], boxOf[pair[1]]
	return a != link.Unassigned && b != link.Unassigned && centres[a] > centres[b]
}
