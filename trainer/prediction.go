package trainer

import (
	"math"
	"slices"

	"waldo/internal/link"
	"waldo/trainer/builtin"
)

// A Prediction is a model's view of one sample.
type Prediction struct {
	Logits   [][]float32 // a row for each person, a column for each box
	Pictured []float64   // each person's chance of being in the photo at all

	guesses []builtin.Guess // where the model has made its own assignment
}

func newPrediction(evidence builtin.Evidence) Prediction {
	const leastChance = 1e-30
	outcome := evidence.Assign()
	p := Prediction{guesses: outcome.Guesses}
	for _, chances := range outcome.Chances {
		logits, pictured := make([]float32, len(chances)), 0.0
		for box, chance := range chances {
			logits[box], pictured = float32(math.Log(max(chance, leastChance))), pictured+chance
		}
		p.Logits, p.Pictured = append(p.Logits, logits), append(p.Pictured, pictured)
	}
	return p
}

// compete lowers a person's odds of a box by the chance that someone else is in it. It is belief propagation on the
// matching, where each rival counts as far as they are pictured.
func (p Prediction) compete() {
	const rounds = 5
	people, boxes := len(p.Logits), len(p.Logits[0])
	odds, claims := make([]float64, people*boxes), make([]float64, people*boxes)
	free := slices.Repeat([]float64{1}, people*boxes)
	for i := range odds {
		odds[i] = p.Confidence(i/boxes, i%boxes) * p.Pictured[i/boxes]
	}
	for range rounds {
		demand := make([]float64, boxes)
		for person := range people {
			// The floor keeps one certain person from taking the last box outright.
			options := max(1-p.Pictured[person], 1e-3)
			for i := person * boxes; i < (person+1)*boxes; i++ {
				options += odds[i] * free[i]
			}
			for i := person * boxes; i < (person+1)*boxes; i++ {
				claims[i] = odds[i] / (options - odds[i]*free[i])
				demand[i%boxes] += claims[i]
			}
		}
		for i := range free {
			free[i] = 1 / (1 + demand[i%boxes] - claims[i])
		}
	}
	for i, share := range free {
		p.Logits[i/boxes][i%boxes] += float32(math.Log(share))
	}
}

// Best gives each person their most similar box, as the paper does.
func (p Prediction) Best() []int {
	boxOf := make([]int, len(p.Logits))
	for person, row := range p.Logits {
		boxOf[person] = slices.Index(row, slices.Max(row))
	}
	return boxOf
}

// Bipartite gives each person a box of their own, or link.Unassigned once the boxes run out.
func (p Prediction) Bipartite() []int {
	return link.Assign(len(p.Logits), len(p.Logits[0]), func(person, box int) float64 {
		return -p.Confidence(person, box) * p.Pictured[person]
	})
}

// Confidence is the chance that a person, if pictured, is in a box.
func (p Prediction) Confidence(person, box int) float64 {
	sum := 0.0
	for _, logit := range p.Logits[person] {
		sum += math.Exp(float64(logit - p.Logits[person][box]))
	}
	return 1 / sum
}
