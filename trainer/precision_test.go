package trainer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/torch"
)

func TestRoundingMovesTheGradientsOfTwelveLayersFarLessThanDropoutDoes(t *testing.T) {
	l := startingLinker(t, Request{Preset: "base", Head: Guided})
	l.model.Encoder.Dropout = 0.1
	b := mixedBatch(t, l)
	gradients := func(mixed bool, seed int64) (all []float32) {
		require.NoError(t, torch.Run(torch.Options{Training: true, Mixed: mixed}, func(s *torch.Scope) {
			// The first layer's gradients have passed through every other layer twice.
			var optimizer torch.AdamW
			defer optimizer.State.Close()
			const name = "encoder.layer.0.attention.self.value.weight"
			optimizer.Train(s, name, l.store.Param(name), 1, 0, torch.NoTensors)
			s.Seed(seed)
			total := s.Zeros(1)
			for _, term := range l.losses(s, b) {
				total = total.Add(term.value)
			}
			total.Backward()
			gradient, _ := s.Gradient(l.store.Param(name))
			all = gradient.Values()
		}))
		return all
	}
	exact := gradients(false, 1)
	distance := func(other []float32) float64 {
		var apart, whole float64
		for i, value := range exact {
			apart, whole = apart+math.Pow(float64(value-other[i]), 2), whole+math.Pow(float64(value), 2)
		}
		return math.Sqrt(apart / whole)
	}
	byRounding, byDropout := distance(gradients(true, 1)), distance(gradients(false, 2))
	t.Logf("rounding moves the gradient by %.2f of its length, and other dropout masks by %.2f", byRounding, byDropout)
	assert.Positive(t, byRounding)
	assert.Less(t, byRounding, byDropout/3)
}
