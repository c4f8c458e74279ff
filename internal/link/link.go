// Package link matches the people that a caption names to the faces in its photo.
package link

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"waldo/internal/photo/geom"
)

// Settings say how sure a link must be.
type Settings struct {
	Threshold float64 `json:"threshold"` // the greatest distance between a face and a reference
	Margin    float64 `json:"margin"`    // the least lead over the next-best face and name
}

// Defaults suit dlib's embedding; docs/quality.md has the calibration.
var Defaults = Settings{Threshold: 0.6, Margin: 0.04}

// Check refuses settings that no embedding distance could use.
func (s Settings) Check() error {
	if !(s.Threshold > 0 && s.Threshold <= 1 && s.Margin >= 0 && s.Margin <= 1) {
		return fmt.Errorf("the threshold (%g) must be above 0 and at most 1, and the margin (%g) from 0 to 1",
			s.Threshold, s.Margin)
	}
	return nil
}

// A Link says which box a person is in.
type Link struct {
	Person   int     `json:"person"`
	Box      int     `json:"box"`
	Distance float64 `json:"distance"`
	Margin   float64 `json:"margin"`
	// Probability is the chance that the link is right. It is zero in links stored before they had one.
	Probability float64 `json:"probability,omitzero"`
	// Identity is the candidate whom the face chose, where the name could mean several people.
	Identity string `json:"identity,omitzero"`
}

// Far stands for the distance where there is no face or no reference; no two faces are that unlike.
const Far = 2.0

// Match links people, each given as their reference embeddings, to boxes, each given as its face or nil.
func Match(people [][][]float32, faces []*geom.Face, settings Settings) []Link {
	distances := make([][]float64, len(people))
	for person, references := range people {
		for _, face := range faces {
			distances[person] = append(distances[person], Nearest(references, face))
		}
	}
	// Beyond the threshold all pairs are equally wrong, so a hopeless name cannot push another off its face.
	boxOf := Assign(len(people), len(faces), func(person, box int) float64 {
		return min(distances[person][box], settings.Threshold)
	})

	links := []Link{}
	for person, box := range boxOf {
		if box == Unassigned || distances[person][box] > settings.Threshold {
			continue
		}
		distance := distances[person][box]
		if margin := runnerUp(distances, person, box) - distance; margin >= settings.Margin {
			links = append(links, Link{Person: person, Box: box, Distance: round(distance), Margin: round(margin)})
		}
	}
	return links
}

// runnerUp is the distance of the next-best pair: another face for the name, or another name for the face.
func runnerUp(distances [][]float64, person, box int) float64 {
	best := Far
	for other, row := range distances {
		if other != person {
			best = min(best, row[box])
		}
	}
	for other, distance := range distances[person] {
		if other != box {
			best = min(best, distance)
		}
	}
	return best
}

// Nearest is the distance from a face to the best of the references.
func Nearest(references [][]float32, face *geom.Face) float64 {
	best := Far
	if face != nil {
		for _, reference := range references {
			best = min(best, Distance(reference, face.Embedding))
		}
	}
	return best
}

// Distance is the Euclidean distance between two embeddings.
func Distance(a, b []float32) float64 {
	var squares float32
	for i := range a {
		squares += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(float64(squares))
}

func round(value float64) float64 { return math.Round(value*1e4) / 1e4 }

// Background lists the unlinked boxes whose face is small and blurry: people whom no caption is likely to name.
func Background(faces []*geom.Face, boxOf map[int]int) []int {
	const smallShare, blurry = 0.6, 50
	largest := 0.0
	for _, face := range faces {
		if face != nil {
			largest = max(largest, face.Box.Area())
		}
	}
	linked := slices.Collect(maps.Values(boxOf))
	var boxes []int
	for box, face := range faces {
		if face != nil && face.Box.Area() < smallShare*largest && face.Sharpness < blurry &&
			!slices.Contains(linked, box) {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

// Absent lists the people who have a reference, where every box is someone else's or shows a face clearly not theirs.
func Absent(people [][][]float32, faces []*geom.Face, links []Link, settings Settings) []int {
	const clearly = 0.1
	var absent []int
	for person, references := range people {
		ruledOut := len(references) > 0
		for box, face := range faces {
			taken := slices.ContainsFunc(links, func(l Link) bool { return l.Box == box && l.Person != person })
			ruledOut = ruledOut && (taken || face != nil && Nearest(references, face) > settings.Threshold+clearly)
		}
		if ruledOut {
			absent = append(absent, person)
		}
	}
	return absent
}
