package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

func TestTheFeaturesKeepTheVersionThatTrainedModelsRecord(t *testing.T) {
	assert.Equal(t, "facebook/detr-resnet-50@1d5f47bd pixels=239616 score=0.8", Version)
}

func TestOneBoxAPersonByVote(t *testing.T) {
	odds := make([]float32, 4*classes)
	for query, score := range []float32{0.66, 0.99, 0.95, 0.4} {
		odds[query*classes+personClass] = score
	}
	shapes := []float32{0.8, 0.5, 0.5, 1, 0.75, 0.5, 0.5, 1, 0.1, 0.5, 0.4, 0.5, 0.4, 0.5, 0.1, 0.1}
	people := []geom.Box{{X1: 0.52, X2: 1, Y2: 1, Score: 0.9966}, {Y1: 0.25, X2: 0.3, Y2: 0.75, Score: 0.95}}
	assert.Equal(t, people, merge(candidates(odds, shapes)))
	assert.InDeltaSlice(t, []float32{2.0 / 3, 1.0 / 3, 0, 0}, coverage([]geom.Box{{X2: 0.75, Y2: 0.5}}, 2, 2), 1e-6)
}

func TestFullSameOutputsAsTransformers(t *testing.T) {
	m, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	m, err = m.Resize(m.Bounds(), 352, 288)
	require.NoError(t, err)
	want := testenv.Reference[struct{ Logits, Boxes, MeanFeatures []float32 }](t, "detr", map[string]any{
		"Name":     hub.Detector.Name,
		"Revision": hub.Detector.Revision,
		"Pixels":   m.Pixels,
		"Width":    m.Width,
		"Height":   m.Height,
	})
	d, err := load(t.Context(), hub.Hub{}, torch.Options{})
	require.NoError(t, err)
	require.Len(t, want.Logits, 100*classes)
	require.NoError(t, torch.Run(d.options, func(s *torch.Scope) {
		cells, rows, columns := d.grid(s, m)
		logits, boxes := d.head.forward(cells, rows, columns)
		assert.InDeltaSlice(t, want.Logits, logits.Values(), 2e-3)
		assert.InDeltaSlice(t, want.Boxes, boxes.Values(), 5e-4)
		whole := s.Floats(coverage([]geom.Box{{X2: 1, Y2: 1}}, rows, columns), 1, rows*columns)
		assert.InDeltaSlice(t, want.MeanFeatures, whole.MatMul(cells).Values(), 1e-4)
	}))
}

func TestFullRoundingKeepsBoxesAndFeatures(t *testing.T) {
	m, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	var boxes [2][]geom.Box
	var features [2][]byte
	for i, rounded := range []bool{false, true} {
		d, err := load(t.Context(), hub.Hub{}, torch.Options{Mixed: rounded})
		require.NoError(t, err)
		found, err := d.Detect(m)
		require.NoError(t, err)
		require.Len(t, found.Boxes, 1)
		boxes[i] = found.Boxes
		features[i], err = found.Features(boxes[0])
		require.NoError(t, err)
	}
	assert.Greater(t, boxes[0][0].IoU(boxes[1][0]), 0.97)
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		exact, rounded := s.Halves(features[0], FeatureWidth), s.Halves(features[1], FeatureWidth)
		assert.Greater(t, exact.UnitRows().Mul(rounded.UnitRows()).Sum().Values()[0], float32(0.99))
	}))
}
