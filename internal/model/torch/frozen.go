package torch

import "waldo/internal/model/onednn"

// A frozenLinear is a [Linear] on a CPU that only runs forward. Its weights are in the layout of its kernels.
type frozenLinear onednn.Linear

func (l *Linear) freeze(s *Scope) {
	if s.options.Device != CPU {
		return
	}
	// The layout that suits this many rows is used for any number, so that the weights are held once.
	const usualRows = 256
	shape := s.Use(l.Weight).Shape()
	layer := onednn.Linear{
		Rows:    usualRows,
		Inputs:  shape[1],
		Outputs: shape[0],
		In:      onednn.Float32,
		Out:     onednn.Float32,
	}
	// Small layers make a network's final answers, and cost little.
	const leastRounded = 128
	if layer.Outputs >= leastRounded {
		layer.In = s.floatType()
	}
	layer.Weights = s.compile(layer).Weights
	packing := onednn.PackMatrix{Inputs: layer.Inputs, Outputs: layer.Outputs, To: layer.Weights}
	l.Weight.replace(s.pack(s.Use(l.Weight), packing, layer.Weights))
	l.frozen = (*frozenLinear)(&layer)
}

// apply gives float32, but leaves what an activation gives in the type that the next layer takes.
func (f frozenLinear) apply(l *Linear, activation Activation, x Tensor) Tensor {
	s, shape := x.scope, x.Shape()
	last := len(shape) - 1
	if shape[last] != f.Inputs {
		fail("a layer of %d inputs was given the shape %v", f.Inputs, shape)
	}
	f.Rows, f.Activation, shape[last] = product(shape[:last]), activation, f.Outputs
	if activation != Identity {
		f.Out = f.In
	}
	y := s.empty(kinds[f.Out], shape...)
	s.Discard(func() {
		s.execute(
			s.compile(onednn.Linear(f)),
			x.as(kinds[f.In]).contiguous().serve(onednn.Input),
			s.Use(
				l.Weight,
			).serve(
				onednn.Weights,
			),
			s.Use(l.Bias).contiguous().serve(onednn.Bias),
			y.serve(onednn.Output),
		)
	})
	return y
}

// attendFrozen is [Attend] on a CPU, with no mask and no gradients. libtorch's own is several times slower there.
func attendFrozen(query, key, value Tensor, heads int) Tensor {
	s, shape := query.scope, query.Shape()
	size := onednn.Attention{
		Batch: shape[0], Heads: heads, Queries: shape[1], Keys: key.Shape()[1], Width: shape[2] / heads,
	}
	if want := size.Batch * size.Keys * shape[2]; product(key.Shape()) != want || product(value.Shape()) != want {
		fail("queries of %v do not fit keys of %v and values of %v", shape, key.Shape(), value.Shape())
	}
	mixed := s.empty(kindFloat32, shape...)
	s.Discard(func() {
		scores := s.empty(kindFloat32, size.Batch, heads, size.Queries, size.Keys)
		lend := func(t Tensor, role onednn.Role) onednn.Argument { return t.Float().contiguous().serve(role) }
		s.execute(s.compile(onednn.Scores(size)),
			lend(query, onednn.Input), lend(key, onednn.Weights), scores.serve(onednn.Output))
		s.execute(s.compile(onednn.Softmax(size)), scores.serve(onednn.Input), scores.serve(onednn.Output))
		s.execute(s.compile(onednn.Mix(size)),
			scores.serve(onednn.Input), lend(value, onednn.Weights), mixed.serve(onednn.Output))
	})
	return mixed
}
