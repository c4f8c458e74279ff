package trainer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
	"waldo/trainer/builtin"
)

// sailing is a dataset whose captions give sides in words that the built-in model does not know. In training, they are
// true as often as the given share.
func sailing(trainSamples int, truthful float64) memory {
	random := rand.New(rand.NewPCG(7, 7))
	m := memory{shards: map[string][][]dataset.Sample{}}
	for _, split := range dataset.Splits {
		shard, share := make([]dataset.Sample, 60), 1.0
		if split == dataset.Train {
			shard, share = make([]dataset.Sample, trainSamples), truthful
		}
		for i := range shard {
			first, side := random.IntN(2), []string{"port", "starboard"}
			text := fmt.Sprintf("[NAME] to %s and [NAME] to %s", side[first], side[1-first])
			if random.Float64() > share {
				first = 1 - first
			}
			shard[i] = dataset.Sample{
				ID: fmt.Sprint(split, i), Caption: text, People: masks(text, 0, 1), Boxes: row(random, 2),
				Links: map[int]int{0: first, 1: 1 - first},
			}
		}
		m.shards[split] = [][]dataset.Sample{shard}
	}
	return m
}

func trainAndScore(t *testing.T, job Job) (Record, Report) {
	t.Helper()
	record, err := Train(t.Context(), job)
	require.NoError(t, err)
	reports, err := job.Score(t.Context(), dataset.Test)
	require.NoError(t, err)
	return record, reports[dataset.Test]
}

func TestACorrectionStartsAsTheBuiltinModel(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small"})
	in := mixedBatch(t, l).examples[0].Input
	want, err := Builtin().Guess(in)
	require.NoError(t, err)
	got, err := l.Guess(in)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestACorrectionLearnsAndAnotherRunGoesOnFromIt(t *testing.T) {
	first := newJob(t, sailing(200, 1), Request{Preset: "small", Steps: 40})
	first.Dataset = "ships"
	_, report := trainAndScore(t, first)
	assert.Greater(t, report.Methods[Model].Accuracy, 0.95)
	assert.Less(t, report.Methods[builtin.Name].Accuracy, 0.7)
	assert.Greater(t, report.Confident[Model].Right, 100)

	second := newJob(t, sailing(8, 1), Request{Preset: "small", Steps: 1, Rate: 1e-6, FromModel: "ships/first"})
	second.Dataset, second.FromModel = "boats", func(ctx context.Context) (string, error) {
		return first.Checkpoints.Fetch(ctx, ModelFile)
	}
	otherShape := second
	otherShape.Request.Without = []string{Visual}
	_, err := Train(t.Context(), otherShape)
	require.ErrorContains(t, err, "which was trained with")

	record, report := trainAndScore(t, second)
	assert.Greater(t, report.Methods[Model].Accuracy, 0.95)
	assert.Equal(t, []string{"ships", "boats"}, record.Datasets())
}

func TestACorrectionThatDoesNotHoldIsNotUsed(t *testing.T) {
	misleading := sailing(200, 0)
	record, report := trainAndScore(t, newJob(t, misleading, Request{Preset: "small", Steps: 20}))
	assert.Zero(t, record.Trust)
	assert.Equal(t, report.Methods[builtin.Name], report.Methods[Model])

	little := sailing(4, 0)
	delete(little.shards, dataset.Validation)
	record, _ = trainAndScore(t, newJob(t, little, Request{Preset: "small", Steps: 5}))
	assert.Zero(t, record.Trust, "nor is one from a handful of links, which nothing could check")
}

func TestACorrectionTrainsOnPhotosOfOnePersonAlone(t *testing.T) {
	source := shardsOf(t, []dataset.Sample{pictured("", "[NAME] waves.", leftBox)})
	_, err := Train(t.Context(), newJob(t, source, Request{Preset: "small", Steps: 2}))
	require.NoError(t, err)

	source.shards[dataset.Train][0][0].Links = nil
	_, err = Train(t.Context(), newJob(t, source, Request{Preset: "small", Steps: 2}))
	assert.ErrorContains(t, err, "no training sample has a link")
}

func TestFullTheBasePresetTrainsACorrection(t *testing.T) {
	record, report := trainAndScore(t, newJob(t, sailing(16, 1), Request{Preset: "base", Steps: 2, Batch: 4}))
	assert.True(t, record.Config.corrects() && record.Config.Layers == 12)
	assert.Equal(t, 120, report.Links)
}

func TestAMirroredExampleIsThatOfTheMirroredPhoto(t *testing.T) {
	l := startingLinker(t, Request{Preset: "small"})
	read := func(text string, boxes ...geom.Box) example {
		in := NewInput(dataset.Sample{Caption: text, People: masks(text, 0, 1), Boxes: boxes})
		return encode(l.tokenizer, in, 60, true)
	}
	original := read(
		"Left: [NAME], with [NAME] (rightmost)",
		geom.Box{X2: 0.25, Y2: 1},
		geom.Box{X1: 0.5, X2: 1, Y2: 1},
	)
	want := read("Right: [NAME], with [NAME] (leftmost)", geom.Box{X1: 0.75, X2: 1, Y2: 1}, geom.Box{X2: 0.5, Y2: 1})
	got := mirrored(l.tokenizer, original)
	assert.Equal(t, want.tokens, got.tokens)
	assert.Equal(t, want.geometry(l.Record.Config), got.geometry(l.Record.Config))
	assert.NotEqual(t, want.tokens, original.tokens, "the original is left alone")
}

func TestMirroringLeavesTheOrderOfMentionToBeLearned(t *testing.T) {
	rightToLeft := sailing(200, 1)
	for _, shards := range rightToLeft.shards {
		for i := range shards[0] {
			s := &shards[0][i]
			s.Caption, s.Links = "[NAME] meets [NAME]", map[int]int{0: 1, 1: 0}
			s.People = masks(s.Caption, 0, 1)
		}
	}
	_, report := trainAndScore(t, newJob(t, rightToLeft, Request{Preset: "small", Steps: 40}))
	assert.Greater(t, report.Methods[Model].Accuracy, 0.9)
	assert.Less(t, report.Methods[builtin.Name].Accuracy, 0.5)
}

func TestLaterWeightsAreKeptUnlessTheyArePlainlyWorse(t *testing.T) {
	earlier := Point{ValidationLoss: new(0.45)}
	assert.False(t, Point{ValidationLoss: new(0.46)}.worseThan(earlier))
	assert.True(t, Point{ValidationLoss: new(0.5)}.worseThan(earlier))
}
