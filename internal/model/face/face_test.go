package face

import (
	"image"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/link"
	"waldo/internal/model/torch"
	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

func TestASmallFaceIsFoundAndTellsPeopleApart(t *testing.T) {
	finder, err := Load()
	require.NoError(t, err)
	portrait := func(name string) []float32 {
		m, err := photo.Decode(testenv.Read(t, filepath.Join(native.DataDir(), name)))
		require.NoError(t, err)
		face, err := finder.InPortrait(m)
		require.NoError(t, err)
		return face.Embedding
	}
	m, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	// At this size the face is half of what the detector can see unaided.
	m, err = m.Scale(m.Bounds(), 0.2)
	require.NoError(t, err)
	people := []geom.Box{{Y1: 0.7, X2: 1, Y2: 1}, {X1: 0.1, Y1: 0.1, X2: 0.9, Y2: 1}, {X2: 0.001, Y2: 1}}
	faces, err := finder.InBoxes(m, people)
	require.NoError(t, err)
	require.NotNil(t, faces[1])
	assert.True(t, faces[0] == nil && faces[2] == nil)
	assert.Less(t, link.Distance(faces[1].Embedding, portrait("grace_hopper.jpg")), 0.4)
	assert.Greater(t, link.Distance(faces[1].Embedding, portrait("astronaut.png")), link.Defaults.Threshold)
	assert.InDelta(t, 0, faces[1].Roll, 10)
	assert.InDelta(t, 0, faces[1].Yaw, 20)
}

func TestAFaceGoesToTheBoxWhoseHeadItIs(t *testing.T) {
	adult, child := geom.Box{X1: 0.2, X2: 0.8, Y2: 1}, geom.Box{X1: 0.4, Y1: 0.45, X2: 0.7, Y2: 1}
	low := geom.Box{X1: 0.48, Y1: 0.5, X2: 0.6, Y2: 0.62}
	high := geom.Box{X1: 0.4, Y1: 0.05, X2: 0.6, Y2: 0.25}
	assert.Equal(t, []int{1, 0}, assignFaces([]geom.Box{adult, child}, []geom.Box{low, high}))
	assert.Equal(t, []int{link.Unassigned, 0}, assignFaces([]geom.Box{adult, child}, []geom.Box{low}))
}

func TestAPortraitNeedsAClearMainFace(t *testing.T) {
	face := func(x, side float64) geom.Box { return geom.Box{X1: x - side/2, X2: x + side/2, Y2: side, Score: 1} }
	_, leads := mainFace([]geom.Box{face(0.3, 0.2), face(0.7, 0.22)})
	assert.False(t, leads)
	main, _ := mainFace([]geom.Box{face(0.85, 0.28), face(0.5, 0.3)})
	assert.Equal(t, face(0.5, 0.3), main)
}

func TestFullSameOutputsAsDlib(t *testing.T) {
	finder, err := Load()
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
	_, chip := finder.aligner.align(m, theirs)
	require.NoError(t, torch.Run(finder.options, func(s *torch.Scope) {
		embedding := finder.embedder.forward(input(s, chip, 1, chipSide, chipSide))
		assert.InDeltaSlice(t, want.Embedding, embedding.Values(), 1e-4)
		// dlib reads a pyramid of the image, on another grid of windows.
		if ours := finder.detector.find(s, m, 0); assert.Len(t, ours, 1) {
			assert.InDelta(t, want.Score, ours[0].score, 0.1)
			assert.True(t, ours[0].window.In(theirs.Inset(-windowStep)), "%v is not at %v", ours[0].window, theirs)
		}
	}))
}
