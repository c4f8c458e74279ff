package trainer

import (
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/torch"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
)

func largest(values []float32) float64 { return float64(max(slices.Max(values), -slices.Min(values))) }

func TestEachLossMovesTheEncoder(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small", Head: Guided, Transport: true})
	b := mixedBatch(t, l)
	require.NoError(t, torch.Run(torch.Options{Training: true}, func(s *torch.Scope) {
		optimizer := newOptimizer(s, l, torch.NoTensors)
		defer optimizer.State.Close()
		weight := l.store.Param("encoder.layer.0.output.dense.weight")
		for i, name := range []string{Intra, Inter, Null, presence, transport} {
			term := losses(s, l.Record.Config, b, l.model.forward(s, b))[i]
			assert.Equal(t, name, term.name)
			term.value.Backward()
			gradient, ok := s.Gradient(weight)
			assert.True(t, ok, name)
			// The presence head starts at zero, so its first gradient stops there.
			assert.True(t, name == presence || largest(gradient.Values()) > 0, name)
			before := s.Use(weight).Values()
			optimizer.Step(s, i+1, 1e-4)
			assert.NotEqual(t, before[:100], s.Use(weight).Values()[:100], name)
		}
	}))
}

func TestMixedPrecisionGivesNearlyTheSameLosses(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small", Head: Guided, Transport: true})
	l.model.Encoder.Dropout = 1e-4
	b := mixedBatch(t, l)
	var values [2][]float32
	for i, mixed := range []bool{false, true} {
		require.NoError(t, torch.Run(torch.Options{Training: true, Mixed: mixed}, func(s *torch.Scope) {
			optimizer := newOptimizer(s, l, torch.NoTensors)
			defer optimizer.State.Close()
			total := s.Zeros(1)
			for _, term := range losses(s, l.Record.Config, b, l.model.forward(s, b)) {
				values[i], total = append(values[i], term.value.Values()...), total.Add(term.value)
			}
			total.Backward()
			values[i] = append(values[i], float32(math.Log(optimizer.Step(s, 1, 0))))
		}))
	}
	assert.InDeltaSlice(t, values[0], values[1], 0.15)
}

func TestTheOrderOfPeopleAndOfTheBatchChangesNothing(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small", Head: Guided})
	examples := mixedBatch(t, l).examples
	sample, shuffled := examples[0].Input, *examples[0].Input
	shuffled.People = slices.Clone(sample.People)
	slices.Reverse(shuffled.People)
	alone, err := l.Predict([]*Input{sample})
	require.NoError(t, err)
	among, err := l.Predict([]*Input{examples[1].Input, &shuffled, examples[3].Input})
	require.NoError(t, err)
	for person, logits := range alone[0].Logits {
		assert.InDeltaSlice(t, logits, among[1].Logits[2-person], 1e-4)
	}
}

func TestAblationsTakeAwayTheirPart(t *testing.T) {
	for part, change := range map[string]func(*Input){
		Visual:  func(s *Input) { s.DetectorFeatures = make([]byte, len(s.DetectorFeatures)) },
		Spatial: func(s *Input) { s.Boxes = row(rand.New(rand.NewPCG(9, 9)), 4); slices.Reverse(s.Boxes) },
		Text:    func(s *Input) { s.Caption = strings.Replace(s.Caption, "passes", "throws", 1) },
	} {
		for _, without := range [][]string{{part}, {Pretraining}} {
			l := startingLinker(t, Request{Preset: "small", Head: Guided, Without: without})
			sample := mixedBatch(t, l).examples[0].Input
			changed := *sample
			change(&changed)
			p, err := l.Predict([]*Input{sample, &changed})
			require.NoError(t, err)
			assert.Equal(t, without[0] == part, math.Abs(float64(p[0].Logits[0][0]-p[1].Logits[0][0])) < 1e-5,
				"%s without %s", part, without)
		}
	}
	l := startingLinker(t, Request{Preset: "small", Head: "paper", Without: []string{Intra, Null}})
	b := mixedBatch(t, l)
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		terms := losses(s, l.Record.Config, b, l.model.forward(s, b))
		assert.True(t, len(terms) == 1 && terms[0].name == Inter)
	}))
}

func TestALongCaptionKeepsEveryName(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small", Head: Guided, Without: []string{Visual}})
	text := "[NAME] sings " + strings.Repeat("and so on ", 400) + "with [NAME]"
	sample := NewInput(dataset.Sample{
		Caption: text, People: masks(text, 0, 1), Boxes: row(rand.New(rand.NewPCG(1, 1)), 2),
	})
	e := encode(l.tokenizer, sample, 10, true)
	assert.Equal(t, []int{nobody, 0, nobody, nobody, nobody, nobody, nobody, nobody, 1, nobody}, e.owners)
	guesses, err := l.Guess(sample)
	require.NoError(t, err)
	assert.ElementsMatch(t, []int{0, 1}, []int{guesses[0].Box, guesses[1].Box})
}

func TestRivalsCompeteAsFarAsTheyArePictured(t *testing.T) {
	for pictured, want := range map[float64][]int{1: {0, 1}, 0.01: {0, 0}} {
		p := Prediction{Logits: [][]float32{{5, 0}, {0.5, 0}}, Pictured: []float64{pictured, 1}}
		p.compete()
		assert.Equal(t, want, p.Best())
	}
	plan := cheapestPlan([][]float32{{0.1, 0.9}, {0.8, 0.2}})
	assert.InDeltaSlice(t, []float64{0, 0.5, 0.5, 0}, slices.Concat(plan...), 1e-3)
}

func saveWeights(t *testing.T, l *Linker) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, l.Record.save(t.Context(), disk.Folder(dir), ModelFile, l.options, &l.store))
	return filepath.Join(dir, ModelFile)
}

func TestFullSameLossesAndGradientsAsPyTorch(t *testing.T) {
	for _, head := range []string{Guided, Paper} {
		t.Run(head, func(t *testing.T) {
			compareWithPyTorch(t, startingLinker(t, Request{Preset: "small", Head: head}))
		})
	}
}

func compareWithPyTorch(t *testing.T, l *Linker) {
	t.Helper()
	l.Record.Config.TrainWords, l.model.config.Shortcut = true, l.model.config.guided()
	b := mixedBatch(t, l)
	var samples []map[string]any
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		for _, e := range b.examples {
			links := map[int]int{}
			maps.Copy(links, e.Links)
			samples = append(samples, map[string]any{
				"tokens":     e.tokens,
				"owners":     e.owners,
				"boxes":      e.Boxes,
				"features":   s.Halves(e.DetectorFeatures, len(e.DetectorFeatures)/2).Values(),
				"links":      links,
				"background": append([]int{}, e.Background...),
				"swapped":    e.swapped,
			})
		}
	}))
	gradients := filepath.Join(t.TempDir(), "gradients")
	want := testenv.Reference[struct {
		Similarities []float32
		Losses       map[string]float64
	}](t, "linker", map[string]any{
		"Layers":    l.Record.Config.Layers,
		"Guided":    l.Record.Config.guided(),
		"Weights":   saveWeights(t, l),
		"Samples":   samples,
		"Gradients": gradients,
	})

	err := torch.WithWeights(gradients, torch.Options{Training: true}, func(s *torch.Scope, reference torch.Source) {
		optimizer := newOptimizer(s, l, torch.NoTensors)
		defer optimizer.State.Close()
		out, total := l.model.forward(s, b), s.Zeros(1)
		var similarities []float32
		for i := range b.examples {
			similarities = append(similarities, slices.Concat(b.block(out.links.Values(), i)...)...)
		}
		assert.InDeltaSlice(t, want.Similarities, similarities, 1e-4)
		terms := losses(s, l.Record.Config, b, out)
		assert.Len(t, terms, len(want.Losses))
		for _, term := range terms {
			assert.InDelta(t, want.Losses[term.name], term.value.Values()[0], 1e-4, term.name)
			total = total.Add(term.value)
		}
		total.Backward()
		worst := 0.0
		for _, name := range l.store.Names() {
			theirs, trained := reference(s, name)
			ours, ok := s.Gradient(l.store.Param(name))
			if assert.Equal(t, trained, ok, name) && ok {
				worst = max(worst, largest(ours.Sub(theirs).Values()))
			}
		}
		t.Log("the greatest difference between gradients is", worst)
		assert.Less(t, worst, 1e-3)
	})
	require.NoError(t, err)
}

func TestFullStartsFromAUNITERCheckpoint(t *testing.T) {
	donor := startingLinker(t, Request{Preset: "small", Head: "paper", Seed: 1, Without: []string{Pretraining}})
	checkpoint := filepath.Join(t.TempDir(), "uniter-base.pt")
	testenv.Reference[struct{}](t, "uniter",
		map[string]string{"Weights": saveWeights(t, donor), "Checkpoint": checkpoint})
	l := startingLinker(t, Request{Preset: "small", Head: Guided, UNITER: checkpoint})
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		for name, transfers := range map[string]bool{
			"encoder.layer.1.output.dense.weight": true,
			"img_embeddings.pos_linear.weight":    true,
			"img_embeddings.img_linear.weight":    false,
		} {
			difference := s.Use(l.store.Param(name)).Sub(s.Use(donor.store.Param(name)))
			assert.Equal(t, transfers, largest(difference.Values()) < 1e-4, name)
		}
	}))
}
