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
func (c Statistics) Add(s *Sample) {
	c.Links[LinkBins.of(len(s.Links))]++
	c.Names[NameBins.of(len(s.People))]++
	c.Boxes[BoxBins.of(len(s.Boxes))]++
	c.Words[WordBins.of(len(strings.Fields(s.Caption)))]++
	c.LongSides[SideBins.of(max(s.Width, s.Height))]++
	c.Licences[cmp.Or(LicenceGroup(s.Attribution.License), "unknown")]++
	for _, verb := range s.Verbs {
		c.Verbs[verb]++
	}
	for i, box := range s.Boxes {
		c.BoxAreas[AreaBins.of(int(100*box.Area()))]++
		if face := s.Face(i); face != nil && face.Landmarks[0] != [2]float32{} {
			c.Yaws[YawBins.of(int(face.Yaw))]++
		}
	}
	for person := range s.People {
		if person >= len(s.Occupations) || len(s.Occupations[person]) == 0 {
			c.Occupations["other or unknown"]++
			continue
		}
		for _, group := range s.Occupations[person] {
			c.Occupations[group]++
		}
	}
}
