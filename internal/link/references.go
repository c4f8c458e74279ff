package link

import (
	"slices"

	"waldo/internal/photo/geom"
)

// References are what one person looks like.
type References struct {
	HasPortrait bool        // one is listed, whether or not it could be used
	Portraits   [][]float32 // the embeddings of the usable ones
	// Exemplars are faces in the collection that surely match those portraits. They show other ages and angles.
	Exemplars []Sighting
	// Sightings serve where no portrait does. Each is the only face in a photo whose caption names only this person.
	Sightings []Sighting
}

// The most of each kind that are worth comparing with.
const (
	MostExemplars = 8
	MostSightings = 30
)

// A Sighting is a face in one of the collection's files.
type Sighting struct {
	File      int64
	Embedding geom.Embedding
}

// A reference is a portrait's face or a sighting, ready for comparing.
type reference struct {
	Sighting
	normalised []float32
}

// An appearance is the references of a person that can be trusted.
type appearance struct {
	hasPortrait                     bool
	portraits, exemplars, sightings []reference
}

func newAppearance(c *Calibration, given References) appearance {
	prepare := func(s Sighting) reference { return reference{s, c.Space.Normalise(s.Embedding)} }
	a := appearance{hasPortrait: given.HasPortrait}
	for _, embedding := range given.Portraits {
		a.portraits = append(a.portraits, prepare(Sighting{Embedding: embedding}))
	}
	if len(a.portraits) > 0 {
		for _, exemplar := range given.Exemplars {
			a.exemplars = append(a.exemplars, prepare(exemplar))
		}
		return a
	}
	for _, sighting := range given.Sightings {
		if sighting.Embedding != nil {
			a.sightings = append(a.sightings, prepare(sighting))
		}
	}
	a.sightings = consensus(a.sightings, c.Sure)
	return a
}

// consensus picks the sightings that agree with the most typical one, if at least two different photos do and they
// are most of all.
func consensus(sightings []reference, leastSimilarity float64) []reference {
	// Faces more alike than this come from one photo, which cannot vouch for itself.
	const samePhoto = 0.96
	var best []reference
	for _, centre := range sightings {
		var group []reference
		vouched := false
		for _, other := range sightings {
			similarity := dot(centre.normalised, other.normalised)
			if similarity >= leastSimilarity {
				group, vouched = append(group, other), vouched || similarity < samePhoto
			}
		}
		if vouched && len(group) > len(best) {
			best = group
		}
	}
	if 2*len(best) <= len(sightings) {
		return nil
	}
	return best
}

// A template is what one file's faces are compared with, to find one person.
type template struct {
	identity   string
	references []reference
	mean       []float32 // of the normalised references, at length one
	commonness float64
}

// newTemplate leaves out the file's own faces. It gives false if no reference is left.
func newTemplate(space Space, identity string, file int64, portraits, others []reference) (template, bool) {
	// A sighting is usually smaller and less clear than a portrait.
	const sightingWeight = 0.5
	others = slices.DeleteFunc(slices.Clone(others), func(r reference) bool { return r.File == file })
	t := template{identity: identity, references: slices.Concat(portraits, others)}
	if len(t.references) == 0 {
		return t, false
	}
	t.mean = make([]float32, len(t.references[0].normalised))
	for _, r := range portraits {
		addScaled(t.mean, 1, r.normalised)
	}
	for _, r := range others {
		addScaled(t.mean, sightingWeight, r.normalised)
	}
	t.commonness = space.commonness(unit(t.mean))
	return t, true
}
