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

func TestThePrecisionFollowsTheRequestAndTheMachine(t *testing.T) {
	machines := []machine{{gpu: true, x86: true}, {x86: true}, {}}
	for _, c := range []struct {
		request Request
		want    []Precision
	}{
		{Request{Preset: "base", Head: Guided}, []Precision{BFloat16, Int8, Float32}},
		{Request{Preset: "base", Head: Guided, Float32: true}, []Precision{Float32, Float32, Float32}},
		{Request{Preset: "base"}, []Precision{BFloat16, Float32, Float32}},
		{Request{Preset: "paper"}, []Precision{BFloat16, Float32, Float32}},
		{Request{Preset: "paper", Int8: true}, []Precision{BFloat16, Int8, Float32}},
		{Request{Preset: "small", Int8: true}, []Precision{Float32, Float32, Float32}},
	} {
		for i, on := range machines {
			assert.Equal(t, c.want[i], Configure(c.request, 100).precision(on), "%s on %+v", c.request.Label(), on)
		}
	}
}

func TestARunResumesInThePrecisionThatItsCheckpointAllows(t *testing.T) {
	here := Configure(Request{Preset: "small", Head: Guided}, 1).precision(thisMachine(torch.CPU))
	for name, c := range map[string]struct {
		edit func(*Record)
		want []Precision
	}{
		"begun on a GPU": {func(r *Record) { r.Precisions = []Precision{BFloat16} }, []Precision{BFloat16, here}},
		"begun by an earlier waldo": {
			func(r *Record) { r.Precisions, r.Config.Int8ByDefault = nil, false }, []Precision{Float32},
		},
	} {
		job := newJob(t, sides(t, 1), Request{Preset: "small", Head: Guided, Steps: 2, Without: []string{Visual}})
		begun := &run{Job: job}
		_, err := begun.begin(t.Context())
		require.NoError(t, err)
		record := begun.linker.Record
		record.Step = 1
		c.edit(&record)
		weights, moments := &begun.linker.store, &begun.optimizer.State
		require.NoError(t, record.save(t.Context(), job.Checkpoints, ResumeFile, torch.Options{}, weights, moments))
		begun.close()

		record, err = Train(t.Context(), job)
		require.NoError(t, err)
		assert.Equal(t, c.want, record.Precisions, name)
	}
}
