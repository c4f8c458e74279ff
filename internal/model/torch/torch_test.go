package torch

import (
	"bytes"
	"math"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

func TestNoErrorIsLostOrMisplacedAcrossGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 200 {
				wrong := (worker + i) % 2
				err := Run(Options{}, func(s *Scope) { s.Zeros(2, 3).MatMul(s.Zeros(3+wrong, 2)) })
				assert.Equal(t, wrong == 1, err != nil, err)
			}
		})
	}
	group.Wait()
}

func TestMisuseIsAnErrorNotACrash(t *testing.T) {
	var escaped Tensor
	require.NoError(t, Run(Options{}, func(s *Scope) { escaped = s.Zeros(1) }))
	for cause, misuse := range map[string]func(*Scope){
		"after it was freed":         func(s *Scope) { s.Zeros(1).Add(escaped) },
		"never set":                  func(s *Scope) { new(Linear).Forward(s.Zeros(1)) },
		"do not fill":                func(s *Scope) { s.Floats([]float32{1}, 2, 2) },
		"out of range":               func(s *Scope) { s.Zeros(2, 2).Rows(s.Indices([]int{2})) },
		`lack the tensor "a.weight"`: func(s *Scope) { new(Store).Load(s, NoTensors, "a", &Linear{}) },
	} {
		require.ErrorContains(t, Run(Options{}, misuse), cause)
	}
}

func TestScopesHoldOnlyWhatIsKept(t *testing.T) {
	require.NoError(t, Run(Options{}, func(s *Scope) {
		x := Fold(s.Floats([]float32{1}), 10, func(_ int, x Tensor) Tensor { return x.Add(x).Shift(0) })
		x = s.Keep(func() Tensor { return x.Scale(2).Shift(1) })
		assert.Equal(t, []float32{2049}, x.Values())
		assert.Len(t, s.owned, 3)
	}))
}

func TestAnInnerRunLeavesTheOuterAsItWas(t *testing.T) {
	require.NoError(t, Run(Options{Training: true}, func(s *Scope) {
		ones := s.Zeros(40_001).Shift(1)
		assert.NoError(
			t,
			Run(Options{},
				func(s *Scope) { assert.InDelta(t, 9, s.Zeros(9).Shift(1).Dropout(0.5).Sum().Values()[0], 0) }),
		)
		dropped := ones.Dropout(0.25)
		assert.InEpsilon(t, 40_001, dropped.Sum().Values()[0], 0.02)
		assert.InEpsilon(t, 40_001/0.75, dropped.Mul(dropped).Sum().Values()[0], 0.02)
	}))
}

func TestAdamWFollowsItsEquations(t *testing.T) {
	for _, mixed := range []bool{false, true} {
		var store Store
		o := AdamW{Beta1: 0.9, Beta2: 0.98, Epsilon: 1e-6, MaxNorm: 1}
		require.NoError(t, Run(Options{Training: true, Mixed: mixed}, func(s *Scope) {
			p := store.Add("p", s.Floats([]float32{1, -2}, 1, 2))
			o.Train(s, "p", p, 2, 0.1, NoTensors)
			s.Use(p).MatMul(s.Floats([]float32{3, -4}, 2, 1)).Sum().Backward()
			assert.InDelta(t, 5, o.Step(s, 1, 0.05), 1e-6)
			// The first step moves each weight by the rate, against its gradient, after decay.
			assert.InDeltaSlice(t, []float32{0.99 - 0.1, -1.98 + 0.1}, s.Use(p).Values(), 1e-5)
			assert.InDeltaSlice(t, []float32{0.06, -0.08}, s.Use(o.State.Param("adamw.mean.p")).Values(), 1e-6,
				"clipped to norm 1")

			before := s.Use(p).Values()
			s.Use(p).Scale(math.Inf(1)).Sum().Backward()
			assert.True(t, math.IsInf(o.Step(s, 2, 0.05), 1))
			assert.Equal(t, before, s.Use(p).Values())
		}))
	}
}

func TestWeightsRoundTripAndFreeze(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, Run(Options{}, func(s *Scope) {
		var store Store
		store.Add("layers.0.weight", s.Floats([]float32{1, 2, -3, 4}, 2, 2))
		store.Add("layers.0.bias", s.Floats([]float32{0.5, -9}))
		assert.NoError(t, WriteWeights(s, &file, map[string]string{"a": "b"}, &store))
	}))
	dir := testenv.Folder(t, map[string]string{"whole": file.String(), "cut": file.String()[:file.Len()-1]})
	_, err := OpenWeights(filepath.Join(dir, "cut"))
	require.ErrorContains(t, err, "not a whole safetensors file")
	require.NoError(t, WithWeights(filepath.Join(dir, "whole"), Options{}, func(s *Scope, weights Source) {
		plain, frozen := make([]Linear, 1), make([]Linear, 1)
		new(Store).Load(s, weights, "layers", &plain)
		new(Store).LoadFrozen(s, weights, "layers", &frozen)
		x := s.Floats([]float32{1, 1}, 1, 2)
		assert.Equal(t, []float32{3.5, -8}, plain[0].Forward(x).Values())
		for _, activation := range []Activation{Identity, ReLU, GELU} {
			assert.InDeltaSlice(t, plain[0].Then(activation, x).Values(), frozen[0].Then(activation, x).Values(), 1e-6)
		}
	}))
}
