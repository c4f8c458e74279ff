package trainer

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/trainer/builtin"
)

// firstCorrection has seeded weights, in the shapes and with the record that the first corrections were saved with.
func firstCorrection(t *testing.T) *Linker {
	const saved = `{"format": 2, "builtin": 1, "trust": 0.8, "config": {"preset": "small", "head": "correction"}}`
	record := Record{Features: siglip.Version}
	require.NoError(t, json.Unmarshal([]byte(saved), &record))
	shapes := map[string][]int{
		"narrow": {64, 768}, "trigram": {64, 192}, "name": {64, 128}, "rank": {8, 64}, "box_in": {64, 35},
		"crop": {64, 768}, "box_out": {64, 64}, "query": {64, 64}, "gates": {16, 64}, "absent": {1, 64},
	}
	seeded := func(s *torch.Scope, name string) (torch.Tensor, bool) {
		layer, _ := correctionLayer(name)
		shape := shapes[layer]
		if shape == nil {
			return torch.Tensor{}, false
		}
		if strings.HasSuffix(name, ".bias") {
			shape = shape[:1]
		}
		random, values := rand.New(rand.NewPCG(1, dataset.Rank(0, name))), s.Zeros(shape...).Values()
		for i := range values {
			values[i] = float32(0.07 * random.NormFloat64())
		}
		return s.Floats(values, shape...), true
	}
	var l *Linker
	require.NoError(t, withStartingWeights(t.Context(), hub.Hub{}, record.Config, func(bert torch.Source) (err error) {
		l, err = newLinker(t.Context(), hub.Hub{}, record, torch.Source(seeded).Or(bert))
		return err
	}))
	t.Cleanup(l.Close)
	return l
}

// embedded has all that a correction can read.
func embedded(t *testing.T) *Input {
	const text = "[NAME] (left) passes the ball to [NAME] while [NAME] and [NAME] look on. [NAME] scores."
	random := rand.New(rand.NewPCG(2, 2))
	in := NewInput(dataset.Sample{Caption: text, People: masks(text, 2, 0, 1, 3, 0), Boxes: row(random, 5)})
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		values := make([]float32, 7*siglip.Width)
		for i := range values {
			values[i] = float32(random.NormFloat64())
		}
		all := slices.Collect(slices.Chunk(s.Floats(values, 7, siglip.Width).UnitRows().Halves(), siglip.Size))
		in.BoxEmbeddings, in.PhraseEmbeddings = slices.Concat(all[:5]...), [][]byte{all[5], nil, all[6], nil}
	}))
	return in
}

func TestACorrectionWithoutLayoutGivesTheAnswersThatItAlwaysGave(t *testing.T) {
	guesses, err := firstCorrection(t).Guess(embedded(t))
	require.NoError(t, err)
	require.Len(t, guesses, 4)
	for person, want := range []builtin.Guess{
		{Box: 3, Confidence: 0.66129}, {Box: 2, Confidence: 0.36391},
		{Box: 0, Confidence: 0.96396}, {Box: 1, Confidence: 0.31727},
	} {
		assert.Equal(t, want.Box, guesses[person].Box)
		assert.InDelta(t, want.Confidence, guesses[person].Confidence, 1e-4)
	}
}

func TestARunGoesOnFromACorrectionWithoutLayout(t *testing.T) {
	path := saveWeights(t, firstCorrection(t))
	job := newJob(t, sailing(8, 1), Request{Preset: "small", Steps: 2, FromModel: "ships/first"})
	job.FromModel = func(context.Context) (string, error) { return path, nil }
	record, _ := trainAndScore(t, job)
	assert.False(t, record.Config.Layout)
	assert.Equal(t, 1, record.Builtin)
}
