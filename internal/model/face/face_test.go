package face

import (
	"image"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/link"
	"waldo/internal/model/hub"
	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

// A pair is the two networks of one model.
type pair struct {
	*Finder
	*Embedder
	t     *testing.T
	model link.Model
}

func load(t *testing.T, from hub.Hub, model link.Model) pair {
	finder, err := LoadFinder(t.Context(), from, model)
	require.NoError(t, err)
	embedder, err := LoadEmbedder(t.Context(), from, model)
	require.NoError(t, err)
	return pair{finder, embedder, t, model}
}

func (p pair) decode(file []byte) *photo.Image {
	m, err := photo.Decode(file)
	require.NoError(p.t, err)
	return m
}

func (p pair) portrait(m *photo.Image) *geom.Face {
	m, face, err := p.InPortrait(m)
	require.NoError(p.t, err)
	require.NotNil(p.t, face)
	require.NoError(p.t, p.Embed(m, []*geom.Face{face}))
	return face
}

// links reports whether the default settings link a portrait's person to a face.
func (p pair) links(portrait, face *geom.Face) bool {
	references := map[string]link.References{"her": {Portraits: [][]float32{portrait.Embedding}}}
	return len(link.NewLinker(p.model.Calibration(), link.Defaults, references).Link(link.Photo{
		Width: 500, People: []link.Person{{Identity: "her"}}, Faces: []*geom.Face{face},
	}).Links) > 0
}

func TestDlibTellsPeopleApart(t *testing.T) { checkModel(t, load(t, hub.Hub{}, link.Dlib)) }

func TestFullFaceNetTellsPeopleApart(t *testing.T) {
	checkModel(t, load(t, hub.Hub{Folder: testenv.FaceModels(t)}, link.FaceNet))
}

func checkModel(t *testing.T, p pair) {
	hopper := p.decode(testenv.Read(t, filepath.Join(native.DataDir(), "grace_hopper.jpg")))
	collins := p.decode(testenv.Read(t, filepath.Join(native.DataDir(), "astronaut.png")))
	m := p.decode(testenv.PersonPicture(0))
	// At this size the face is half of what dlib's detector can see unaided.
	m, err := m.Scale(m.Bounds(), 0.2)
	require.NoError(t, err)
	boxes := []geom.Box{{Y1: 0.7, X2: 1, Y2: 1, Score: 1}, {X1: 0.1, Y1: 0.1, X2: 0.9, Y2: 1, Score: 1}}
	people, err := p.InPhoto(m, boxes)
	require.NoError(t, err)
	require.NoError(t, p.Embed(m, people.Faces))
	assert.Nil(t, people.Faces[0])
	small := people.Faces[1]
	require.NotNil(t, small)
	assert.InDelta(t, 0, small.Roll, 10)
	assert.InDelta(t, 0, small.Yaw, 20)

	whole := p.portrait(hopper)
	assert.True(t, p.links(whole, small))
	assert.False(t, p.links(p.portrait(collins), small))

	tight := hopper.Extend(whole.Box.Pixels(hopper.Width, hopper.Height))
	assert.True(t, p.links(p.portrait(tight), small), "a portrait that is cropped to the face")
	for quarters := 1; quarters < 4; quarters++ {
		assert.True(t, p.links(p.portrait(hopper.Turn(quarters)), small), "a portrait after %d quarter turns", quarters)
	}
	_, none, err := p.InPortrait(hopper.Extend(image.Rect(0, 400, 500, 600)))
	require.NoError(t, err)
	assert.Nil(t, none)
}

func TestFacesDecideWhoIsThere(t *testing.T) {
	body := func(x, score float64) geom.Box { return geom.Box{X1: x, Y1: 0.2, X2: x + 0.1, Y2: 1, Score: score} }
	head := func(x, score float64) geom.Box {
		return geom.Box{X1: x + 0.03, Y1: 0.23, X2: x + 0.07, Y2: 0.33, Score: score}
	}
	boxes := []geom.Box{body(0.6, 0.99), body(0, 0.8), body(0.1, 0.9), body(0.2, 0.6), body(0.3, 0.6), body(0.4, 0.6)}
	faces := []geom.Box{head(0, 0.7), head(0.2, 1), head(0.3, 0.7), head(0.5, 1), head(0.8, 0.7)}
	people := choosePeople(boxes, faces)
	assert.Equal(t, []person{
		{boxes[1], &faces[0]},
		{headAndShoulders(faces[1]), &faces[1]},
		{headAndShoulders(faces[3]), &faces[3]},
		{boxes[0], nil},
	}, people)
	assert.InDelta(t, faces[3].Area(), people[2].box.Overlap(faces[3]), 1e-9)
}

func TestAFaceGoesToTheBoxWhoseHeadItIs(t *testing.T) {
	adult, child := geom.Box{X1: 0.2, X2: 0.8, Y2: 1}, geom.Box{X1: 0.4, Y1: 0.45, X2: 0.7, Y2: 1}
	low := geom.Box{X1: 0.48, Y1: 0.5, X2: 0.6, Y2: 0.62}
	high := geom.Box{X1: 0.4, Y1: 0.05, X2: 0.6, Y2: 0.25}
	assert.Equal(t, []int{1, 0}, assignFaces([]geom.Box{adult, child}, []geom.Box{low, high}))
	assert.Equal(t, []int{link.Unassigned, 0}, assignFaces([]geom.Box{adult, child}, []geom.Box{low}))
}

func TestAClearFaceGoesBeforeARaisedHand(t *testing.T) {
	waving := geom.Box{X1: 0.34, Y1: 0.34, X2: 0.6, Y2: 1}
	hand := geom.Box{X1: 0.4, Y1: 0.35, X2: 0.44, Y2: 0.42, Score: 0.3}
	head := geom.Box{X1: 0.5, Y1: 0.43, X2: 0.54, Y2: 0.52, Score: 1.2}
	assert.Equal(t, []int{1}, assignFaces([]geom.Box{waving}, []geom.Box{hand, head}))
}

func TestAPortraitNeedsAClearMainFace(t *testing.T) {
	face := func(x, side float64) geom.Box { return geom.Box{X1: x - side/2, X2: x + side/2, Y2: side, Score: 1} }
	_, leads := mainFace([]geom.Box{face(0.3, 0.2), face(0.7, 0.22)})
	assert.False(t, leads)
	main, _ := mainFace([]geom.Box{face(0.85, 0.28), face(0.5, 0.3)})
	assert.Equal(t, face(0.5, 0.3), main)
}
