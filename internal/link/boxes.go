package link

import (
	"maps"
	"slices"

	"waldo/internal/photo/geom"
)

// Accounted reports whether every prominent box is linked. Only then can a person who has no link be called absent:
// a face that is merely far from a portrait may be bowed, in profile, or decades older.
func Accounted(boxes []geom.Box, links []Link) bool {
	// Someone lower than this share of the tallest is in the background, where captions seldom name anyone.
	const prominent = 0.25
	tallest := 0.0
	for _, box := range boxes {
		tallest = max(tallest, box.Height())
	}
	for i, box := range boxes {
		if box.Height() >= prominent*tallest && !isLinked(i, links) {
			return false
		}
	}
	return len(links) > 0
}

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
