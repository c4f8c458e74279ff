package link

// A Sighting is the only face in a photo whose caption names only one person.
type Sighting struct {
	File      int64
	Embedding []float32
}

// References are what people look like, by identity: their portraits, or for those with none, their sightings.
type References struct {
	portraits map[string][][]float32
	agreed    map[string][]Sighting
}

// NewReferences keeps the sightings that agree.
func NewReferences(portraits map[string][][]float32, sightings map[string][]Sighting, settings Settings) References {
	// A stranger's face that passed here would spread to every photo of the person, so it has to be nearer.
	const stricter = 0.05
	r := References{portraits, map[string][]Sighting{}}
	for identity, seen := range sightings {
		r.agreed[identity] = consensus(seen, settings.Threshold-stricter)
	}
	return r
}

// For gives the references of each person that a file names. The file's own face is never among them.
func (r References) For(file int64, identities []string) [][][]float32 {
	people := make([][][]float32, len(identities))
	for i, identity := range identities {
		people[i] = r.portraits[identity]
		if len(people[i]) > 0 {
			continue
		}
		for _, sighting := range r.agreed[identity] {
			if sighting.File != file {
				people[i] = append(people[i], sighting.Embedding)
			}
		}
	}
	return people
}

// consensus picks the sightings that agree with the most typical one, if at least two different photos do and they
// are most of all.
func consensus(sightings []Sighting, threshold float64) []Sighting {
	// Faces nearer than this come from one photo, which cannot vouch for itself.
	const samePhoto = 0.15
	var best []Sighting
	for _, centre := range sightings {
		var group []Sighting
		vouched := false
		for _, other := range sightings {
			if distance := Distance(centre.Embedding, other.Embedding); distance <= threshold {
				group, vouched = append(group, other), vouched || distance > samePhoto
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
