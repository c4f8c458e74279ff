package link

// A Sighting is the only face in a photo whose caption names only one person.
type Sighting struct {
	File      int64
	Embedding []float32
}

// Faces nearer than this come from one photo, which cannot vouch for itself.
const samePhoto = 0.2

// Consensus picks the sightings that can stand in for a portrait: those that agree with the most typical one, if at
// least two different photos do, and they are most of all.
func Consensus(sightings []Sighting, threshold float64) []Sighting {
	var best []Sighting
	for _, centre := range sightings {
		group := []Sighting{centre}
		for _, other := range sightings {
			if d := Distance(centre.Embedding, other.Embedding); d > samePhoto && d <= threshold {
				group = append(group, other)
			}
		}
		if len(group) > len(best) {
			best = group
		}
	}
	if len(best) < 2 || 2*len(best) <= len(sightings) {
		return nil
	}
	return best
}

// Mean is the average of the sightings' embeddings, leaving out one file's own.
func Mean(sightings []Sighting, except int64) []float32 {
	var sum []float32
	count := float32(0)
	for _, sighting := range sightings {
		if sighting.File == except {
			continue
		}
		if sum == nil {
			sum = make([]float32, len(sighting.Embedding))
		}
		for i, value := range sighting.Embedding {
			sum[i] += value
		}
		count++
	}
	for i := range sum {
		sum[i] /= count
	}
	return sum
}
