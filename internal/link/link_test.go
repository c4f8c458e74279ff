package link

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/photo/geom"
)

// Faces here are points on a line, so distances can be read off.
func facesAt(points ...float32) []*geom.Face {
	faces := make([]*geom.Face, len(points))
	for i, point := range points {
		if point >= 0 {
			faces[i] = &geom.Face{Embedding: []float32{point}}
		}
	}
	return faces
}

const noFace = -1

func TestMatch(t *testing.T) {
	settings := Settings{Threshold: 0.6, Margin: 0.05}
	for name, c := range map[string]struct {
		people [][][]float32
		faces  []*geom.Face
		want   map[int]int
		absent []int
	}{
		"each to their own": {
			[][][]float32{{{0}}, {{5}}}, facesAt(5.1, noFace, 0.2), map[int]int{0: 2, 1: 0}, nil,
		},
		"too far":                       {[][][]float32{{{0}}}, facesAt(0.65), map[int]int{}, nil},
		"clearly someone else":          {[][][]float32{{{0}}, {{5}}}, facesAt(0.1, 9), map[int]int{0: 0}, []int{1}},
		"a faceless box could be them":  {[][][]float32{{{0}}}, facesAt(9, noFace), map[int]int{}, nil},
		"two faces alike":               {[][][]float32{{{1}}}, facesAt(0.6, 1.42), map[int]int{}, nil},
		"two names alike":               {[][][]float32{{{0.6}}, {{1.42}}}, facesAt(1), map[int]int{}, nil},
		"the best of several portraits": {[][][]float32{{{3}, {0}}}, facesAt(0.1), map[int]int{0: 0}, nil},
		"no portrait":                   {[][][]float32{nil, {{0}}}, facesAt(0.1), map[int]int{1: 0}, nil},
		"no faces":                      {[][][]float32{{{0}}}, facesAt(noFace), map[int]int{}, nil},
	} {
		links, got := Match(c.people, c.faces, settings), map[int]int{}
		for _, l := range links {
			got[l.Person] = l.Box
		}
		assert.Equal(t, c.want, got, name)
		assert.Equal(t, c.absent, Absent(c.people, c.faces, links, settings), name)
	}
	assert.Equal(t, []Link{{Distance: 0.25, Margin: 0.5}}, Match([][][]float32{{{0}}}, facesAt(0.25, 0.75), settings))
}

func TestReferencesFromSightings(t *testing.T) {
	seen := func(points ...float32) (sightings []Sighting) {
		for i, point := range points {
			sightings = append(sightings, Sighting{int64(i), []float32{point}})
		}
		return sightings
	}
	references := NewReferences(map[string][][]float32{"portrayed": {{7}}}, map[string][]Sighting{
		"agreed": seen(0, 0.3, 9), "alone": seen(0), "copies": seen(0, 0.01), "split": seen(0, 0.3, 9, 9.3),
	}, Defaults)
	assert.Equal(t, [][][]float32{{{7}}, {{0.3}}, nil, nil, nil, nil},
		references.For(0, []string{"portrayed", "agreed", "alone", "copies", "split", "unknown"}))
}

func TestBackgroundIsSmallBlurryAndUnlinked(t *testing.T) {
	face := func(side float64, sharpness float32) *geom.Face {
		return &geom.Face{Box: geom.Box{X2: side, Y2: side}, Sharpness: sharpness}
	}
	faces := []*geom.Face{face(0.5, 10), face(0.1, 10), face(0.1, 60), face(0.1, 10), face(0.4, 10), nil}
	assert.Equal(t, []int{1}, Background(faces, map[int]int{0: 3}))
}
