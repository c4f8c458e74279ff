package face

import (
	"image"
	"math"
	"slices"

	"waldo/internal/assign"
	"waldo/internal/geom"
	"waldo/internal/photo"
)

// Both detectors need a face of about 80 pixels. The looks go from cheap to dear, until one finds the person's own.
var headLooks = []look{{pixels: 240}, {pixels: 440}, {pixels: 200, cnn: true}, {pixels: 340, cnn: true}}

const (
	narrowestHead = 24  // pixels; a face in less cannot be recognised
	sameFaceIoU   = 0.3 // the detectors frame one face differently
	ownFaceMisfit = 0.8
	impossible    = 1e3
)

// InBoxes finds the face of each person, or nil. No face goes to two boxes.
func (f *Finder) InBoxes(m *photo.Image, people []geom.Box) ([]*geom.Face, error) {
	var found []geom.Face
	owners := slices.Repeat([]int{assign.None}, len(people))
	for _, how := range headLooks {
		for i, person := range people {
			region := headRegion(person.Pixels(m.Width, m.Height)).Intersect(m.Bounds())
			settled := owners[i] != assign.None && misfit(person, found[owners[i]].Box) < ownFaceMisfit
			if settled || how.cnn && !prominent(person, people) || min(region.Dx(), region.Dy()) < narrowestHead {
				continue
			}
			faces, err := f.search(m, region, how)
			if err != nil {
				return nil, err
			}
			for _, face := range faces {
				if !slices.ContainsFunc(found, func(other geom.Face) bool { return face.Box.IoU(other.Box) > sameFaceIoU }) {
					found = append(found, face)
				}
			}
		}
		owners = share(people, found)
	}

	faces := make([]*geom.Face, len(people))
	for i, owner := range owners {
		if owner == assign.None {
			continue
		}
		faces[i] = &found[owner]
		var err error
		if faces[i].Sharpness, err = m.Sharpness(faces[i].Box); err != nil {
			return nil, err
		}
	}
	return faces, nil
}

// prominent reports whether a person is among the few largest. Captions seldom name the rest, who are not worth the CNN.
func prominent(person geom.Box, people []geom.Box) bool {
	const most = 4
	larger := 0
	for _, other := range people {
		if other.Height() > 3*person.Height() {
			return false
		}
		if other.Area() > person.Area() {
			larger++
		}
	}
	return larger < most
}

// headRegion is the top of a person, with a margin for a box that clips the head.
func headRegion(person image.Rectangle) image.Rectangle {
	margin := min(person.Dx(), person.Dy()) / 10
	person.Max.Y = person.Min.Y + min(person.Dy(), person.Dx()*5/4)
	return person.Inset(-margin)
}

// share gives each person the index of a face, or assign.None.
func share(people []geom.Box, faces []geom.Face) []int {
	cost := func(person, face int) float64 { return misfit(people[person], faces[face].Box) }
	owners := assign.Cheapest(len(people), len(faces), cost)
	for person, face := range owners {
		if face != assign.None && cost(person, face) >= impossible {
			owners[person] = assign.None
		}
	}
	return owners
}

// misfit grows as a face strays from where a person's head should be, or from the size that it should have.
func misfit(person, face geom.Box) float64 {
	if face.Overlap(person) < 0.7*face.Area() {
		return impossible
	}
	faceX, faceY := face.Center()
	personX, _ := person.Center()
	// The middle of a face lies most of its own height below the crown.
	drop := math.Abs((faceY-person.Y1)/face.Height() - 0.85)
	small := max(0, 0.2-face.Width()/person.Width())
	return drop/2 + math.Abs(faceX-personX)/person.Width() + 4*small
}
