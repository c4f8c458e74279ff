package trainer

import (
	"slices"

	"waldo/internal/model/bert"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
)

// NetworkInputs are all that the correction head is given for one sample, for those who run it elsewhere.
type NetworkInputs struct {
	Tokens []int `json:"tokens"`
	// By token: the person whose name it follows, and the one whose name it precedes, or -1.
	Following []int `json:"following"`
	Preceding []int `json:"preceding"`
	// By person.
	Ranks   []int         `json:"ranks"`
	Terms   [][][]float32 `json:"terms"`
	Absent  []float64     `json:"absent"`
	LeftOf  [][2]int      `json:"left_of"`
	Phrases [][]float32   `json:"phrases"`
	// By box.
	Geometry [][]float32 `json:"geometry"`
	Crops    [][]float32 `json:"crops"`
}

// NetworkInputs is nil for a model with another head, and for a sample without boxes.
func (l *Linker) NetworkInputs(in *Input) (*NetworkInputs, error) {
	if l.correction == nil || len(in.Boxes) == 0 {
		return nil, nil
	}
	e, evidence := encode(l.tokenizer, in, bert.Positions, true), in.evidence(l.Record.Builtin)
	geometry := e.geometry(l.Record.Config)
	given := &NetworkInputs{
		Tokens: e.tokens, Ranks: e.ranks(), Absent: evidence.Absent,
		LeftOf:   append([][2]int{}, in.Reading.LeftOf...),
		Geometry: slices.Collect(slices.Chunk(geometry, len(geometry)/len(in.Boxes))),
	}
	for _, row := range evidence.Terms {
		var terms [][]float32
		for box := range row {
			terms = append(terms, row[box].Of(l.Record.Builtin))
		}
		given.Terms = append(given.Terms, terms)
	}
	given.Following, given.Preceding = e.clauses(l.Record.Config)
	embeddings := make([]byte, len(in.Boxes)*siglip.Size)
	copy(embeddings, in.BoxEmbeddings)
	err := torch.Run(torch.Options{}, func(s *torch.Scope) {
		rows := func(halves []byte) [][]float32 {
			return slices.Collect(slices.Chunk(s.Halves(halves, len(halves)/2).Values(), siglip.Width))
		}
		given.Crops, given.Phrases = rows(embeddings), rows(e.phraseEmbeddings())
	})
	return given, err
}
