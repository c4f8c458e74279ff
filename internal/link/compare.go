package link

import (
	"math"
	"slices"

	"waldo/internal/photo/geom"
)

// A Pair is a link that could be made, and what speaks for it.
type Pair struct {
	Link
	Evidence Evidence
}

// A comparison sets each of a photo's names beside each of its faces.
type comparison struct {
	linker    Linker
	photo     Photo
	faces     []comparedFace
	templates [][]template // for each person, one for each identity that has references
	scores    [][]score    // for each person, one for each of those templates and each face
}

type comparedFace struct {
	*geom.Face
	box        int
	normalised []float32
	commonness float64
}

type score struct {
	template, face       int
	distance, similarity float64
}

// far stands for the distance of the next-best pair where there is none; no two faces are that unlike.
const far = 2.0

func (l Linker) compare(photo Photo) comparison {
	c := comparison{linker: l, photo: photo}
	for box, face := range photo.Faces {
		if face != nil && face.Embedding != nil {
			normalised := l.calibration.Space.Normalise(face.Embedding)
			c.faces = append(c.faces, comparedFace{face, box, normalised, l.calibration.Space.commonness(normalised)})
		}
	}
	return c.scored(false)
}

// withPortraitsOnly is the comparison that exemplars come from, which no setting changes.
func (c comparison) withPortraitsOnly() comparison {
	c.linker.settings = Defaults
	return c.scored(true)
}

func (c comparison) scored(portraitsOnly bool) comparison {
	c.templates, c.scores = make([][]template, len(c.photo.People)), make([][]score, len(c.photo.People))
	for person, named := range c.photo.People {
		c.templates[person] = c.linker.templates(c.photo.File, named, portraitsOnly)
		for i, t := range c.templates[person] {
			for j, face := range c.faces {
				s := score{template: i, face: j, distance: far, similarity: dot(t.mean, face.normalised)}
				for _, r := range t.references {
					s.distance = min(s.distance, c.linker.calibration.Model.Distance(r.Embedding, face.Embedding))
				}
				c.scores[person] = append(c.scores[person], s)
			}
		}
	}
	return c
}

func (l Linker) templates(file int64, person Person, portraitsOnly bool) []template {
	var templates []template
	for _, identity := range person.Identities() {
		known := l.known[identity]
		var others []reference
		// Each further reference gives a stranger another chance to pass a fixed threshold.
		if !portraitsOnly && l.settings.Threshold == 0 {
			others = known.exemplars
		}
		if !portraitsOnly && len(known.portraits) == 0 && len(person.Candidates) == 0 {
			others = known.sightings
		}
		if t, ok := newTemplate(l.calibration.Space, identity, file, known.portraits, others); ok {
			templates = append(templates, t)
		}
	}
	return templates
}

// cost is lower for a better pair. All hopeless pairs cost the same, so a hopeless name pushes no other off its face.
func (c comparison) cost(s score) float64 {
	if threshold := c.linker.settings.Threshold; threshold > 0 {
		return min(s.distance-threshold, 0)
	}
	// Squaring keeps one good pair from being traded for two poor ones.
	const hopeless = 0.2
	above := max(s.similarity-hopeless, 0)
	return -above * above
}

// assign matches names to faces at the least total cost.
func (c comparison) assign() []Pair {
	var people []int
	for person, scores := range c.scores {
		if len(scores) > 0 {
			people = append(people, person)
		}
	}
	best := func(person, face int) score {
		chosen := c.scores[person][face]
		for scores := range slices.Chunk(c.scores[person], len(c.faces)) {
			if c.cost(scores[face]) < c.cost(chosen) {
				chosen = scores[face]
			}
		}
		return chosen
	}
	faceOf := Assign(len(people), len(c.faces), func(row, face int) float64 { return c.cost(best(people[row], face)) })
	var pairs []Pair
	for row, face := range faceOf {
		if face != Unassigned {
			pairs = append(pairs, c.pair(people[row], best(people[row], face)))
		}
	}
	return pairs
}

// pairsOf gives every link that a person could have.
func (c comparison) pairsOf(person int) []Pair {
	pairs := make([]Pair, len(c.scores[person]))
	for i, s := range c.scores[person] {
		pairs[i] = c.pair(person, s)
	}
	return pairs
}

func (c comparison) pair(person int, s score) Pair {
	const decisiveMargin, amplePixels = 0.15, 100
	named, t, face := c.photo.People[person], c.templates[person][s.template], c.faces[s.face]
	margin := c.runnerUp(person, s) - s.distance
	pair := Pair{
		Link: Link{Person: person, Box: face.box, Distance: round(s.distance), Margin: round(margin)},
		Evidence: Evidence{
			Constant:   1,
			Similarity: s.similarity,
			Lead:       min(max(margin, 0), decisiveMargin),
			Size:       math.Log(min(max(face.Box.Width()*float64(c.photo.Width), 1), amplePixels)),
			Sharpness:  math.Log1p(float64(face.Sharpness)),
			Faces:      math.Log(float64(c.openFaces(person, s.face))),
			Commonness: (face.commonness + t.commonness) / 2,
		},
	}
	logOdds := c.linker.calibration.Weights.LogOdds(pair.Evidence)
	if len(named.Candidates) > 0 {
		// The name is as likely to mean any other of its candidates.
		pair.Identity = t.identity
		logOdds -= math.Log(float64(len(named.Candidates)))
	}
	pair.Probability = round(probability(logOdds))
	return pair
}

// openFaces counts the faces that a person could have: the chosen one, and those that are not surely another name's.
// Each is one more chance for a stranger to resemble them.
func (c comparison) openFaces(person, chosen int) int {
	taken := map[int]bool{}
	for other, scores := range c.scores {
		for _, s := range scores {
			if other != person && s.face != chosen && s.similarity >= c.linker.calibration.Sure {
				taken[s.face] = true
			}
		}
	}
	return len(c.faces) - len(taken)
}

// runnerUp is the distance of the next-best pair: another face or candidate for the name, or another name for the face.
func (c comparison) runnerUp(person int, chosen score) float64 {
	nearest := far
	for _, s := range c.scores[person] {
		if s != chosen {
			nearest = min(nearest, s.distance)
		}
	}
	for other, scores := range c.scores {
		for i := chosen.face; other != person && i < len(scores); i += len(c.faces) {
			nearest = min(nearest, scores[i].distance)
		}
	}
	return nearest
}
