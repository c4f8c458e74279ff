package link

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo/geom"
)

// Faces here are points on a circle, by their angle in degrees. Two that are 45° apart are just near enough to link,
// and 30° apart is sure.
var circle = &Calibration{
	Model: FaceNet, Space: Space{Mean: []float32{0, 0}}, Sure: 0.86, Cut: 0.5,
	Weights: Evidence{Constant: -14, Similarity: 20},
}

const noFace = 999

func at(degrees float64) []float32 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return []float32{float32(cos), float32(sin)}
}

func portraits(angles ...float64) References {
	r := References{HasPortrait: true}
	for _, angle := range angles {
		r.Portraits = append(r.Portraits, at(angle))
	}
	return r
}

// seen gives faces in the files 1, 2 and so on.
func seen(angles ...float64) (sightings []Sighting) {
	for i, angle := range angles {
		sightings = append(sightings, Sighting{int64(i + 1), at(angle)})
	}
	return sightings
}

var known = map[string]References{
	"east": portraits(0), "near east": portraits(20), "north": portraits(90), "west": portraits(180),
	"blurred":  portraits(),
	"aged":     {Portraits: [][]float32{at(0)}, Exemplars: seen(28, 29)},
	"agreed":   {Sightings: seen(0, 25, 180)},
	"alone":    {Sightings: append(seen(0), Sighting{File: 2})},
	"copies":   {Sightings: seen(0, 1)},
	"disputed": {Sightings: seen(0, 25, 180, 205)},
}

func photoOf(people []Person, faces ...float64) Photo {
	p := Photo{File: 99, People: people, Width: 100}
	for _, angle := range faces {
		p.Boxes = append(p.Boxes, geom.Box{X2: 1, Y2: 1})
		p.Faces = append(p.Faces, &geom.Face{Embedding: at(angle)})
		if angle == noFace {
			p.Faces[len(p.Faces)-1] = nil
		}
	}
	return p
}

func named(identities ...string) (people []Person) {
	for _, identity := range identities {
		people = append(people, Person{Identity: identity})
	}
	return people
}

func oneOf(candidates ...string) []Person {
	return []Person{{Identity: "short", Candidates: candidates}}
}

// outcomes has each person's box, or why they have none.
func outcomes(result Result) []any {
	all := make([]any, len(result.Why))
	for person, why := range result.Why {
		all[person] = why
	}
	for _, l := range result.Links {
		all[l.Person] = l.Box
	}
	return all
}

func TestEachNameGetsALinkOrAReason(t *testing.T) {
	for name, c := range map[string]struct {
		photo Photo
		want  []any
	}{
		"each to their own":       {photoOf(named("east", "west"), 170, noFace, 10), []any{2, 0}},
		"too far":                 {photoOf(named("east"), 50), []any{NoFaceNearEnough}},
		"two faces alike":         {photoOf(named("east"), 20, -21), []any{TooAlike}},
		"two names alike":         {photoOf(named("east", "near east"), 10), []any{TooAlike, TooAlike}},
		"someone else's face":     {photoOf(named("east", "near east"), -15), []any{0, NoFaceNearEnough}},
		"no portrait":             {photoOf(named("nobody", "east"), 0), []any{NoPortrait, 0}},
		"unusable portrait":       {photoOf(named("blurred"), 0), []any{UnusablePortrait}},
		"no faces":                {photoOf(named("east"), noFace), []any{NoFaceFound}},
		"reached by exemplars":    {photoOf(named("aged"), 55), []any{0}},
		"sightings that agree":    {photoOf(named("agreed"), 30), []any{0}},
		"one sighting":            {photoOf(named("alone"), 0), []any{NoPortrait}},
		"sightings of one photo":  {photoOf(named("copies"), 0), []any{NoPortrait}},
		"sightings of two people": {photoOf(named("disputed"), 0), []any{NoPortrait}},

		"a clear candidate":         {photoOf(oneOf("east", "west"), 90, 175), []any{1}},
		"two candidates alike":      {photoOf(oneOf("east", "near east"), 10), []any{TooAlike}},
		"both candidates pictured":  {photoOf(oneOf("east", "west"), 0, 210), []any{TooAlike}},
		"a barely near candidate":   {photoOf(oneOf("east", "nobody"), 44), []any{NoFaceNearEnough}},
		"candidates need portraits": {photoOf(oneOf("agreed", "nobody"), 0), []any{NoPortrait}},
		"five candidates":           {photoOf(oneOf("east", "b", "c", "d", "e"), 0), []any{0}},
		"six candidates":            {photoOf(oneOf("east", "b", "c", "d", "e", "f"), 0), []any{NoPortrait}},
	} {
		assert.Equal(t, c.want, outcomes(NewLinker(circle, Defaults, known).Link(c.photo)), name)
	}
}

func TestALinkSaysHowSureItIs(t *testing.T) {
	linker := NewLinker(circle, Defaults, known)
	want := Link{Box: 1, Distance: 0.134, Margin: 0.866, Probability: 0.9651}
	assert.Equal(t, []Link{want}, linker.Link(photoOf(named("east"), 90, 30)).Links)
	want.Identity, want.Probability = "east", 0.9326
	assert.Equal(t, []Link{want}, linker.Link(photoOf(oneOf("west", "east"), 90, 30)).Links)
}

func TestFacesThatAreSurelyOthersDoNotCountAgainstALink(t *testing.T) {
	openFaces := func(photo Photo) float64 {
		return math.Exp(NewLinker(circle, Defaults, known).Pairs(photo)[0].Evidence[Faces])
	}
	assert.InDelta(t, 3, openFaces(photoOf(named("east"), 0, 90, 180)), 1e-9)
	assert.InDelta(t, 1, openFaces(photoOf(named("east", "north", "west"), 0, 90, 180)), 1e-9)
	assert.InDelta(t, 2, openFaces(photoOf(named("east", "north", "west"), 0, 90, 220)), 1e-9, "only likely")
	assert.InDelta(t, 1, openFaces(photoOf(named("east", "near east"), 0)), 1e-9, "their own face always counts")
}

func TestAThresholdAndAMarginReplaceTheCut(t *testing.T) {
	for settings, want := range map[Settings]any{
		{Threshold: 0.6}: 0, {Threshold: 0.4}: NoFaceNearEnough, {Threshold: 0.6, Margin: 0.6}: TooAlike,
	} {
		result := NewLinker(circle, settings, known).Link(photoOf(named("aged"), 60, 90))
		assert.Equal(t, []any{want}, outcomes(result), settings)
	}
}

func TestAFaceIsNotItsOwnReference(t *testing.T) {
	photo := photoOf(named("agreed"), 0)
	photo.File = 1
	links := NewLinker(circle, Defaults, known).Link(photo).Links
	require.Len(t, links, 1)
	assert.InDelta(t, FaceNet.Distance(at(0), at(25)), links[0].Distance, 1e-4)
}

func TestExemplarsComeFromPortraitsAlone(t *testing.T) {
	linker := NewLinker(circle, Defaults, known)
	assert.Equal(t, []Exemplar{{"aged", 0}}, linker.Link(photoOf(named("aged"), 25)).Exemplars)
	for _, photo := range []Photo{photoOf(named("aged"), 35), photoOf(named("agreed"), 0), photoOf(oneOf("east"), 0)} {
		result := linker.Link(photo)
		assert.Len(t, result.Links, 1)
		assert.Empty(t, result.Exemplars)
	}
}

func TestAbsentOnlyWhenEveryProminentBoxIsSomeoneElses(t *testing.T) {
	absent := func(p Photo) []int { return NewLinker(circle, Defaults, known).Link(p).Absent }
	assert.Equal(t, []int{1}, absent(photoOf(named("east", "west"), 0)))
	assert.Empty(t, absent(photoOf(named("west"), 0)), "a far face may be theirs")
	assert.Empty(t, absent(photoOf(named("east", "west"), 0, 90)), "a far face may be theirs")
	assert.Empty(t, absent(photoOf(named("east", "west"), 0, noFace)), "a box with no face may be theirs")
	assert.Empty(t, absent(photoOf(named("east", "near east"), -15)), "the link may be the wrong one")
	assert.Empty(t, absent(photoOf(named("east", "nobody"), 0)), "it may be another name of the same person")

	withPasserBy := photoOf(named("east", "west"), 0, noFace)
	withPasserBy.Boxes[1].Y2 = 0.1
	assert.Equal(t, []int{1}, absent(withPasserBy))
}

func TestTheCalibrationsFitTheirModels(t *testing.T) {
	for model, width := range map[Model]int{FaceNet: 512, Dlib: 128} {
		c := model.Calibration()
		assert.Equal(t, model, c.Model)
		assert.Len(t, c.Space.Mean, width)
		assert.Positive(t, c.Weights[Similarity])
		assert.NotEqual(t, c.Version(Defaults), c.Version(Settings{Threshold: 0.6, Margin: Defaults.Margin}))
	}
}

func TestBackgroundIsSmallBlurryAndUnlinked(t *testing.T) {
	face := func(side float64, sharpness float32) *geom.Face {
		return &geom.Face{Box: geom.Box{X2: side, Y2: side}, Sharpness: sharpness}
	}
	faces := []*geom.Face{face(0.5, 10), face(0.1, 10), face(0.1, 60), face(0.1, 10), face(0.4, 10), nil}
	assert.Equal(t, []int{1}, Background(faces, map[int]int{0: 3}))
}
