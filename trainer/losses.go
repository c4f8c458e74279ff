package trainer

import (
	"math"
	"slices"

	"waldo/internal/model/torch"
)

// The losses beyond the paper's three.
const (
	presence   = "presence"
	transport  = "transport"
	assignment = "assignment" // the only loss of the correction head
)

// A loss is one term of the objective.
type loss struct {
	name  string
	value torch.Tensor
}

// losses gives the terms that the run uses and the batch has material for.
func losses(s *torch.Scope, c Config, b *batch, out scores) []loss {
	var terms []loss
	add := func(name string, wanted bool, compute func(*torch.Scope, *batch, scores) (torch.Tensor, bool)) {
		if !wanted {
			return
		}
		if value, ok := compute(s, b, out); ok {
			terms = append(terms, loss{name, value})
		}
	}
	add(Intra, c.uses(Intra), intraLoss)
	add(Inter, c.uses(Inter), interLoss)
	add(Null, c.uses(Null), nullLoss)
	add(presence, c.guided(), presenceLoss)
	add(transport, c.Transport, transportLoss)
	return terms
}

// intraLoss is the paper's equation 2: cross-entropy over a link's boxes, and over its names.
func intraLoss(s *torch.Scope, b *batch, out scores) (torch.Tensor, bool) {
	const otherPhoto = -1e9
	count := 0.0
	truth := b.grid(s, 0, func(i, person, box int) float64 {
		linked, ok := b.examples[i].Links[person]
		hit := is(ok && linked == box && !b.examples[i].Trivial())
		count += hit
		return hit
	})
	logits := out.links.Add(b.grid(s, otherPhoto, func(int, int, int) float64 { return 0 }))
	return logits.LogSoftmax(1).Add(logits.LogSoftmax(0)).Mul(truth).Sum().Scale(-1 / count), count > 0
}

// interLoss tells the one box of a trivial sample from another person's.
func interLoss(s *torch.Scope, b *batch, out scores) (torch.Tensor, bool) {
	signs := make([]float32, b.names*b.boxes)
	for i, e := range b.examples {
		if e.Trivial() {
			b.block(signs, i)[0][0] = float32(1 - 2*is(e.swapped))
		}
	}
	return binaryLoss(s, out.links.Reshape(-1), signs)
}

// nullLoss draws background boxes to the null name and pushes linked ones away, in photos that have both.
func nullLoss(s *torch.Scope, b *batch, out scores) (torch.Tensor, bool) {
	signs := make([]float32, b.boxes)
	for i, e := range b.examples {
		if len(e.Background) == 0 || len(e.Links) == 0 {
			continue
		}
		for _, box := range e.Background {
			signs[b.firstBox[i]+box] = 1
		}
		for _, box := range e.Links {
			signs[b.firstBox[i]+box] = -1
		}
	}
	return binaryLoss(s, out.unnamed, signs)
}

// presenceLoss tells the people in the photo from those who are only spoken of.
func presenceLoss(s *torch.Scope, b *batch, out scores) (torch.Tensor, bool) {
	signs := make([]float32, b.names)
	for i, e := range b.examples {
		for person := range e.Links {
			signs[b.firstName[i]+person] = float32(is(!e.swapped))
		}
		for _, person := range e.Absent {
			signs[b.firstName[i]+person] = -1
		}
	}
	return binaryLoss(s, out.pictured, signs)
}

// binaryLoss is the mean binary cross-entropy of the logits whose sign is 1 (true) or -1 (false).
func binaryLoss(s *torch.Scope, logits torch.Tensor, signs []float32) (torch.Tensor, bool) {
	var chosen []int
	for i, sign := range signs {
		if sign != 0 {
			chosen = append(chosen, i)
		}
	}
	if len(chosen) == 0 {
		return torch.Tensor{}, false
	}
	return logits.Mul(s.Floats(signs)).Rows(s.Indices(chosen)).LogSigmoid().Sum().Scale(-1 / float64(len(chosen))), true
}

// transportLoss is the cosine distance under the cheapest plan for moving names onto boxes, at UNITER's weight.
func transportLoss(s *torch.Scope, b *batch, out scores) (torch.Tensor, bool) {
	const weight = 0.1
	cosines := out.cosines.Values()
	plans := make([][][]float64, len(b.examples))
	count := 0.0
	for i, e := range b.examples {
		plans[i] = cheapestPlan(b.block(cosines, i))
		count += is(!e.Trivial())
	}
	plan := b.grid(s, 0, func(i, person, box int) float64 {
		return is(!b.examples[i].Trivial()) * plans[i][person][box]
	})
	return out.cosines.Scale(-1).Shift(1).Mul(plan).Sum().Scale(weight / count), count > 0
}

// cheapestPlan is optimal transport between uniform weights, by the inexact proximal point method.
func cheapestPlan(cosines [][]float32) [][]float64 {
	const beta, rounds = 0.5, 50
	names, boxes := float64(len(cosines)), float64(len(cosines[0]))
	plan := make([][]float64, len(cosines))
	for person := range plan {
		plan[person] = slices.Repeat([]float64{1}, len(cosines[0]))
	}
	columnScale := slices.Repeat([]float64{1 / boxes}, len(cosines[0]))
	for range rounds {
		columnSums := make([]float64, len(columnScale))
		for person, row := range plan {
			sum := 0.0
			for box := range row {
				row[box] *= math.Exp(float64(cosines[person][box]-1) / beta)
				sum += row[box] * columnScale[box]
			}
			for box := range row {
				row[box] /= names * sum
				columnSums[box] += row[box]
			}
		}
		for box, sum := range columnSums {
			columnScale[box] = 1 / (boxes * sum)
			for _, row := range plan {
				row[box] *= columnScale[box]
			}
		}
	}
	return plan
}
