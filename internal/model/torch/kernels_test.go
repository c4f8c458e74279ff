package torch

import (
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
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

// requireClose compares a function's value and gradients with those of a reference.
func requireClose(t *testing.T, want, got [][]float32, tolerance float64) {
	t.Helper()
	for i := range want {
		require.Len(t, got[i], len(want[i]))
		require.Less(t, relativeError(want[i], got[i]), tolerance, "result %d", i)
	}
}

// productError is the most that one rounded product may be off by.
func productError() float64 {
	if hasVNNI() {
		return 0.0125
	}
	return 0.025
}

func TestLargeLayersAgreeWithLibtorchAtAnySize(t *testing.T) {
	// A second layer of another height shares the input.
	layers := func(s *Scope, in []Param) Tensor {
		y := ApplyEach(s.Use(in[0]), &Linear{Weight: in[1], Bias: in[2]}, &Linear{Weight: in[3], Bias: in[4]})
		return Concat(1, y[0], y[1])
	}
	plain := func(s *Scope, in []Param) Tensor {
		weight, bias := Concat(0, s.Use(in[1]), s.Use(in[3])), Concat(0, s.Use(in[2]), s.Use(in[4]))
		return s.Use(in[0]).MatMul(weight.Transpose()).Add(bias)
	}
	random := rand.New(rand.NewPCG(4, 5))
	for _, rows := range []int{1, 7, 128, 129, 300} {
		from, to := 512+random.IntN(200), 512+random.IntN(200)
		shapes := [][]int{{rows, from}, {to, from}, {to}, {512, from}, {512}}
		want, rounded := differentiate(
			t,
			Options{},
			shapes,
			plain,
		), differentiate(
			t,
			Options{Mixed: true},
			shapes,
			layers,
		)
		requireClose(t, want, differentiate(t, Options{}, shapes, layers), 1e-5)
		requireClose(t, want, rounded, productError())
		assert.Greater(t, relativeError(want[0], rounded[0]), 1e-3, "nothing was rounded")
		assert.Equal(t, rounded, differentiate(t, Options{Mixed: true, Threads: 3}, shapes, layers))
	}
}

func TestARoundedFeedForwardIsCloseToTheExactOne(t *testing.T) {
	// The small input keeps the hidden numbers where GELU bends.
	network := func(s *Scope, in []Param) Tensor {
		up, down := &Linear{Weight: in[1], Bias: in[2]}, &Linear{Weight: in[3], Bias: in[4]}
		return FeedForward(s.Use(in[0]).Scale(0.05), up, down)
	}
	for _, rows := range []int{3, 128, 261} {
		shapes := [][]int{{rows, 520}, {700, 520}, {700}, {513, 700}, {513}}
		rounded := differentiate(t, Options{Mixed: true}, shapes, network)
		requireClose(t, differentiate(t, Options{}, shapes, network), rounded, 2*productError())
		assert.Equal(t, rounded, differentiate(t, Options{Mixed: true, Threads: 3}, shapes, network))
	}
}

func TestAResidualNormAgreesWithItsSteps(t *testing.T) {
	shapes := [][]int{{261, 192}, {261, 192}, {192}, {192}}
	want := differentiate(t, Options{}, shapes, func(s *Scope, in []Param) Tensor {
		norm := LayerNorm{Weight: in[2], Bias: in[3]}
		return norm.Forward(s.Use(in[0]).Shift(3).Add(s.Use(in[1]).Dropout(0.3)), 0.1)
	})
	got := differentiate(t, Options{Threads: 2}, shapes, func(s *Scope, in []Param) Tensor {
		norm := LayerNorm{Weight: in[2], Bias: in[3]}
		return norm.Residual(s.Use(in[0]).Shift(3), s.Use(in[1]), 0.3, 0.1)
	})
	requireClose(t, want, got, 1e-5)
}

// The kernels for AVX2 are other code, which a CPU with VNNI would never run.
func TestTheKernelsAlsoPassOnAVX2(t *testing.T) {
	if !hasVNNI() {
		return
	}
	tests := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "LargeLayers|Rounded|Residual|PackedAttention")
	tests.Env = append(os.Environ(), "ATEN_CPU_CAPABILITY=avx2")
	output, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestRoundedProductsNeverOverflowNorHideANaN(t *testing.T) {
	require.NoError(t, Run(Options{Mixed: true}, func(s *Scope) {
		var store Store
		defer store.Close()
		// Parallel lines give the greatest sums, and a few large numbers the greatest single products.
		for nonzero := 1; nonzero <= 128; nonzero++ {
			line := slices.Concat(slices.Repeat([]float32{3}, nonzero), make([]float32, 512-nonzero))
			layer := Linear{
				Weight: newParam(s.Floats(slices.Repeat(line, 512), 512, 512)),
				Bias:   newParam(s.Zeros(512)),
			}
			x := s.Floats(line, 1, 512)
			y := layer.Forward(Concat(0, x, x.Scale(-1), x.Scale(0), x.Scale(math.Inf(1)))).Values()
			assert.InEpsilon(t, 9*nonzero, y[0], 0.05)
			assert.InEpsilon(t, -9*nonzero, y[512], 0.05)
			assert.Zero(t, y[1024])
			assert.True(t, math.IsNaN(float64(y[1536])))
			layer.Weight.free()
			layer.Bias.free()
		}
	}))
}

func TestPackedAttentionAgreesWithLibtorch(t *testing.T) {
	lengths, shapes := []int{5, 1, 35, 16}, slices.Repeat([][]int{{57, 128}}, 3)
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
				filled(s, normal, 3*57, 128)
				weighted[side] = float64(y.Mul(filled(s, normal, 57, 128)).Sum().Values()[0])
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
