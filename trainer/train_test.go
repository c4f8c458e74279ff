package trainer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
)

func newJob(t *testing.T, source dataset.Source, request Request) Job {
	t.Helper()
	return Job{
		Request:     request,
		Data:        Data{Source: source},
		Checkpoints: disk.Folder(t.TempDir()),
		Report:      func(Progress) {},
	}
}

func TestLearnsWhatTheHeuristicsCannot(t *testing.T) {
	job := newJob(t, sides(t, 3), Request{Preset: "small", Steps: 30, Without: []string{Visual}})
	_, err := Train(t.Context(), job)
	require.NoError(t, err)
	reports, err := job.Score(t.Context(), dataset.Test)
	require.NoError(t, err)
	assert.Greater(t, reports[dataset.Test].Methods[Model].Accuracy, 0.95)
	assert.Less(t, reports[dataset.Test].Methods[LeftToRightLargest].Accuracy, 0.75)
}

func TestAnInterruptedRunEndsOnTheSameWeights(t *testing.T) {
	source, request := sides(t, 3), Request{Preset: "small", Steps: 6}
	model := func(job Job) [32]byte {
		return sha256.Sum256(testenv.Read(t, filepath.Join(string(job.Checkpoints.(disk.Folder)), ModelFile)))
	}
	undisturbed := newJob(t, source, request)
	_, err := Train(t.Context(), undisturbed)
	require.NoError(t, err)

	job := newJob(t, source, request)
	ctx, kill := context.WithCancel(t.Context())
	var steps []int
	job.SaveEvery, job.Report = time.Nanosecond, func(p Progress) {
		steps = append(steps, p.Step)
		if p.Step == 3 {
			kill()
		}
	}
	_, err = Train(ctx, job)
	require.ErrorIs(t, err, context.Canceled)

	other := job
	other.Request.Seed = 1
	_, err = Train(t.Context(), other)
	require.ErrorContains(t, err, "other settings")

	job.SaveEvery = time.Hour
	_, err = Train(t.Context(), job)
	require.NoError(t, err)
	assert.Greater(t, steps[3], 1, "it went on from a checkpoint")
	assert.Equal(t, model(undisturbed), model(job))

	steps = nil
	record, err := Train(t.Context(), job)
	require.NoError(t, err)
	assert.True(t, steps == nil && record.Step == 6, "a finished run is left as it is")
	_, err = Train(t.Context(), other)
	assert.ErrorContains(t, err, "other settings")
}

func TestStopsWithTheCause(t *testing.T) {
	source := sides(t, 1)
	for key, features := range source.objects {
		source.objects[key] = bytes.Repeat([]byte{0xff}, len(features))
	}
	_, err := Train(t.Context(), newJob(t, source, Request{Preset: "small"}))
	require.ErrorIs(t, err, ErrUntrainable)
	require.ErrorContains(t, err, "at step 1 the losses are")

	job := newJob(t, memory{}, Request{Preset: "small"})
	_, err = Train(t.Context(), job)
	require.ErrorContains(t, err, "no training sample")

	require.NoError(t,
		Record{Format: checkpointFormat + 1}.save(t.Context(), job.Checkpoints, ModelFile, computeOptions()))
	_, err = Open(t.Context(), job.Checkpoints, hub.Hub{})
	assert.ErrorContains(t, err, "upgrade")
}

func TestPaperBatchesAndSchedule(t *testing.T) {
	c := Configure(Request{Preset: "paper", Without: []string{Visual}}, 179_073)
	assert.InDeltaSlice(t, []float64{5e-9, 5e-5, 2.5e-5, 0},
		[]float64{c.learningRate(1), c.learningRate(10_000), c.learningRate(30_000), c.learningRate(50_000)}, 2e-9)

	c.BatchTokens = 60
	from := newStream(t.Context(), c, startingLinker(t, Request{Preset: "small"}).tokenizer, Data{Source: sides(t, 6)},
		new([tasks]cursor))
	var oneToOneSteps, pairs, swapped float64
	for step := range 600 {
		batches, err := from.step(step)
		require.NoError(t, err)
		require.Len(t, batches, 6)
		trivial := batches[0].examples[0].Trivial()
		oneToOneSteps += is(trivial)
		for _, b := range batches {
			require.LessOrEqual(t, len(b.pack(false).order), c.BatchTokens)
			for _, e := range b.examples {
				require.Equal(t, trivial, e.Trivial())
				pairs, swapped = pairs+is(trivial), swapped+is(e.swapped)
			}
		}
		require.LessOrEqual(t, len(from.cache.slots), 4)
	}
	assert.InDelta(t, 1.0/3, oneToOneSteps/600, 0.06)
	assert.InDelta(t, 0.5, swapped/pairs, 0.03)
}

func TestANegativeIsNeverTheSamePerson(t *testing.T) {
	shard := make([]dataset.Sample, 6)
	for i := range shard {
		shard[i] = dataset.Sample{
			ID:     string(rune('a' + i)),
			People: masks("[NAME]", 0),
			Boxes:  []geom.Box{{X1: float64(i % 3)}},
		}
	}
	dataset.ChooseNegatives(shard, func(i int) string { return string(rune(i % 3)) })
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		negative := swapBox(example{Sample: &shard[i%6]}, shard, random)
		require.True(t, negative.swapped)
		require.NotEqual(t, shard[i%6].Boxes, negative.Boxes)
	}
}

func TestFeaturesAreComputedOnceAndOnlyIfUsed(t *testing.T) {
	box := geom.Box{X1: 0.125, Y1: 0.25, X2: 0.5, Y2: 1}
	source := memory{
		map[string][][]dataset.Sample{dataset.Train: {{{ID: "a", Boxes: []geom.Box{box}, ImageKey: "image"}}}},
		map[string][]byte{"image": testenv.PersonPicture(0)},
	}
	var seen []*photo.Image
	data := Data{
		Source: source,
		Cache:  disk.Folder(t.TempDir()),
		Extract: func(_ context.Context, m *photo.Image, _ []geom.Box) ([]byte, error) {
			seen = append(seen, m)
			return make([]byte, 4096), nil
		},
	}
	load := func(request Request, seed uint64) geom.Box {
		shard, err := data.shard(t.Context(), Config{Request: request}, dataset.Train, 0, seed)
		require.NoError(t, err)
		return shard[0].Boxes[0]
	}
	load(Request{Without: []string{Visual}}, 0)
	require.Empty(t, seen)
	load(Request{}, 0)
	assert.Equal(t, box, load(Request{Augment: Augmentations}, 0), "scoring is never augmented")
	require.Len(t, seen, 1)

	moved := load(Request{Augment: []string{Translate, Colour}}, 1)
	assert.True(t, moved != box && moved.X1 >= 0 && moved.X2 <= 1 && !slices.Equal(seen[0].Pixels, seen[1].Pixels))
	assert.InDelta(t, box.Area(), moved.Area(), 1e-9)
	mirrored := geom.Box{X1: 0.5, Y1: 0.25, X2: 0.875, Y2: 1}
	for seed := uint64(1); load(Request{Augment: []string{Flip}}, seed) != mirrored; seed++ {
		require.Less(t, seed, uint64(30))
	}
	assert.Equal(t, seen[0].At(300, 200), seen[2].At(719-300, 200))
}

func TestHeuristicsAndIntervals(t *testing.T) {
	const text = "[NAME] thanks [NAME]. [NAME] bows."
	sample := dataset.Sample{
		ID:      "a",
		Caption: text,
		People:  masks(text, 1, 0, 1),
		Links:   map[int]int{1: 2, 0: 0},
		Boxes: []geom.Box{
			{X1: 0.6, X2: 1, Y2: 1}, {X1: 0, X2: 0.1, Y2: 1}, {X1: 0.2, X2: 0.5, Y2: 1},
		},
	}
	sample.Verbs = []string{"thanks"}
	source := memory{shards: map[string][][]dataset.Sample{dataset.Test: {{sample}}}}
	report, err := Answers{"a": {1: 2}}.Evaluate(t.Context(), source, dataset.Test)
	require.NoError(t, err)
	for method, want := range map[string]float64{
		Model: 0.5, Random: 1.0 / 3, BigToSmall: 0, LeftToRightAll: 0, LeftToRightLargest: 1,
	} {
		assert.InDelta(t, want, report.Methods[method].Accuracy, 1e-9, method)
	}
	for subset, links := range map[string]int{
		"interactive": 2, "debiased": 2, "mentioned_again": 1, "names=2 boxes=3": 2,
	} {
		assert.Equal(t, links, report.Subsets[subset].Links, subset)
	}
	score := wilson(81, 263)
	assert.InDeltaSlice(t, []float64{0.2553, 0.3662}, []float64{score.Low, score.High}, 1e-4)
	_, err = Answers{"b": {}}.Evaluate(t.Context(), source, dataset.Test)
	assert.ErrorContains(t, err, "none of the 1 ids")
}
