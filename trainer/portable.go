package trainer

import (
	"slices"

	"waldo/internal/model/bert"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/trainer/builtin"
)

// NetworkInputs are all that the correction head is given for one sample, for those who run it elsewhere.
type NetworkInputs struct {
	Tokens []int `json:"tokens"`
	// By token: the person whose name it follows, and the one whose name it precedes, or -1.
	Following []int `json:"following"`
	Preceding []int `json:"preceding"`
	// By person.
	Ranks  []int             `json:"ranks"`
	Terms  [][]builtin.Terms `json:"terms"`
	Absent []float64         `json:"absent"`
	LeftOf [][2]int          `json:"left_of"`
	// By box.
	Geometry [][]float32 `json:"geometry"`
	Crops    [][]float32 `json:"crops"`
}

// NetworkInputs is nil for a model with another head, and for a sample without boxes.
func (l *Linker) NetworkInputs(in *Input) (*NetworkInputs, error) {
	if l.correction == nil || len(in.Boxes) == 0 {
		return nil, nil
	}
	e, evidence := encode(l.tokenizer, in, bert.Positions, true), in.evidence()
	given := &NetworkInputs{
		Tokens: e.tokens, Ranks: e.ranks(), Terms: evidence.Terms, Absent: evidence.Absent,
		LeftOf:   append([][2]int{}, in.Reading.LeftOf...),
		Geometry: slices.Collect(slices.Chunk(e.geometry(), geometryWidth)),
	}
	given.Following, given.Preceding = e.clauses()
	embeddings := make([]byte, len(in.Boxes)*siglip.Size)
	copy(embeddings, in.BoxEmbeddings)
	err := torch.Run(torch.Options{}, func(s *torch.Scope) {
		given.Crops = slices.Collect(slices.Chunk(s.Halves(embeddings, len(embeddings)/2).Values(), siglip.Width))
	})
	return given, err
}
