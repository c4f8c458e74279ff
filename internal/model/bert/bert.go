// Package bert is BERT-base over packed sequences: the rows of a batch follow one another with no padding.
package bert

import (
	"slices"
	"strings"

	"waldo/internal/model/torch"
)

// The shape of BERT-base.
const (
	Width     = 768
	Depth     = 12
	Positions = 512
	Epsilon   = 1e-12
)

// Checkpoint reads a source whose layer norms may use the original names, gamma and beta.
func Checkpoint(source torch.Source) torch.Source {
	original := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")
	return source.Or(func(s *torch.Scope, name string) (torch.Tensor, bool) {
		return source(s, original.Replace(name))
	})
}

// Shape is the shape of one of BERT's tensors.
func Shape(name string) []int {
	const vocabulary, inner = 28996, 4 * Width
	shape := []int{Width, Width}
	switch has := func(part string) bool { return strings.Contains(name, part) }; {
	case has("word_embeddings"):
		shape[0] = vocabulary
	case has("position_embeddings"):
		shape[0] = Positions
	case has("token_type_embeddings"):
		shape[0] = 2
	case has("intermediate.dense"):
		shape[0] = inner
	case has("output.dense") && !has("attention"):
		shape[1] = inner
	}
	if strings.HasSuffix(name, ".bias") || strings.Contains(name, "LayerNorm") {
		return shape[:1]
	}
	return shape
}

// Embeddings turn token ids into vectors.
type Embeddings struct {
	Word     torch.Embedding `weights:"word_embeddings"`
	Position torch.Embedding `weights:"position_embeddings"`
	Type     torch.Embedding `weights:"token_type_embeddings"`
	Norm     torch.LayerNorm `weights:"LayerNorm"`
}

// Forward embeds the sequences' tokens, all of type 0, one after another.
func (e *Embeddings) Forward(s *torch.Scope, sequences [][]int) torch.Tensor {
	var positions []int
	for _, sequence := range sequences {
		for position := range sequence {
			positions = append(positions, position)
		}
	}
	words := e.Word.Lookup(s, slices.Concat(sequences...))
	return e.Norm.Forward(words.Add(e.Position.Lookup(s, positions)).Add(e.Type.Lookup(s, []int{0})), Epsilon)
}

// An Encoder is a stack of transformer blocks.
type Encoder struct {
	Blocks  []block `weights:"layer"`
	Dropout float64
}

// NewEncoder has room for BERT's first layers.
func NewEncoder(layers int, dropout float64) Encoder { return Encoder{make([]block, layers), dropout} }

// Forward encodes packed sequences of the given lengths. It returns only the wanted rows, which spares most of the
// last block's work on the others.
func (e *Encoder) Forward(x torch.Tensor, lengths, wanted []int) torch.Tensor {
	s := x.Scope()
	sequences := s.Sequences(lengths)
	return torch.Fold(x, len(e.Blocks), func(i int, x torch.Tensor) torch.Tensor {
		b := &e.Blocks[i]
		projected := torch.ApplyEach(x, &b.Query, &b.Key, &b.Value)
		context := sequences.Attend(projected[0], projected[1], projected[2], e.Dropout)
		if i == len(e.Blocks)-1 {
			rows := s.Indices(wanted)
			x, context = x.Rows(rows), context.Rows(rows)
		}
		return b.transform(x, context, e.Dropout)
	})
}

type block struct {
	Query   torch.Linear    `weights:"attention.self.query"`
	Key     torch.Linear    `weights:"attention.self.key"`
	Value   torch.Linear    `weights:"attention.self.value"`
	Mix     torch.Linear    `weights:"attention.output.dense"`
	MixNorm torch.LayerNorm `weights:"attention.output.LayerNorm"`
	Up      torch.Linear    `weights:"intermediate.dense"`
	Down    torch.Linear    `weights:"output.dense"`
	Norm    torch.LayerNorm `weights:"output.LayerNorm"`
}

func (b *block) transform(x, context torch.Tensor, dropout float64) torch.Tensor {
	x = b.MixNorm.Residual(x, b.Mix.Forward(context), dropout, Epsilon)
	return b.Norm.Residual(x, torch.FeedForward(x, &b.Up, &b.Down), dropout, Epsilon)
}
