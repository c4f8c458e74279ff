package trainer

import (
	"slices"

	"waldo/internal/model/bert"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/trainer/builtin"
)

// pairs lists every name of a batch with every box of its own example, and the evidence for each.
type pairs struct {
	evidence     []builtin.Evidence // by example
	names, boxes []int
	terms        []float32
}

func (b *batch) pairs(builtinVersion int) (p pairs) {
	for i, e := range b.examples {
		evidence := e.evidence(builtinVersion)
		p.evidence = append(p.evidence, evidence)
		for person, row := range evidence.Terms {
			for box := range row {
				p.names, p.boxes = append(p.names, b.firstName[i]+person), append(p.boxes, b.firstBox[i]+box)
				p.terms = append(p.terms, row[box].Of(builtinVersion)...)
			}
		}
	}
	return p
}

// memberInputs are a batch as every member reads it.
type memberInputs struct {
	words                  torch.Tensor // BERT's vectors
	wordOf, previous, next torch.Tensor // for each token: its row of words, and its neighbours among the tokens
	handedness             torch.Tensor // for each token: -1 if its example is mirrored, and otherwise 1
	after, before          torch.Tensor // names × tokens: the means of the words after and before each name
	ranks                  []int
	phrases                torch.Tensor // a row for each name
	geometry, crops        torch.Tensor // a row for each box
	nameOf, boxOf, terms   torch.Tensor // a row for each pair
}

func (n *correction) read(s *torch.Scope, b *batch, p pairs) (in memberInputs) {
	var previous, next []int
	var handedness, geometry []float32
	for _, e := range b.examples {
		first := len(next)
		for i := range e.tokens {
			previous, next = append(previous, first+max(i-1, 0)), append(next, first+min(i+1, len(e.tokens)-1))
			handedness = append(handedness, float32(1-2*is(e.mirrored)))
		}
		in.ranks, geometry = append(in.ranks, e.ranks()...), append(geometry, e.geometry(n.config)...)
	}
	tokens := len(next)
	in.words, in.wordOf = n.readWords(s, b)
	in.previous, in.next, in.handedness = s.Indices(previous), s.Indices(next), s.Floats(handedness, tokens, 1)

	after, before := make([]float32, b.names*tokens), make([]float32, b.names*tokens)
	first := 0
	for i, e := range b.examples {
		following, preceding := e.clauses(n.config)
		for person := range e.People {
			row := (b.firstName[i]+person)*tokens + first
			average(after[row:], following, person)
			average(before[row:], preceding, person)
		}
		first += len(e.tokens)
	}
	in.after, in.before = s.Floats(after, b.names, tokens), s.Floats(before, b.names, tokens)

	in.geometry = s.Floats(geometry, b.boxes, len(geometry)/b.boxes)
	if n.config.uses(Visual) {
		in.crops, in.phrases = b.crops(s), b.phrases(s)
	}
	in.nameOf, in.boxOf = s.Indices(p.names), s.Indices(p.boxes)
	in.terms = s.Floats(p.terms, len(p.names), len(p.terms)/len(p.names))
	return in
}

// readWords gives BERT's vectors, and the row among them of each token of the batch.
func (n *correction) readWords(s *torch.Scope, b *batch) (words, wordOf torch.Tensor) {
	var sequences [][]int
	var lengths []int
	for _, e := range b.examples {
		sequences, lengths = append(sequences, e.tokens), append(lengths, len(e.tokens))
	}
	tokens := slices.Concat(sequences...)
	rows := make([]int, len(tokens))
	if n.config.Layers > 0 || !n.config.Layout {
		for i := range rows {
			rows[i] = i
		}
		return n.Encoder.Forward(n.Words.Forward(s, sequences), lengths, rows), s.Indices(rows)
	}
	// Without layers or positions, a word has the same vector wherever it stands.
	distinct := slices.Compact(slices.Sorted(slices.Values(tokens)))
	for i, token := range tokens {
		rows[i], _ = slices.BinarySearch(distinct, token)
	}
	return n.Words.Norm.Forward(n.Words.Word.Lookup(s, distinct), bert.Epsilon), s.Indices(rows)
}

// clauses gives each token the person named last before it, and the person named next after it. A mask follows itself,
// and comes before the next one.
func (e *example) clauses(c Config) (following, preceding []int) {
	// These hold a title or a verb. The words before them are mostly about someone else.
	const tokensBefore = 3
	preceding = slices.Repeat([]int{nobody}, len(e.owners))
	name := nobody
	for i := len(e.owners) - 1; i >= 0; i-- {
		if name != nobody && (name-i <= tokensBefore || !c.Layout) {
			preceding[i] = e.owners[name]
		}
		if e.owners[i] != nobody {
			name = i
		}
	}
	return e.tokenOwners(true), preceding
}

// ranks gives each person their row in the correction's table of ranks.
func (e *example) ranks() []int {
	ranks := make([]int, len(e.People))
	for rank, person := range e.MentionOrder() {
		ranks[person] = min(2*rank, nameRanks-2) + int(is(rank == len(ranks)-1))
	}
	return ranks
}

// geometry gives the features of each box's place in turn.
func (e *example) geometry(c Config) (geometry []float32) {
	if c.Layout {
		seen := e.Sample
		seen.Boxes = augmentation{flip: e.mirrored}.mirror(e.Boxes)
		return layoutFeatures(&seen)
	}
	ranks := rankFeatures(&e.Sample)
	for i, box := range e.Boxes {
		geometry = append(geometry, spatialFeatures(box)...)
		geometry = append(geometry, ranks[i*ranksWidth:][:ranksWidth]...)
	}
	return geometry
}

// average sets the weights that take the mean of one person's tokens.
func average(weights []float32, owners []int, person int) {
	count := 0.0
	for _, owner := range owners {
		count += is(owner == person)
	}
	for token, owner := range owners {
		if owner == person {
			weights[token] = float32(1 / count)
		}
	}
}

// Unit vectors of this many numbers are too faint for a new layer to learn from quickly.
const embeddingGain = 8

// crops gives how each box's embedding differs from the mean of its photo's, or zeros where there are none.
func (b *batch) crops(s *torch.Scope) torch.Tensor {
	embeddings, centring := make([]byte, b.boxes*siglip.Size), make([]float32, b.boxes*b.boxes)
	for i, e := range b.examples {
		first := b.firstBox[i]
		copy(embeddings[first*siglip.Size:], e.BoxEmbeddings)
		for box := range e.Boxes {
			for other := range e.Boxes {
				weight := is(box == other) - 1/float64(len(e.Boxes))
				centring[(first+box)*b.boxes+first+other] = float32(embeddingGain * weight)
			}
		}
	}
	return s.Floats(centring, b.boxes, b.boxes).MatMul(s.Halves(embeddings, b.boxes, siglip.Width))
}

// phrases gives the embedding of each name's phrase, or zeros where there is none.
func (b *batch) phrases(s *torch.Scope) torch.Tensor {
	var embeddings []byte
	for _, e := range b.examples {
		embeddings = append(embeddings, e.phraseEmbeddings()...)
	}
	return s.Halves(embeddings, b.names, siglip.Width).Scale(embeddingGain)
}

func (e *example) phraseEmbeddings() []byte {
	embeddings := make([]byte, len(e.People)*siglip.Size)
	for person, phrase := range e.PhraseEmbeddings {
		copy(embeddings[person*siglip.Size:], phrase)
	}
	return embeddings
}

// sideWords are swapped in a mirrored caption. They are also the first pieces of "leftmost" and "rightmost".
var sideWords = [][2]string{{"left", "right"}, {"Left", "Right"}}

// mirrored is an example as a mirror shows it, so that what a correction learns of one side holds for the other.
func mirrored(tokenizer *bert.Tokenizer, e example) example {
	e.mirrored, e.tokens = true, slices.Clone(e.tokens)
	for _, words := range sideWords {
		left, right := tokenizer.ID(words[0]), tokenizer.ID(words[1])
		for i, token := range e.tokens {
			switch token {
			case left:
				e.tokens[i] = right
			case right:
				e.tokens[i] = left
			}
		}
	}
	return e
}
