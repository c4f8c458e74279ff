package trainer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/photo/geom"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
)

func newJob(t *testing.T, source dataset.Source, request Request) Job {
	t.Helper()
	return Job{Request: request, Data: Data{Source: source}, Checkpoints: disk.Folder(t.TempDir())}
}

func TestTheGuidedHeadLearnsWhatTheHeuristicsCannot(t *testing.T) {
	job := newJob(t, sides(t, 3), Request{Preset: "small", Head: Guided, Steps: 30, Without: []string{Visual}})
	record, err := Train(t.Context(), job)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(record.Curve), 20)
	reports, err := job.Score(t.Context(), dataset.Test)
	require.NoError(t, err)
	assert.Greater(t, reports[dataset.Test].Methods[Model].Accuracy, 0.95)
	assert.Less(t, reports[dataset.Test].Methods[LeftToRightLargest].Accuracy, 0.75)
}

func TestAnInterruptedRunEndsOnTheSameWeights(t *testing.T) {
	for _, head := range []string{Correction, Guided} {
		t.Run(head, func(t *testing.T) { interruptAndResume(t, Request{Preset: "small", Head: head, Steps: 6}) })
	}
}

func interruptAndResume(t *testing.T, request Request) {
	source := sides(t, 3)
	model := func(job Job) [32]byte {
		return sha256.Sum256(testenv.Read(t, filepath.Join(string(job.Checkpoints.(disk.Folder)), ModelFile)))
	}
	undisturbed := newJob(t, source, request)
	_, err := Train(t.Context(), undisturbed)
	require.NoError(t, err)

	job := newJob(t, source, request)
	ctx, kill := context.WithCancel(t.Context())
	var steps []int
	job.SaveEvery, job.Data.Report = time.Nanosecond, func(p Progress) {
		if p.Stage != "" {
			return
		}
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
	_, err := Train(t.Context(), newJob(t, source, Request{Preset: "small", Head: Guided}))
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
	data := prepare(t, Data{Source: sides(t, 6)}, needs{})
	from := newStream(t.Context(), c, startingLinker(t, Request{Preset: "small"}).tokenizer, data, new([tasks]cursor))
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
	var inputs []*Input
	for _, sample := range shard {
		inputs = append(inputs, &Input{Sample: sample})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		negative := swapBox(example{Input: inputs[i%6]}, inputs, random)
		require.True(t, negative.swapped)
		require.NotEqual(t, shard[i%6].Boxes, negative.Boxes)
	}
}

func TestBatchEpochsAndRate(t *testing.T) {
	c := Configure(Request{Preset: "small", Batch: 65, Epochs: 3, Rate: 0.01}, 200)
	assert.Equal(t, 12, c.Steps)
	assert.InDelta(t, 0.01, c.Rate, 0)
	tokenizer := startingLinker(t, Request{Preset: "small"}).tokenizer
	from := newStream(t.Context(), c, tokenizer, prepare(t, Data{Source: sides(t, 12)}, needs{}), new([tasks]cursor))
	batches, err := from.step(1)
	require.NoError(t, err)
	require.Len(t, batches, 2)
	assert.Equal(t, 65, len(batches[0].examples)+len(batches[1].examples))

	for _, bad := range []Request{
		{Rate: math.NaN()}, {Rate: -1}, {Batch: -1}, {Epochs: 1, Steps: 1}, {Epochs: math.MaxInt},
		{Head: Correction, Without: []string{Text}}, {Int8: true, Float32: true},
	} {
		bad.Preset = "small"
		assert.Error(t, bad.Check(), "%+v", bad)
	}
	assert.Equal(t, Guided, Configure(Request{Preset: "base", Without: []string{Inter}}, 1).Head)
}

func TestARunNoticesOtherDataAndEditedLabels(t *testing.T) {
	source := sides(t, 1)
	source.objects["photo"] = testenv.PersonPicture(0)
	sample := &source.shards[dataset.Train][0][1]
	sample.ImageKey = "photo"
	job := newJob(t, source, Request{Preset: "small", Steps: 1})
	_, err := Train(t.Context(), job)
	require.NoError(t, err)

	original := *sample
	for what, edit := range map[string]func(){
		"link":    func() { sample.Links = map[int]int{0: original.Links[1]} },
		"caption": func() { sample.Caption += "!" },
		"box":     func() { sample.Boxes = []geom.Box{original.Boxes[0], {X2: 1, Y2: 1}} },
		"image":   func() { source.objects["photo"] = testenv.PersonPicture(1) },
	} {
		edit()
		_, err = Train(t.Context(), job)
		assert.ErrorContains(t, err, "other data or labels", what)
		*sample, source.objects["photo"] = original, testenv.PersonPicture(0)
	}
	_, err = Train(t.Context(), job)
	assert.NoError(t, err)
}

func TestARunGoesOnAfterItsVersionLosesSamples(t *testing.T) {
	source := sides(t, 3)
	job := newJob(t, source, Request{Preset: "small", Epochs: 3, Batch: 9})
	ctx, kill := context.WithCancel(t.Context())
	job.SaveEvery, job.Data.Frozen, job.Data.Report = time.Nanosecond, true, func(p Progress) {
		if p.Step == 1 {
			kill()
		}
	}
	_, err := Train(ctx, job)
	require.ErrorIs(t, err, context.Canceled)

	train := source.shards[dataset.Train]
	train[0], train[1], train[2] = nil, train[1][:3], train[2][:2]
	job.SaveEvery = time.Hour
	record, err := Train(t.Context(), job)
	require.NoError(t, err)
	assert.Equal(t, 18, record.Step)
}

func TestARecordOfTheFirstReleaseIsOfItsRequest(t *testing.T) {
	var record Record
	stored := `{"format": 1, "config": {
		"preset": "small", "head": "guided", "steps": 800, "layers": 2, "rate": 0.0002}}`
	require.NoError(t, json.Unmarshal([]byte(stored), &record))
	assert.True(t, record.wasAsked(Request{Preset: "small"}))
	assert.False(t, record.wasAsked(Request{Preset: "small", Steps: 10}))
	assert.True(t, record.Config.guided() && record.Config.needs() == needs{detector: true})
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
