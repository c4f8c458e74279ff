package detect

import (
	"math"

	"waldo/internal/model/torch"
)

// The shape of DETR-R50.
const (
	width   = 256
	heads   = 8
	layers  = 6
	classes = 92
	epsilon = 1e-5
)

// detr is the transformer that turns a backbone's grid into a fixed set of predictions.
type detr struct {
	Project torch.Linear         `weights:"model.input_projection"`
	Encoder [layers]encoderLayer `weights:"model.encoder.layers"`
	Queries torch.Embedding      `weights:"model.query_position_embeddings"`
	Decoder [layers]decoderLayer `weights:"model.decoder.layers"`
	Norm    torch.LayerNorm      `weights:"model.decoder.layernorm"`
	Class   torch.Linear         `weights:"class_labels_classifier"`
	Box     [3]torch.Linear      `weights:"bbox_predictor.layers"`
}

// forward takes each photo's cells row by row. For each query it gives class logits, and the box's centre and size.
func (d *detr) forward(cells torch.Tensor, rows, columns int) (logits, boxes torch.Tensor) {
	s := cells.Scope()
	positions := s.Floats(sinePositions(rows, columns), 1, rows*columns, width)
	projected := d.Project.Forward(cells).Reshape(-1, rows*columns, width)
	memory := torch.Fold(projected, layers, func(i int, x torch.Tensor) torch.Tensor {
		return d.Encoder[i].forward(x, positions)
	})
	queries, keys := s.Use(d.Queries.Weight).Reshape(1, -1, width), memory.Add(positions)
	start := s.Zeros(memory.Shape()[0], queries.Shape()[1], width)
	x := torch.Fold(start, layers, func(i int, x torch.Tensor) torch.Tensor {
		return d.Decoder[i].forward(x, queries, keys, memory)
	})
	x = d.Norm.Forward(x, epsilon)
	return d.Class.Forward(x), d.Box[2].Forward(d.Box[1].Then(torch.ReLU, d.Box[0].Then(torch.ReLU, x))).Sigmoid()
}

type attention struct {
	Query torch.Linear `weights:"q_proj"`
	Key   torch.Linear `weights:"k_proj"`
	Value torch.Linear `weights:"v_proj"`
	Mix   torch.Linear `weights:"out_proj"`
}

func (a *attention) forward(query, key, value torch.Tensor) torch.Tensor {
	attended := torch.Attend(a.Query.Forward(query), a.Key.Forward(key), a.Value.Forward(value), heads, nil, 0)
	return a.Mix.Forward(attended)
}

type encoderLayer struct {
	Self     attention       `weights:"self_attn"`
	SelfNorm torch.LayerNorm `weights:"self_attn_layer_norm"`
	Up       torch.Linear    `weights:"fc1"`
	Down     torch.Linear    `weights:"fc2"`
	Norm     torch.LayerNorm `weights:"final_layer_norm"`
}

func (l *encoderLayer) forward(x, positions torch.Tensor) torch.Tensor {
	return l.feedForward(l.attendToSelf(x, positions))
}

func (l *encoderLayer) attendToSelf(x, positions torch.Tensor) torch.Tensor {
	positioned := x.Add(positions)
	return l.SelfNorm.Forward(x.Add(l.Self.forward(positioned, positioned, x)), epsilon)
}

func (l *encoderLayer) feedForward(x torch.Tensor) torch.Tensor {
	return l.Norm.Forward(x.Add(l.Down.Forward(l.Up.Then(torch.ReLU, x))), epsilon)
}

type decoderLayer struct {
	Own       encoderLayer    `weights:""`
	Cross     attention       `weights:"encoder_attn"`
	CrossNorm torch.LayerNorm `weights:"encoder_attn_layer_norm"`
}

func (l *decoderLayer) forward(x, queries, keys, memory torch.Tensor) torch.Tensor {
	x = l.Own.attendToSelf(x, queries)
	return l.Own.feedForward(l.CrossNorm.Forward(x.Add(l.Cross.forward(x.Add(queries), keys, memory)), epsilon))
}

// sinePositions encodes each cell's row in the first half of its vector, and its column in the second.
func sinePositions(rows, columns int) []float32 {
	axis := func(count int) [][]float32 {
		codes := make([][]float32, count)
		for i := range codes {
			angle := 2 * math.Pi * float64(i+1) / (float64(count) + 1e-6)
			for pair := range width / 4 {
				sin, cos := math.Sincos(angle / math.Pow(10000, float64(pair)/(width/4)))
				codes[i] = append(codes[i], float32(sin), float32(cos))
			}
		}
		return codes
	}
	across := axis(columns)
	positions := make([]float32, 0, rows*columns*width)
	for _, y := range axis(rows) {
		for _, x := range across {
			positions = append(append(positions, y...), x...)
		}
	}
	return positions
}
