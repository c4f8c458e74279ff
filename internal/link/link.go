// Package link matches the people that a caption names to the faces in its photo.
package link

import (
	"math"
	"slices"

	"waldo/internal/identity"
	"waldo/internal/photo/geom"
)

// A Link says which box a person is in.
type Link struct {
	Person   int     `json:"person"`
	Box      int     `json:"box"`
	Distance float64 `json:"distance"` // from the face to the person's nearest reference
	Margin   float64 `json:"margin"`   // by which the next-best face or name is farther
	// Probability is the chance that the link is right. It is zero in links stored before they had one.
	Probability float64 `json:"probability,omitzero"`
	// Identity is the candidate whom the face chose, where the name could mean several people.
	Identity string `json:"identity,omitzero"`
	// Contradicted means that the caption states another position. The link is only reviewed sooner.
	Contradicted bool `json:"contradicted,omitzero"`
}

// A Photo is a file's people and faces.
type Photo struct {
	File   int64
	Width  int // in pixels
	People []Person
	Boxes  []geom.Box
	Faces  []*geom.Face // one or nil for each box
}

// A Person is someone whom a caption names.
type Person struct {
	Identity string
	// Candidates are the known people whom a short name, such as "President Bush", could mean.
	Candidates []string
}

// Identities are those whose references the person's face is compared with.
func (p Person) Identities() []string {
	if len(p.Candidates) == 0 || len(p.Candidates) > identity.MostCandidates {
		return []string{p.Identity}
	}
	return p.Candidates
}

// A Result says where a photo's people are.
type Result struct {
	Links  []Link
	Why    []Why // for each person
	Absent []int
	// Exemplars are the faces that are sure enough to serve as references in other photos. They depend on portraits
	// alone, so that neither a mistake nor the order of linking can spread from one to the next.
	Exemplars []Exemplar
}

// An Exemplar says whose face is in a box.
type Exemplar struct {
	Identity string
	Box      int
}

// A Linker links photos of the people whose references it has.
type Linker struct {
	calibration *Calibration
	settings    Settings
	known       map[string]appearance
}

// NewLinker takes references by identity.
func NewLinker(calibration *Calibration, settings Settings, references map[string]References) Linker {
	l := Linker{calibration, settings, map[string]appearance{}}
	for identity, given := range references {
		l.known[identity] = newAppearance(calibration, given)
	}
	return l
}

// Compares reports whether any of the people has a reference. If none has, their photo's faces need no embeddings.
func (l Linker) Compares(people []Person) bool {
	return slices.ContainsFunc(people, func(p Person) bool { return len(l.templates(0, p, false)) > 0 })
}

// Link matches a photo's people to its faces.
func (l Linker) Link(photo Photo) Result {
	c := l.compare(photo)
	result := Result{Links: []Link{}, Why: make([]Why, len(photo.People))}
	for _, pair := range c.assign() {
		if l.near(pair) && pair.Margin >= l.settings.Margin && !l.ambiguous(c, pair) {
			result.Links = append(result.Links, pair.Link)
		}
	}
	everyoneIsLinked := Accounted(photo.Boxes, result.Links)
	for person := range photo.People {
		result.Why[person] = l.why(c, person, result.Links)
		if everyoneIsLinked && result.Why[person] == NoFaceNearEnough && l.ruledOut(c, person) {
			result.Absent = append(result.Absent, person)
		}
	}
	for _, pair := range c.withPortraitsOnly().assign() {
		if pair.Identity == "" && pair.Evidence[Similarity] >= l.calibration.Sure && pair.Margin >= Defaults.Margin {
			result.Exemplars = append(result.Exemplars, Exemplar{photo.People[pair.Person].Identity, pair.Box})
		}
	}
	return result
}

// Pairs gives each name its likeliest face, however unlikely. A calibration is fitted to these.
func (l Linker) Pairs(photo Photo) []Pair { return l.compare(photo).assign() }

// near reports whether a face is near enough to be the person's.
func (l Linker) near(pair Pair) bool {
	if l.settings.Threshold > 0 {
		return pair.Distance <= l.settings.Threshold
	}
	return pair.Probability >= l.calibration.Cut
}

// ambiguous reports whether another of a short name's candidates is pictured too, so that it could mean either.
func (l Linker) ambiguous(c comparison, chosen Pair) bool {
	return slices.ContainsFunc(c.pairsOf(chosen.Person), func(other Pair) bool {
		return other.Identity != chosen.Identity && other.Box != chosen.Box && l.near(other)
	})
}

func (l Linker) why(c comparison, person int, links []Link) Why {
	listed := func(identity string) bool { return l.known[identity].hasPortrait }
	stillPossible := func(pair Pair) bool { return l.near(pair) && !isLinked(pair.Box, links) }
	switch {
	case slices.ContainsFunc(links, func(link Link) bool { return link.Person == person }):
		return ""
	case len(c.templates[person]) == 0 && slices.ContainsFunc(c.photo.People[person].Identities(), listed):
		return UnusablePortrait
	case len(c.templates[person]) == 0:
		return NoPortrait
	case len(c.faces) == 0:
		return NoFaceFound
	case slices.ContainsFunc(c.pairsOf(person), stillPossible):
		return TooAlike
	}
	return NoFaceNearEnough
}

// ruledOut reports whether a person is known for certain, and no face in the photo is much like theirs.
func (l Linker) ruledOut(c comparison, person int) bool {
	const doubt = 0.2
	possible := func(pair Pair) bool { return pair.Probability >= doubt || l.near(pair) }
	return len(c.photo.People[person].Candidates) == 0 && !slices.ContainsFunc(c.pairsOf(person), possible)
}

func isLinked(box int, links []Link) bool {
	return slices.ContainsFunc(links, func(link Link) bool { return link.Box == box })
}

func round(value float64) float64 { return math.Round(value*1e4) / 1e4 }
