package trainer

import (
	"slices"

	"waldo/internal/model/bert"
	"waldo/internal/model/detect"
	"waldo/internal/model/torch"
)

// model has UNITER's shape and tensor names. A part that a run does without is nil.
type model struct {
	Words   bert.Embeddings `weights:"embeddings"`
	Boxes   boxEmbeddings   `weights:"img_embeddings"`
	Encoder bert.Encoder    `weights:"encoder"`
	Null    torch.Param     `weights:"null_name"`
	Guide   *guide          `weights:"guide"`

	config Config
}

type boxEmbeddings struct {
	Visual      *torch.Linear    `weights:"img_linear"`
	VisualNorm  *torch.LayerNorm `weights:"img_layer_norm"`
	Spatial     *torch.Linear    `weights:"pos_linear"`
	SpatialNorm *torch.LayerNorm `weights:"pos_layer_norm"`
	Ranks       *torch.Linear    `weights:"standing_linear"`
	Norm        torch.LayerNorm  `weights:"LayerNorm"`
}

// guide is what the guided head adds so that BERT alone is a good start.
type guide struct {
	MentionRank torch.Embedding `weights:"turn"`      // the rank of the name that a token follows; row 0 is for none
	LogScale    torch.Param     `weights:"log_scale"` // the inverse temperature
	Prior       torch.Param     `weights:"prior"`     // the trust in the left-to-right rule
	Pictured    torch.Linear    `weights:"pictured"`
}

// mentionRanks is the number of rows in the table of ranks; later names share the last.
const mentionRanks = 9

func newModel(c Config) *model {
	m := &model{config: c, Encoder: bert.NewEncoder(c.Layers, c.Dropout)}
	if c.uses(Visual) {
		m.Boxes.Visual, m.Boxes.VisualNorm = &torch.Linear{}, &torch.LayerNorm{}
	}
	if c.uses(Spatial) {
		m.Boxes.Spatial, m.Boxes.SpatialNorm = &torch.Linear{}, &torch.LayerNorm{}
	}
	if c.guided() {
		m.Guide = &guide{}
	}
	if c.guided() && c.uses(Spatial) {
		m.Boxes.Ranks = &torch.Linear{}
	}
	return m
}

// scores are what the model makes of a batch, as logits.
type scores struct {
	cosines  torch.Tensor // names × boxes: the paper's S
	links    torch.Tensor // names × boxes: S itself in the paper's head
	unnamed  torch.Tensor // boxes: the similarity to the null name
	pictured torch.Tensor // names; only in the guided head
}

func (m *model) forward(s *torch.Scope, b *batch) scores {
	p := b.pack(m.Guide != nil)
	embedded := m.embedBoxes(s, b)
	x := torch.Concat(0, m.embedWords(s, b), embedded).Rows(s.Indices(p.order)).Dropout(m.config.Dropout)
	x = m.Encoder.Forward(x, p.lengths, p.wanted)
	names := s.Floats(p.pooling, b.names, p.mentions).MatMul(x.Narrow(0, 0, p.mentions)).Float()
	boxes := x.Narrow(0, p.mentions, b.boxes).Float()
	if m.config.Shortcut {
		boxes = boxes.Add(embedded.Float())
	}
	boxes = boxes.UnitRows()

	var out scores
	out.cosines = names.UnitRows().MatMul(boxes.Transpose()).Float()
	out.links, out.unnamed = out.cosines, boxes.MatMul(s.Use(m.Null).UnitRows()).Float()
	if g := m.Guide; g != nil {
		scale := s.Use(g.LogScale).Exp()
		out.links, out.unnamed = out.links.Mul(scale), out.unnamed.Mul(scale)
		out.pictured = g.Pictured.Forward(names).Float().Reshape(-1)
		if m.config.uses(Spatial) {
			out.links = out.links.Add(b.heuristic(s).Mul(s.Use(g.Prior)))
		}
	}
	return out
}

func (m *model) predict(s *torch.Scope, b *batch) (predictions []Prediction) {
	out := m.forward(s, b)
	logits, pictured := out.links.Values(), slices.Repeat([]float32{1}, b.names)
	if m.Guide != nil {
		pictured = out.pictured.Sigmoid().Values()
	}
	for i, e := range b.examples {
		p := Prediction{Logits: b.block(logits, i)}
		for person := range e.People {
			p.Pictured = append(p.Pictured, float64(pictured[b.firstName[i]+person]))
		}
		if m.Guide != nil {
			p.compete()
		}
		predictions = append(predictions, p)
	}
	return predictions
}

func (m *model) embedWords(s *torch.Scope, b *batch) torch.Tensor {
	var sequences [][]int
	var ranks []int
	for _, e := range b.examples {
		sequences = append(sequences, e.tokens)
		order := e.MentionOrder()
		for _, owner := range e.tokenOwners(true) {
			ranks = append(ranks, min(slices.Index(order, owner)+1, mentionRanks-1))
		}
	}
	x := m.Words.Forward(s, sequences)
	if m.Guide != nil {
		x = x.Add(m.Guide.MentionRank.Lookup(s, ranks))
	}
	return x
}

func (m *model) embedBoxes(s *torch.Scope, b *batch) torch.Tensor {
	var visual []byte
	var spatial, ranks []float32
	e := &m.Boxes
	for _, example := range b.examples {
		visual = append(visual, example.DetectorFeatures...)
		for _, box := range example.Boxes {
			spatial = append(spatial, spatialFeatures(box)...)
		}
		if e.Ranks != nil {
			ranks = append(ranks, rankFeatures(&example.Sample)...)
		}
	}
	x := m.Words.Type.Lookup(s, []int{1})
	if e.Visual != nil {
		projected := e.Visual.Forward(s.Halves(visual, b.boxes, detect.FeatureWidth))
		x = x.Add(e.VisualNorm.Forward(projected.Float(), bert.Epsilon))
	}
	if e.Spatial != nil {
		where := e.Spatial.Forward(s.Floats(spatial, b.boxes, spatialWidth))
		if e.Ranks != nil {
			where = where.Add(e.Ranks.Forward(s.Floats(ranks, b.boxes, ranksWidth)))
		}
		x = x.Add(e.SpatialNorm.Forward(where.Float(), bert.Epsilon))
	}
	return e.Norm.Forward(x, bert.Epsilon)
}
