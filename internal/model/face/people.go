package face

import (
	"image"
	"math"
	"slices"

	"waldo/internal/link"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// A face is searched for at these shares of its person's breadth, from the likeliest on, until one fits. Only
// prominent people are worth the unlikely ones.
var faceShares = []float64{0.42, 0.3, 0.58, 0.22, 0.8, 0.16}

const (
	smallestFace  = 10 // pixels; nobody can be recognised from less
	likelyShares  = 3
	ownFaceMisfit = 0.5
	sureScore     = 0.5
	impossible    = 1e3
)

// InBoxes finds the face of each person, or nil. No face goes to two boxes.
func (f *Finder) InBoxes(m *photo.Image, people []geom.Box) (faces []*geom.Face, err error) {
	var found []geom.Box
	owners := slices.Repeat([]int{link.Unassigned}, len(people))
	for attempt, faceShare := range faceShares {
		for i, person := range people {
			body := person.Pixels(m.Width, m.Height)
			size := faceShare * float64(min(body.Dx(), body.Dy()))
			if settled(i, people, found, owners) || size < smallestFace ||
				attempt >= likelyShares && !prominent(person, people) {
				continue
			}
			found, err = f.search(m, headRegion(body, size), size, found)
			if err != nil {
				return nil, err
			}
		}
		owners = assignFaces(people, found)
	}

	faces = make([]*geom.Face, len(people))
	for i, owner := range owners {
		if owner == link.Unassigned {
			continue
		}
		faces[i], err = f.describe(m, found[owner])
		if err != nil {
			return nil, err
		}
	}
	return faces, nil
}

// settled reports whether a person has a sure face that fits them, and fits nobody who is still without one.
func settled(person int, people, faces []geom.Box, owners []int) bool {
	if owners[person] == link.Unassigned {
		return false
	}
	face := faces[owners[person]]
	for other, owner := range owners {
		if owner == link.Unassigned && misfit(people[other], face) < ownFaceMisfit {
			return false
		}
	}
	return face.Score > sureScore && misfit(people[person], face) < ownFaceMisfit
}

// prominent reports whether a person is among the few largest. Captions seldom name the rest.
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

// headRegion is where a person's face of a size can be, under a hat or a raised hand too.
func headRegion(person image.Rectangle, size float64) image.Rectangle {
	person.Max.Y = person.Min.Y + min(person.Dy(), int(2.2*size))
	return person.Inset(-int(size / 8))
}

// assignFaces gives each person the index of a face, or link.Unassigned.
func assignFaces(people []geom.Box, faces []geom.Box) []int {
	cost := func(person, face int) float64 { return misfit(people[person], faces[face]) }
	owners := link.Assign(len(people), len(faces), cost)
	for person, face := range owners {
		if face != link.Unassigned && cost(person, face) >= impossible {
			owners[person] = link.Unassigned
		}
	}
	return owners
}

// misfit grows as a face strays from where a person's head should be, or from the size that it should have.
func misfit(person, face geom.Box) float64 {
	if face.Overlap(person) <= 0.7*face.Clipped().Area() {
		return impossible
	}
	faceX, faceY := face.Center()
	personX, _ := person.Center()
	// The middle of a face lies most of its own height below the crown.
	drop := math.Abs((faceY-person.Y1)/face.Height() - 0.85)
	small := max(0, 0.2-face.Width()/person.Width())
	return drop/2 + math.Abs(faceX-personX)/person.Width() + 4*small
}
