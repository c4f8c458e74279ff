// Package dataset defines samples, splits them so that no person crosses a split, and stores the splits as shards.
package dataset

import (
	"regexp"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/photo/geom"
)

// The names of the splits.
const (
	Train      = "train"
	Validation = "val"
	Test       = "test"
)

// Splits lists the splits in their usual order.
var Splits = []string{Train, Validation, Test}

// A Sample is a photo and its masked caption. It holds no name, identity or face embedding.
type Sample struct {
	ID      string           `json:"id"`
	Caption string           `json:"caption"`
	People  [][]caption.Span `json:"people"` // each person's masks, in any order
	Boxes   []geom.Box       `json:"boxes"`
	Links   map[int]int      `json:"links"` // from a person to a box
	Sidecar
	Attribution Attribution `json:"attribution"`

	// The size of the image once decoded; it may be zero in a release that has not been imported.
	Width  int `json:"width"`
	Height int `json:"height"`

	// The keys of the image, and of its boxes' features where they have been computed.
	ImageKey    string `json:"image"`
	FeaturesKey string `json:"features,omitempty"`
	// Features are the boxes' float16 vectors, where they have been loaded.
	Features []byte `json:"-"`
}

// A Sidecar is what training needs beyond the authors' layout.
type Sidecar struct {
	Faces      []*geom.Face `json:"faces,omitempty"`      // a box's face or null, without its embedding
	Background []int        `json:"background,omitempty"` // boxes of small, blurry, unlinked faces
	Absent     []int        `json:"absent,omitempty"`     // people known not to be pictured; an unlinked one may be
	// ByReviewers lists the people on whose link or absence two reviewers agreed.
	ByReviewers []int `json:"by_reviewers,omitempty"`
	// Probabilities are the chances that links are right, by person. A link that was imported may have none.
	Probabilities map[int]float64 `json:"probabilities,omitempty"`
	// Unlike are samples of the same shard known to show someone else. Null allows any other sample.
	Unlike      []string   `json:"unlike"`
	Verbs       []string   `json:"verbs"`
	Occupations [][]string `json:"occupations,omitempty"` // each person's broad groups, such as "athlete"
}

// An Attribution is what a photo's licence asks its users to pass on.
type Attribution struct {
	License    string `json:"license"`
	LicenseURL string `json:"license_url,omitempty"`
	Artist     string `json:"artist,omitempty"`
	PageURL    string `json:"commons_url,omitempty"`
}

// Trivial samples have one name and one box, so there is nothing to choose.
func (s *Sample) Trivial() bool { return len(s.People) == 1 && len(s.Boxes) == 1 }

// Interactive samples have several people, several boxes and a verb.
func (s *Sample) Interactive() bool { return len(s.People) > 1 && len(s.Boxes) > 1 && len(s.Verbs) > 0 }

var conjoinedNames = regexp.MustCompile(`\[NAME\](?:,? and|,| &) \[NAME\]`)

// Debiased samples do not reward guessing from left to right: they have a verb, and no chain of conjoined names.
func (s *Sample) Debiased() bool { return len(s.Verbs) > 0 && !conjoinedNames.MatchString(s.Caption) }

// The subsets that a sample's own content puts it in.
const (
	InteractiveSubset = "interactive"
	DebiasedSubset    = "debiased"
)

// Subsets lists those that the sample is in.
func (s *Sample) Subsets() []string {
	subsets := []string{}
	if s.Interactive() {
		subsets = append(subsets, InteractiveSubset)
	}
	if s.Debiased() {
		subsets = append(subsets, DebiasedSubset)
	}
	return subsets
}

// Face is a box's face, or nil.
func (s *Sample) Face(box int) *geom.Face {
	if box >= len(s.Faces) {
		return nil
	}
	return s.Faces[box]
}

// MentionOrder lists the people by their first mention.
func (s *Sample) MentionOrder() []int {
	first := func(person int) int {
		return slices.MinFunc(s.People[person], func(a, b caption.Span) int { return a[0] - b[0] })[0]
	}
	order := make([]int, len(s.People))
	for person := range order {
		order[person] = person
	}
	slices.SortFunc(order, func(a, b int) int { return first(a) - first(b) })
	return order
}
