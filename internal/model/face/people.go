package face

import (
	"cmp"
	"math"
	"slices"

	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// The person detector's least scores for a box: one with a face, and one without. Below them a box is more often
// part of someone, or parts of two people.
const leastWithFace, leastWithoutFace = 0.75, 0.92

// A person is a box, and its face if it has one.
type person struct {
	box  geom.Box
	face *geom.Box
}

// choosePeople decides which of the person detector's boxes to keep, and gives each its face. A clear face with no box
// gets one. People come from left to right.
func choosePeople(boxes, faces []geom.Box) []person {
	boxes = slices.DeleteFunc(slices.Clone(boxes), func(box geom.Box) bool { return box.Score < leastWithFace })
	faceOf := assignFaces(boxes, faces)
	var people []person
	for i, box := range boxes {
		if faceOf[i] != link.Unassigned {
			people = append(people, person{box, &faces[faceOf[i]]})
		} else if box.Score >= leastWithoutFace {
			people = append(people, person{box, nil})
		}
	}
	for i, face := range faces {
		if face.Score >= clearScore && !slices.Contains(faceOf, i) {
			people = append(people, person{headAndShoulders(face), &faces[i]})
		}
	}
	slices.SortStableFunc(people, func(a, b person) int { return cmp.Compare(a.box.X1, b.box.X1) })
	return people
}

// headAndShoulders guesses a box from a face. Someone whom the detector missed is mostly hidden below the chest.
func headAndShoulders(face geom.Box) geom.Box {
	w, h := face.Width(), face.Height()
	box := geom.Box{X1: face.X1 - w/2, Y1: face.Y1 - 0.3*h, X2: face.X2 + w/2, Y2: face.Y2 + h, Score: leastWithFace}
	return box.Clipped()
}

const impossible = 1e3

// assignFaces gives each person the index of a face, or link.Unassigned.
func assignFaces(people []geom.Box, faces []geom.Box) []int {
	cost := func(person, face int) float64 {
		// A raised hand can pass for a doubtful face, and it is where the head would be.
		doubt := max(clearScore-faces[face].Score, 0)
		return misfit(people[person], faces[face]) + doubt
	}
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
