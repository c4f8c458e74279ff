package torch

import (
	"encoding/json"
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"waldo/internal/model/onednn"
)

// A quantization says what the bytes of an 8-bit image batch stand for: (byte − zero) × step. Only convolutions,
// MaxPool, JoinChannels and Float know of it.
type quantization struct {
	step float32 // 0 in an ordinary tensor
	zero int
}

func (q quantization) isQuantized() bool { return q.step != 0 }

// unit is what a stored 1 is worth, in any tensor.
func (q quantization) unit() float32 {
	if q.isQuantized() {
		return q.step
	}
	return 1
}

// quantizes reports whether convolutions compute in 8 bits.
func (s *Scope) quantizes() bool { return s.options.Mixed && s.options.Device == CPU }

// Images reads RGB pixels as [count, 3, height, width], with (value − mean) / spread for each colour. In a scope that
// quantizes, the result has 8 bits.
func (s *Scope) Images(pixels []byte, count, height, width int, mean, spread [3]float32) Tensor {
	if !s.quantizes() {
		inverse := s.Floats([]float32{1 / spread[0], 1 / spread[1], 1 / spread[2]})
		// Permuting leaves the channels last in memory, where convolutions are fastest.
		return s.Bytes(pixels, count, height, width, 3).Sub(s.Floats(mean[:])).Mul(inverse).Permute(0, 3, 1, 2)
	}
	var lowest, highest float32
	for colour := range 3 {
		lowest, highest = min(lowest, -mean[colour]/spread[colour]), max(highest, (255-mean[colour])/spread[colour])
	}
	q := quantization{step: (highest - lowest) / 255}
	q.zero = int(-lowest/q.step + 0.5)
	var table [3][256]byte
	for colour := range table {
		for value := range 256 {
			steps := (float32(value) - mean[colour]) / spread[colour] / q.step
			table[colour][value] = byte(min(max(float32(q.zero)+steps+0.49, 0), 255))
		}
	}
	x := s.fromBytes(pixels, kindUint8, []int{count, height, width, 3})
	own := unsafe.Slice((*byte)(libtch.AtDataPtr(x.c())), len(pixels))
	for p := range slices.Chunk(own, 3) {
		p[0], p[1], p[2] = table[0][p[0]], table[1][p[1]], table[2][p[2]]
	}
	x = x.Permute(0, 3, 1, 2)
	x.quantization = q
	return x
}

// quantizedFilters are what a convolution needs besides its 8-bit weights.
type quantizedFilters struct {
	steps, bias []float32 // for each output channel
	largest     float32   // the range of its results
}

// Quantize rounds the weights of the store's convolutions to 8 bits, in a scope that quantizes. It is given
// their [Ranges] as JSON.
func (store *Store) Quantize(s *Scope, measured []byte) {
	if !s.quantizes() {
		return
	}
	var ranges Ranges
	if err := json.Unmarshal(measured, &ranges); err != nil {
		fail("read the ranges: %w", err)
	}
	for _, c := range store.convolutions {
		if ranges[c.name] <= 0 && !c.FloatResult {
			fail("the range of %s has not been measured", c.name)
		}
		s.Discard(func() {
			weight := s.Use(c.weight)
			steps := weightSteps(weight)
			c.quantized = &quantizedFilters{steps.Values(), s.Use(c.bias).Values(), ranges[c.name]}
			c.weight.replace(weight.binary(libtch.AtgDiv, steps).unary(libtch.AtgRound).as(kindInt8))
		})
		c.freeLayouts()
	}
}

// weightSteps gives each filter the finest step at which no two neighbouring weights add up to over 128. A CPU without
// VNNI sums each such pair of products in 16 bits. They then never overflow, so every CPU computes the same integers.
func weightSteps(weight Tensor) Tensor {
	const tiny = 1e-20 // for a filter of zeros
	shape := weight.Shape()
	pairs := weight.unary(libtch.AtgAbs).Pad(shape[1]%2, 0, 0).Reshape(shape[0], -1, 2, shape[2]*shape[3])
	sums := pairs.Narrow(2, 0, 1).Add(pairs.Narrow(2, 1, 1))
	return sums.largestAlong(1, 2, 3).Shift(tiny).Scale(1.0 / 127)
}

func (t Tensor) largestAlong(dimensions ...int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgAmax(o, t.c(), longs(dimensions), len(dimensions), 1) })
}

func (f *quantizedFilters) result(activation Activation) quantization {
	if activation == ReLU {
		return quantization{step: f.largest / 255}
	}
	return quantization{step: f.largest / 127, zero: 128}
}

// arguments turn a kernel's sums of integers into the units of its result.
func (f *quantizedFilters) arguments(x Tensor, result quantization) []onednn.Argument {
	s := x.scope
	factors, bias := make([]float32, len(f.steps)), make([]float32, len(f.steps))
	for i := range factors {
		factors[i], bias[i] = f.steps[i]*x.step/result.unit(), f.bias[i]/result.unit()+float32(result.zero)
	}
	arguments := []onednn.Argument{s.factors(onednn.Weights, factors...), s.Floats(bias).serve(onednn.Bias)}
	if x.zero != 0 {
		zero := s.Indices([]int{x.zero}).as(kindInt32).serve(onednn.Input.ZeroPoint())
		zero.Count = 1
		arguments = append(arguments, zero)
	}
	return arguments
}
