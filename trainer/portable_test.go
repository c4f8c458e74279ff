package trainer

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/internal/testenv"
	"waldo/trainer/builtin"
)

// randomCorrection has weights that change every answer, and some of BERT's layers.
func randomCorrection(t *testing.T, layers int) *Linker {
	c := Configure(Request{Preset: "small"}, 1)
	c.Layers, c.Without = layers, []string{Pretraining}
	weights := func(s *torch.Scope, name string) (torch.Tensor, bool) {
		tensor, ok := fresh(c)(s, name)
		if _, own := correctionLayer(name); own {
			random, noise := rand.New(rand.NewPCG(1, dataset.Rank(0, name))), tensor.Values()
			for i := range noise {
				noise[i] = float32(0.05 * random.NormFloat64())
			}
			tensor = tensor.Add(s.Floats(noise, tensor.Shape()...))
		}
		return tensor, ok
	}
	record := Record{Config: c, Builtin: builtin.Version, Features: siglip.Version, Trust: 0.6}
	l, err := newLinker(t.Context(), hub.Hub{}, record, weights)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func TestFullThePythonExampleGivesTheSameChances(t *testing.T) {
	t.Run("small", func(t *testing.T) { compareWithTheExample(t, randomCorrection(t, 0)) })
	t.Run("with a layer, as base has twelve", func(t *testing.T) { compareWithTheExample(t, randomCorrection(t, 1)) })
	t.Run("without layout", func(t *testing.T) { compareWithTheExample(t, firstCorrection(t)) })
}

func compareWithTheExample(t *testing.T, l *Linker) {
	in := embedded(t)
	predictions, err := l.Predict([]*Input{in})
	require.NoError(t, err)
	untrained, err := Builtin().Predict([]*Input{in})
	require.NoError(t, err)

	folder := filepath.Dir(saveWeights(t, l))
	config, err := json.Marshal(l.Record)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config.json"), config, 0o600))
	inputs, err := l.NetworkInputs(in)
	require.NoError(t, err)
	answer, err := json.Marshal(map[string]any{"boxes": in.Boxes, "inputs": inputs})
	require.NoError(t, err)
	var chances [][]float64
	require.NoError(t, json.Unmarshal(testenv.Python(t, answer, "card/example.py", folder), &chances))

	p, moved := predictions[0], 0.0
	for person := range in.People {
		for box := range in.Boxes {
			assert.InDelta(t, p.Confidence(person, box)*p.Pictured[person], chances[person][box], 1e-4)
			moved = max(moved, p.Confidence(person, box)-untrained[0].Confidence(person, box))
		}
	}
	assert.Greater(t, moved, 0.02, "the correction matters")
}
