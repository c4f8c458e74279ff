package dlib

import (
	"image"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/torch"
	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

// describe gives the landmarks of the face in a window, and the network's own embedding of it.
func describe(t *testing.T, m *photo.Image, window image.Rectangle) (points Landmarks, embedding []float32) {
	aligner, err := LoadAligner()
	require.NoError(t, err)
	embedder, err := LoadEmbedder()
	require.NoError(t, err)
	points = aligner.Landmarks(m, window)
	require.NoError(t, torch.Run(embedder.options, func(s *torch.Scope) {
		embedding = embedder.forward(input(s, points.Chip(m), 1, chipSide, chipSide)).Values()
	}))
	return points, embedding
}

func TestFullSameOutputsAsDlib(t *testing.T) {
	detector, err := LoadDetector()
	require.NoError(t, err)
	m, err := photo.Decode(testenv.Read(t, filepath.Join(native.DataDir(), "astronaut.png")))
	require.NoError(t, err)
	m, err = m.Scale(m.Bounds(), 0.8)
	require.NoError(t, err)
	want := testenv.Reference[struct {
		Window    [4]int
		Score     float32
		Embedding []float32
	}](t, "dlib", map[string]any{"Models": native.DataDir(), "Pixels": m.Pixels, "Width": m.Width, "Height": m.Height})
	theirs := image.Rect(want.Window[0], want.Window[1], want.Window[2]+1, want.Window[3]+1)
	_, embedding := describe(t, m, theirs)
	assert.InDeltaSlice(t, want.Embedding, embedding, 1e-4)

	// dlib reads a pyramid of the image, on another grid of windows.
	ours, err := detector.Detect(m)
	require.NoError(t, err)
	require.Len(t, ours, 1)
	assert.InDelta(t, want.Score, ours[0].Score, 0.1)
	assert.True(t, ours[0].Window.In(theirs.Inset(-windowStep)), "%v is not at %v", ours[0].Window, theirs)
}
