package dlib

import (
	"slices"

	"waldo/internal/model/torch"
)

// An Embedder is dlib's residual network, which maps an aligned face to 128 numbers.
type Embedder struct {
	options torch.Options
	store   torch.Store
	stem    *torch.Convolution
	blocks  []residual
	project torch.Param
}

type residual struct {
	first, second *torch.Convolution
	halves        bool
}

// LoadEmbedder reads the model.
func LoadEmbedder() (*Embedder, error) {
	e := &Embedder{options: torch.Options{Device: torch.BestDevice()}}
	return e, readNetwork("dlib_face_recognition_resnet_model_v1.dat", e.options, &e.store, e.read)
}

func (e *Embedder) read(l *layers) {
	e.stem = l.convolution(32, 7, 2, affine)
	for level, shape := range []struct{ channels, depth int }{{32, 3}, {64, 4}, {128, 3}, {256, 3}, {256, 1}} {
		for i := range shape.depth {
			stride := 1
			if i == 0 && level > 0 {
				stride = 2
			}
			e.blocks = append(e.blocks, residual{
				first:  l.convolution(shape.channels, 3, stride, affine),
				second: l.convolution(shape.channels, 3, 1, affine),
				halves: stride == 2,
			})
		}
	}
	l.seek("fc_2")
	outputs, inputs := l.integer(), l.integer()
	e.project = l.store.Add("project", l.scope.Floats(l.floats(), inputs, outputs))
}

// forward has a row for each chip.
func (e *Embedder) forward(x torch.Tensor) torch.Tensor {
	x = e.stem.ThenReLU(x).MaxPool(3, 2, 0)
	x = torch.Fold(x, len(e.blocks), func(i int, x torch.Tensor) torch.Tensor { return e.blocks[i].forward(x) })
	shape := x.Shape()
	mean := x.SumAlong(2).SumAlong(3).Reshape(shape[0], -1).Scale(1 / float64(shape[2]*shape[3]))
	return mean.MatMul(x.Scope().Use(e.project))
}

func (r residual) forward(x torch.Tensor) torch.Tensor {
	if !r.halves {
		return r.second.Onto(x, r.first.ThenReLU(x))
	}
	// The two paths can differ in size, and dlib fills the smaller with zeros.
	y, shortcut := r.second.Forward(r.first.ThenReLU(x)), x.AveragePool(2)
	grow := shortcut.Shape()[2] - y.Shape()[2]
	return y.Pad(0, grow, grow).Add(shortcut.Pad(y.Shape()[1]-x.Shape()[1], 0, 0)).ReLU()
}

// Embed gives each chip's embedding. Averaging with its mirror image, and giving every embedding one length, each
// accept more true pairs at the same rate of false ones.
func (e *Embedder) Embed(chips [][]byte) (embeddings [][]float32, err error) {
	// At this length, distances accept as many false pairs as the network's own do.
	const length, width, facesAtOnce = 1.46, 128, 4
	err = torch.Run(e.options, func(s *torch.Scope) {
		for batch := range slices.Chunk(chips, facesAtOnce) {
			s.Discard(func() {
				x := input(s, slices.Concat(batch...), len(batch), chipSide, chipSide)
				both := e.forward(torch.Concat(0, x, x.Flip(3))).Reshape(2, -1, width)
				values := both.SumAlong(0).UnitRows().Scale(length).Values()
				embeddings = slices.AppendSeq(embeddings, slices.Chunk(values, width))
			})
		}
	})
	return embeddings, err
}
