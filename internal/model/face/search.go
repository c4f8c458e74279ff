package face

import (
	"image"
	"slices"

	"waldo/internal/link"
	"waldo/internal/model/dlib"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// dlibSearch finds faces with dlib's detector, which sees one size of face at a time.
type dlibSearch struct{ *dlib.Detector }

// A face is searched for at these shares of its person's breadth, from the likeliest on, until one fits. Only
// prominent people are worth the unlikely ones.
var faceShares = []float64{0.42, 0.3, 0.58, 0.22, 0.8, 0.16}

const (
	smallestFace  = 10 // pixels; nobody can be recognised from less
	likelyShares  = 3
	ownFaceMisfit = 0.5
	clearAt       = 0.5 // on the detector's own scale
)

// inPhoto searches the head of each person.
func (d dlibSearch) inPhoto(m *photo.Image, people []geom.Box) (found []geom.Box, err error) {
	owners := slices.Repeat([]int{link.Unassigned}, len(people))
	for attempt, faceShare := range faceShares {
		for i, person := range people {
			body := person.Pixels(m.Width, m.Height)
			size := faceShare * float64(min(body.Dx(), body.Dy()))
			if settled(i, people, found, owners) || size < smallestFace ||
				attempt >= likelyShares && !prominent(person, people) {
				continue
			}
			found, err = d.search(m, headRegion(body, size), size, found)
			if err != nil {
				return nil, err
			}
		}
		owners = assignFaces(people, found)
	}
	return found, nil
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
	return face.Score > clearScore && misfit(people[person], face) < ownFaceMisfit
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

// inPortrait searches the whole image, for large faces first.
func (d dlibSearch) inPortrait(m *photo.Image) (found []geom.Box, err error) {
	const step, smallestShare = 1.3, 0.06
	side := float64(min(m.Width, m.Height))
	smallest := max(smallestShare*float64(max(m.Width, m.Height)), smallestFace)
	for size := 0.9 * side; size >= smallest; size /= step {
		found, err = d.search(m, m.Bounds(), size, found)
		if err != nil {
			return nil, err
		}
		// A face much smaller than a sure one is no rival to it.
		for _, box := range found {
			if box.Score > clearScore {
				smallest = max(smallest, box.Width()*float64(m.Width)/2)
			}
		}
	}
	return found, nil
}

// search adds the faces of about a size, in pixels, that lie in a region. Of two windows on one face it keeps the
// surer. Their scores are the detector's, and they may reach outside the photo.
func (d dlibSearch) search(m *photo.Image, region image.Rectangle, size float64, found []geom.Box) ([]geom.Box, error) {
	const sameFaceIoU = 0.25
	v, err := crop(m, region, dlib.Window/size)
	if err != nil || min(v.Width, v.Height) < dlib.Window/2 {
		return found, err
	}
	detections, err := d.Detect(v.Image)
	for _, seen := range detections {
		box := geom.Box{Score: float64(seen.Score) / clearAt}
		box.X1, box.Y1 = v.toPhoto(seen.Window.Min)
		box.X2, box.Y2 = v.toPhoto(seen.Window.Max)
		same := slices.IndexFunc(found, func(other geom.Box) bool { return box.IoU(other) > sameFaceIoU })
		if same < 0 {
			found = append(found, box)
		} else if box.Score > found[same].Score {
			found[same] = box
		}
	}
	return found, err
}
