package trainer

import (
	"math"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/model/bert"
	"waldo/internal/photo/geom"
)

// Ids of the vocabulary with a meaning of their own here.
const (
	hiddenWord = 103 // BERT's [MASK]
	nameToken  = 104 // unused in BERT
)

// An example is a sample as the model reads it.
type example struct {
	*Input
	tokens []int
	owners []int // the person whom each token names, or nobody
	// swapped marks a trivial sample whose box is another person's.
	swapped bool
	// mirrored shows a correction the boxes from the other side. The built-in evidence is that of the photo as it is.
	mirrored bool
}

const nobody = -1

func (e *example) length() int { return len(e.tokens) + len(e.Boxes) }

// tokenOwners gives each token's person: the one whom it names, or with clauses, the one last named. What a caption
// says of someone mostly follows their name.
func (e *example) tokenOwners(clauses bool) []int {
	tokenOwners := slices.Clone(e.owners)
	for i := 1; clauses && i < len(tokenOwners)-1; i++ {
		if tokenOwners[i] == nobody {
			tokenOwners[i] = tokenOwners[i-1]
		}
	}
	return tokenOwners
}

// encode turns a caption into at most limit tokens.
func encode(tokenizer *bert.Tokenizer, sample *Input, limit int, withText bool) example {
	e := example{Input: sample}
	add := func(token, owner int) { e.tokens, e.owners = append(e.tokens, token), append(e.owners, owner) }
	addWords := func(text []rune) {
		for _, token := range tokenizer.IDs(string(text)) {
			if !withText {
				token = hiddenWord
			}
			add(token, nobody)
		}
	}
	text, done := []rune(sample.Caption), 0
	for _, m := range caption.InOrder(sample.People) {
		addWords(text[done:m.Span[0]])
		add(nameToken, m.Person)
		done = m.Span[1]
	}
	addWords(text[done:])

	e.shorten(limit - 2)
	e.tokens = slices.Concat([]int{bert.Classify}, e.tokens, []int{bert.Separator})
	e.owners = slices.Concat([]int{nobody}, e.owners, []int{nobody})
	return e
}

// shorten drops the tokens that are farthest from any name, so that a long caption keeps all its people.
func (e *example) shorten(limit int) {
	count := len(e.tokens)
	if count <= limit {
		return
	}
	distance := slices.Repeat([]int{count}, count)
	for _, direction := range [][2]int{{0, 1}, {count - 1, -1}} {
		for i, since := direction[0], count; i >= 0 && i < count; i += direction[1] {
			since++
			if e.owners[i] != nobody {
				since = 0
			}
			distance[i] = min(distance[i], since)
		}
	}
	kept := make([]int, count)
	for i := range kept {
		kept[i] = i
	}
	slices.SortStableFunc(kept, func(a, b int) int { return distance[a] - distance[b] })
	kept = kept[:limit]
	slices.Sort(kept)
	for to, from := range kept {
		e.tokens[to], e.owners[to] = e.tokens[from], e.owners[from]
	}
	e.tokens, e.owners = e.tokens[:limit], e.owners[:limit]
}

// spatialWidth is the length of the paper's spatial vector.
const spatialWidth = 7

func spatialFeatures(b geom.Box) []float32 {
	return floats(b.X1, b.Y1, b.X2, b.Y2, b.Width(), b.Height(), b.Area())
}

// ranksWidth is the length of a box's ranks among the others.
const ranksWidth = 28

// rankFeatures compares each box with its neighbours, which is how captions point: "second from left", "in front".
func rankFeatures(s *dataset.Sample) []float32 {
	centreX := func(b geom.Box) float64 { x, _ := b.Center(); return x }
	keys := []func(geom.Box) float64{
		centreX,
		func(b geom.Box) float64 { return -centreX(b) },
		smallness,
		func(b geom.Box) float64 { return math.Abs(centreX(b) - 0.5) },
		func(b geom.Box) float64 { return b.Y1 },
		func(b geom.Box) float64 { return -b.Y2 },
	}
	rows := make([][]float32, len(s.Boxes))
	for _, key := range keys {
		order := geom.Order(s.Boxes, key)
		least, greatest := key(s.Boxes[order[0]]), key(s.Boxes[order[len(order)-1]])
		for rank, box := range order {
			along := (key(s.Boxes[box]) - least) / max(greatest-least, 1e-6)
			share := float64(rank) / float64(max(len(order)-1, 1))
			rows[box] = append(rows[box], floats(is(rank == 0), is(rank == 1), 2*share-1, 2*along-1)...)
		}
	}
	largestFace := 0.0
	for _, face := range s.Faces {
		if face != nil {
			largestFace = max(largestFace, face.Box.Area())
		}
	}
	for box := range rows {
		rows[box] = append(rows[box], float32(1/float64(len(rows))), 0, 0, 0)
		if face := s.Face(box); face != nil {
			sharpness := math.Log1p(float64(face.Sharpness)) / 5
			copy(rows[box][ranksWidth-3:], floats(1, face.Box.Area()/largestFace, sharpness))
		}
	}
	return slices.Concat(rows...)
}

func floats(values ...float64) []float32 {
	narrow := make([]float32, len(values))
	for i, value := range values {
		narrow[i] = float32(value)
	}
	return narrow
}

func is(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
