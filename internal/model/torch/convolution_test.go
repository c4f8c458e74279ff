package torch

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConvolutionsAgreeWithLibtorch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	require.NoError(t, Run(Options{}, func(s *Scope) {
		normal := func(shape ...int) Tensor { return filled(s, random.NormFloat64, shape...) }
		for range 12 {
			var store Store
			in, out, rows, columns := 1+random.IntN(40), 1+random.IntN(40), 1+2*random.IntN(3), 1+2*random.IntN(3)
			x := normal(1+random.IntN(2), in, 5+random.IntN(9), 5+random.IntN(9))
			stride, padded := 1+random.IntN(2), random.IntN(2) == 0
			for _, c := range []*Convolution{
				store.AddConvolution("a", normal(out, in, rows, columns), normal(out), stride, padded),
				store.AddDepthwise("b", normal(in, 1, 3, 3), normal(in)),
			} {
				want := c.onLibtorch(x, nil, Identity)
				assert.Less(t, relativeError(want.Values(), c.Forward(x).Values()), 1e-5)
				shortcut := normal(want.Shape()...)
				want = c.onLibtorch(x, &shortcut, ReLU)
				assert.Less(t, relativeError(want.Values(), c.Onto(shortcut, x).Values()), 1e-5)
			}
			store.Close()
		}
	}))
}

// smallNetwork has every kind of layer that a quantized batch can pass through.
func smallNetwork(t *testing.T, options Options, ranges Ranges) (result []float32) {
	t.Helper()
	measured, err := json.Marshal(ranges)
	require.NoError(t, err)
	require.NoError(t, Run(options, func(s *Scope) {
		var store Store
		defer store.Close()
		random := rand.New(rand.NewPCG(3, 4))
		layer := func(name string, in, out, side int) *Convolution {
			weight := filled(s, random.NormFloat64, out, in, side, side).Scale(0.3 / float64(side))
			return store.AddConvolution(name, weight, filled(s, random.NormFloat64, out), 1, true)
		}
		stem, left, right := layer("stem", 3, 16, 5), layer("left", 16, 8, 1), layer("right", 16, 24, 3)
		project, mix, last := layer("project", 16, 32, 1), layer("mix", 32, 32, 1), layer("last", 32, 32, 3)
		last.FloatResult = true
		store.Quantize(s, measured)

		pixels := make([]byte, 2*20*24*3)
		for i := range pixels {
			pixels[i] = byte(random.Uint32())
		}
		x := s.Images(pixels, 2, 20, 24, [3]float32{124, 116, 104}, [3]float32{58, 57, 56})
		x = stem.ThenReLU(x).MaxPool(3, 2, 1)
		x = mix.Onto(project.Forward(x), JoinChannels(left.ThenReLU(x), right.ThenReLU(x)))
		result = last.Onto(x.Float().Shift(0), x).Values()
	}))
	return result
}

func TestAQuantizedNetworkIsCloseToTheExactOne(t *testing.T) {
	ranges := Ranges{}
	ObserveRanges(func(convolution string, largest float32) { ranges[convolution] = largest })
	want := smallNetwork(t, Options{}, nil)
	rangeObserver.Store(nil)
	difference := relativeError(want, smallNetwork(t, Options{Mixed: true}, ranges))
	assert.Less(t, difference, 0.03)
	assert.Greater(t, difference, 1e-4, "nothing was rounded")
}

func TestQuantizedProductsNeverOverflow(t *testing.T) {
	require.NoError(t, Run(Options{Mixed: true}, func(s *Scope) {
		var store Store
		defer store.Close()
		// White pixels and equal weights give the largest sums.
		first := store.AddConvolution("first", s.Zeros(16, 3, 3, 3).Shift(1), s.Zeros(16), 1, false)
		last := store.AddConvolution("last", s.Zeros(16, 16, 1, 1).Shift(-1), s.Zeros(16), 1, false)
		last.FloatResult = true
		store.Quantize(s, []byte(`{"first": 27}`))
		white := s.Images(slices.Repeat([]byte{255}, 3*8*8), 1, 8, 8, [3]float32{}, [3]float32{255, 255, 255})
		assert.InEpsilon(t, -27*16, last.Forward(first.ThenReLU(white)).Values()[0], 0.02)
	}))
}

// A CPU with VNNI would never run the kernels that other CPUs do.
func TestFrozenLayersAlsoPassOnAVX2(t *testing.T) {
	tests := exec.CommandContext(
		t.Context(),
		os.Args[0],
		"-test.run",
		"^TestConvolutions|Quantized|FrozenAttention|Freeze",
	)
	tests.Env = append(os.Environ(), "ONEDNN_MAX_CPU_ISA=AVX2")
	output, err := tests.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestFrozenAttentionAgreesWithLibtorch(t *testing.T) {
	normal := rand.New(rand.NewPCG(5, 6)).NormFloat64
	require.NoError(t, Run(Options{}, func(s *Scope) {
		query, key, value := filled(s, normal, 2, 7, 96), filled(s, normal, 2, 19, 96), filled(s, normal, 2, 19, 96)
		want := Attend(query, key, value, 3, new(s.Zeros(1, 1, 1, 19)), 0)
		assert.Less(t, relativeError(want.Values(), Attend(query, key, value, 3, nil, 0).Values()), 1e-5)
	}))
}
