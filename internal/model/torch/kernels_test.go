package torch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func filled(s *Scope, value func() float64, shape ...int) Tensor {
	values := make([]float32, product(shape))
	for i := range values {
		values[i] = float32(value())
	}
	return s.Floats(values, shape...)
}

// differentiate gives a function's value, then its gradient by each input under a random weighting of that value.
func differentiate(
	t *testing.T, options Options, shapes [][]int, function func(*Scope, []Param) Tensor,
) (results [][]float32) {
	t.Helper()
	options.Training = true
	require.NoError(t, Run(options, func(s *Scope) {
		var store Store
		var optimizer AdamW
		defer store.Close()
		defer optimizer.State.Close()
		normal := rand.New(rand.NewPCG(1, 2)).NormFloat64
		inputs := make([]Param, len(shapes))
		for i, shape := range shapes {
			name := string(rune('a' + i))
			inputs[i] = store.Add(name, filled(s, normal, shape...))
			optimizer.Train(s, name, inputs[i], 1, 0, NoTensors)
		}
		s.Seed(3)
		y := function(s, inputs)
		y.Mul(filled(s, normal, y.Shape()...)).Sum().Backward()
		results = append(results, y.Values())
		for _, input := range inputs {
			gradient, _ := s.Gradient(input)
			results = append(results, gradient.Values())
		}
	}))
	return results
}

func relativeError(want, got []float32) float64 {
	var wrong, whole float64
	for i := range want {
		wrong, whole = wrong+math.Pow(float64(want[i]-got[i]), 2), whole+math.Pow(float64(want[i]), 2)
	}
	return math.Sqrt(wrong / whole)
}

func TestRoundedProductsAreCloseAtAnySizeAndTheSameOnAnyThreads(t *testing.T) {
	layer := func(s *Scope, in []Param) Tensor { return (&Linear{Weight: in[1], Bias: in[2]}).Forward(s.Use(in[0])) }
	random := rand.New(rand.NewPCG(4, 5))
	for _, rows := range []int{1, 7, 16, 129, 300} {
		from, to := 256+random.IntN(300), 256+random.IntN(300)
		shapes := [][]int{{rows, from}, {to, from}, {to}}
		want, got := differentiate(t, Options{}, shapes, layer), differentiate(t, Options{Mixed: true}, shapes, layer)
		for i := range want {
			assert.Less(t, relativeError(want[i], got[i]), 0.025, "result %d of %v", i, shapes)
		}
		assert.Equal(t, got[:3], differentiate(t, Options{Mixed: true, Threads: 3}, shapes, layer)[:3])
	}
}

func TestRoundedProductsNeverOverflowNorHideANaN(t *testing.T) {
	require.NoError(t, Run(Options{Mixed: true}, func(s *Scope) {
		var store Store
		defer store.Close()
		// Parallel lines give the greatest sums, and a few large numbers the greatest single products.
		for nonzero := 1; nonzero <= 256; nonzero++ {
			line := slices.Concat(slices.Repeat([]float32{3}, nonzero), make([]float32, 256-nonzero))
			layer := Linear{
				Weight: newParam(s.Floats(slices.Repeat(line, 256), 256, 256)),
				Bias:   newParam(s.Zeros(256)),
			}
			x := s.Floats(line, 1, 256)
			y := layer.Forward(Concat(0, x, x.Scale(-1), x.Scale(0), x.Scale(math.Inf(1)))).Values()
			assert.InEpsilon(t, 9*nonzero, y[0], 0.05)
			assert.InEpsilon(t, -9*nonzero, y[256], 0.05)
			assert.Zero(t, y[512])
			assert.True(t, math.IsNaN(float64(y[768])))
			layer.Weight.free()
			layer.Bias.free()
		}
	}))
}

func TestPackedAttentionAgreesWithLibtorch(t *testing.T) {
	lengths, shapes := []int{5, 1, 19, 2}, slices.Repeat([][]int{{27, 128}}, 3)
	attend := func(lay func(*Scope, []int) Sequences, dropout float64) func(*Scope, []Param) Tensor {
		return func(s *Scope, in []Param) Tensor {
			return lay(s, lengths).Attend(s.Use(in[0]), s.Use(in[1]), s.Use(in[2]), dropout)
		}
	}
	want := differentiate(t, Options{}, shapes, attend((*Scope).paddedSequences, 0))
	for i, got := range differentiate(t, Options{Threads: 2}, shapes, attend((*Scope).Sequences, 0)) {
		assert.Less(t, relativeError(want[i], got), 1e-5)
	}

	// With dropout, the backward pass must drop what the forward pass did: a small step along the gradient changes
	// what it predicts.
	const step = 1e-2
	dropped := differentiate(t, Options{}, shapes, attend((*Scope).Sequences, 0.3))
	assert.Greater(t, relativeError(want[0], dropped[0]), 0.2)
	for input := range shapes {
		var weighted [2]float64
		for side, sign := range []float64{-1, 1} {
			differentiate(t, Options{}, shapes, func(s *Scope, in []Param) Tensor {
				moved := slices.Clone(in)
				moved[input] = newParam(
					s.Use(in[input]).Add(s.Floats(dropped[1+input], shapes[0]...).Scale(sign * step)),
				)
				defer moved[input].free()
				y, normal := attend((*Scope).Sequences, 0.3)(s, moved), rand.New(rand.NewPCG(1, 2)).NormFloat64
				filled(s, normal, 3*27, 128)
				weighted[side] = float64(y.Mul(filled(s, normal, 27, 128)).Sum().Values()[0])
				return y
			})
		}
		predicted := 0.0
		for _, slope := range dropped[1+input] {
			predicted += 2 * step * float64(slope*slope)
		}
		assert.InEpsilon(t, predicted, weighted[1]-weighted[0], 0.01)
	}
}
