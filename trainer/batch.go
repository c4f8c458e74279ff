package trainer

import (
	"slices"

	"waldo/internal/link"
	"waldo/internal/model/torch"
)

// A batch is examples side by side. Its people are numbered through all of them, and so are its boxes.
type batch struct {
	examples            []example
	firstName, firstBox []int
	names, boxes        int
}

func newBatch(examples []example) *batch {
	b := &batch{examples: examples}
	for _, e := range examples {
		b.firstName, b.firstBox = append(b.firstName, b.names), append(b.firstBox, b.boxes)
		b.names, b.boxes = b.names+len(e.People), b.boxes+len(e.Boxes)
	}
	return b
}

// grid makes a names × boxes matrix. Pairs from different examples take the value elsewhere.
func (b *batch) grid(s *torch.Scope, elsewhere float32, value func(example, person, box int) float64) torch.Tensor {
	cells := slices.Repeat([]float32{elsewhere}, b.names*b.boxes)
	for i, e := range b.examples {
		for person := range e.People {
			for box := range e.Boxes {
				cells[(b.firstName[i]+person)*b.boxes+b.firstBox[i]+box] = float32(value(i, person, box))
			}
		}
	}
	return s.Floats(cells, b.names, b.boxes)
}

// block cuts one example's own rows and columns out of a names × boxes matrix.
func (b *batch) block(cells []float32, example int) [][]float32 {
	e := b.examples[example]
	rows := make([][]float32, len(e.People))
	for person := range rows {
		rows[person] = cells[(b.firstName[example]+person)*b.boxes+b.firstBox[example]:][:len(e.Boxes)]
	}
	return rows
}

// heuristic marks the pairs that the best rule of thumb would link, where there is a choice.
func (b *batch) heuristic(s *torch.Scope) torch.Tensor {
	guesses := make([][]int, len(b.examples))
	for i, e := range b.examples {
		guesses[i] = []int{link.Unassigned}
		if !e.Trivial() {
			guesses[i] = leftToRightLargest(&e.Sample)
		}
	}
	return b.grid(s, 0, func(i, person, box int) float64 { return is(guesses[i][person] == box) })
}

// A packing lays a batch out for the encoder: each example's tokens, then its boxes.
type packing struct {
	order    []int // from the packed rows to the rows of all tokens followed by all boxes
	lengths  []int
	wanted   []int     // the packed rows of every mention, then of every box
	pooling  []float32 // names × mentions: averages each person's mentions
	mentions int
}

// pack gives each person the rows of their masks, and with clauses the words after each, up to the next.
func (b *batch) pack(clauses bool) packing {
	var p packing
	var tokenOwners, boxRows []int
	token, box := 0, 0
	for _, e := range b.examples {
		box += len(e.tokens)
	}
	for i, e := range b.examples {
		for _, owner := range e.tokenOwners(clauses) {
			if owner != nobody {
				p.wanted, tokenOwners = append(p.wanted, len(p.order)), append(tokenOwners, b.firstName[i]+owner)
			}
			p.order, token = append(p.order, token), token+1
		}
		for range e.Boxes {
			boxRows = append(boxRows, len(p.order))
			p.order, box = append(p.order, box), box+1
		}
		p.lengths = append(p.lengths, e.length())
	}
	p.wanted, p.mentions = append(p.wanted, boxRows...), len(tokenOwners)

	counts := make([]float32, b.names)
	for _, name := range tokenOwners {
		counts[name]++
	}
	p.pooling = make([]float32, b.names*p.mentions)
	for mention, name := range tokenOwners {
		p.pooling[name*p.mentions+mention] = 1 / counts[name]
	}
	return p
}
