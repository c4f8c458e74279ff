package dataset

import (
	"cmp"
	"math"
	"strings"
)

// Statistics count a version's samples, people and boxes as the paper's figures do. A numeric key is the lower edge
// of its bin, and the last bin has no upper one.
type Statistics struct {
	Links       map[int]int    `json:"links"`
	Names       map[int]int    `json:"names"`
	Boxes       map[int]int    `json:"boxes"`
	Words       map[int]int    `json:"words"`
	LongSides   map[int]int    `json:"long_sides"` // pixels
	BoxAreas    map[int]int    `json:"box_areas"`  // percent of the photo
	Yaws        map[int]int    `json:"yaws"`       // degrees
	Verbs       map[string]int `json:"verbs"`
	Licences    map[string]int `json:"licences"`
	Occupations map[string]int `json:"occupations"`
}

// Bins say how numbers are grouped.
type Bins struct{ Width, Last int }

// The bins of each count.
var (
	LinkBins = Bins{1, 5}
	NameBins = Bins{1, 6}
	BoxBins  = Bins{1, 10}
	WordBins = Bins{5, 60}
	SideBins = Bins{250, 2000}
	AreaBins = Bins{10, 90}
	YawBins  = Bins{15, 75}
)

func (b Bins) of(value int) int {
	return min(int(math.Floor(float64(value)/float64(b.Width)))*b.Width, b.Last)
}

// NewStatistics has counted nothing.
func NewStatistics() Statistics {
	return Statistics{
		map[int]int{}, map[int]int{}, map[int]int{}, map[int]int{}, map[int]int{}, map[int]int{}, map[int]int{},
		map[string]int{}, map[string]int{}, map[string]int{},
	}
}

// Add counts a sample.
func (c Statistics) Add(s *Sample) { c.add(s, 1) }

// Remove undoes an Add. It leaves no key that only the sample had, such as a rare verb.
func (c Statistics) Remove(s *Sample) { c.add(s, -1) }

func count[Key comparable](counts map[Key]int, key Key, change int) {
	counts[key] += change
	if counts[key] <= 0 {
		delete(counts, key)
	}
}

func (c Statistics) add(s *Sample, change int) {
	count(c.Links, LinkBins.of(len(s.Links)), change)
	count(c.Names, NameBins.of(len(s.People)), change)
	count(c.Boxes, BoxBins.of(len(s.Boxes)), change)
	count(c.Words, WordBins.of(len(strings.Fields(s.Caption))), change)
	count(c.LongSides, SideBins.of(max(s.Width, s.Height)), change)
	count(c.Licences, cmp.Or(LicenceGroup(s.Attribution.License), "unknown"), change)
	for _, verb := range s.Verbs {
		count(c.Verbs, verb, change)
	}
	for i, box := range s.Boxes {
		count(c.BoxAreas, AreaBins.of(int(100*box.Area())), change)
		if face := s.Face(i); face != nil && face.Landmarks[0] != [2]float32{} {
			count(c.Yaws, YawBins.of(int(face.Yaw)), change)
		}
	}
	for person := range s.People {
		if person >= len(s.Occupations) || len(s.Occupations[person]) == 0 {
			count(c.Occupations, "other or unknown", change)
			continue
		}
		for _, group := range s.Occupations[person] {
			count(c.Occupations, group, change)
		}
	}
}
