// Package face finds each person's face and describes it, with YuNet and FaceNet or with dlib's models.
package face

import (
	"context"
	"image"
	"math"

	"waldo/internal/link"
	"waldo/internal/model/dlib"
	"waldo/internal/model/hub"
	"waldo/internal/model/yunet"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// FinderVersion changes whenever the same photo and boxes could get other faces.
func FinderVersion(model link.Model) string {
	return map[link.Model]string{link.FaceNet: "yunet-2023mar faces=2", link.Dlib: "dlib-mmod faces=4"}[model]
}

// A Finder is safe for concurrent use. Each call computes on one thread.
type Finder struct {
	detector detector
	aligner  dlib.Aligner
}

// A detector gives boxes that may reach outside the image, with scores from zero up.
type detector interface {
	inPhoto(m *photo.Image, people []geom.Box) ([]geom.Box, error)
	inPortrait(m *photo.Image) ([]geom.Box, error)
}

// clearScore is the least score of what is surely a face.
const clearScore = 1

// LoadFinder reads a model's detector, downloading it if need be.
func LoadFinder(ctx context.Context, from hub.Hub, model link.Model) (*Finder, error) {
	aligner, err := dlib.LoadAligner()
	if err != nil {
		return nil, err
	}
	if model == link.FaceNet {
		network, err := yunet.Load(ctx, from)
		return &Finder{yunetPass{network}, aligner}, err
	}
	network, err := dlib.LoadDetector()
	return &Finder{dlibSearch{network}, aligner}, err
}

// People are those in one photo, from left to right.
type People struct {
	Boxes []geom.Box
	Faces []*geom.Face // one or nil for each box, with no embedding yet
	// Turns are the clockwise quarter turns that stand the photo up. It may lie on its side, with no tag that says so.
	Turns int
}

// InPhoto finds the faces of a photo, and with their help chooses among the person detector's boxes, which come
// with the surest first.
func (f *Finder) InPhoto(m *photo.Image, boxes []geom.Box) (People, error) {
	faces, err := f.detector.inPhoto(m, boxes)
	if err != nil {
		return People{}, err
	}
	people := People{Boxes: []geom.Box{}, Faces: []*geom.Face{}}
	for _, p := range choosePeople(boxes, faces) {
		var face *geom.Face
		if p.face != nil {
			face, err = f.measure(m, *p.face)
			if err != nil {
				return People{}, err
			}
		}
		people.Boxes, people.Faces = append(people.Boxes, p.box), append(people.Faces, face)
	}
	people.Turns, err = f.turns(m, boxes, faces)
	return people, err
}

// turns tries a photo on both its sides if its faces are doubtful, or few for its people.
func (f *Finder) turns(m *photo.Image, boxes, faces []geom.Box) (int, error) {
	const likely, peopleForEachFace, mostBoxes = 0.65, 8, 3
	if bestScore(faces) >= likely && peopleForEachFace*evidence(faces) >= float64(len(boxes)) {
		return 0, nil
	}
	best, strongest := 0, 2*evidence(faces)
	for _, quarters := range []int{1, 3} {
		var turned []geom.Box
		for _, box := range boxes[:min(len(boxes), mostBoxes)] {
			turned = append(turned, box.Turned(quarters))
		}
		found, err := f.detector.inPhoto(m.Turn(quarters), turned)
		if err != nil {
			return 0, err
		}
		if bestScore(found) >= likely/2 && evidence(found) > strongest {
			best, strongest = quarters, evidence(found)
		}
	}
	return best, nil
}

// evidence counts faces, a doubtful one as a fraction.
func evidence(faces []geom.Box) (sum float64) {
	for _, face := range faces {
		sum += min(face.Score, clearScore)
	}
	return sum
}

// measure describes the face in a box.
func (f *Finder) measure(m *photo.Image, box geom.Box) (*geom.Face, error) {
	v, err := closeUp(m, box)
	if err != nil {
		return nil, err
	}
	window := square(image.Rectangle{v.fromPhoto(box.X1, box.Y1), v.fromPhoto(box.X2, box.Y2)})
	points := f.aligner.Landmarks(v.Image, window)
	box.Score = 1
	face := &geom.Face{Box: box.Clipped()}
	for i, point := range points {
		x, y := v.toPhoto(point)
		face.Landmarks[i] = [2]float32{float32(x), float32(y)}
	}
	face.Yaw, face.Roll = points.Pose()
	face.Sharpness, err = m.Sharpness(face.Box)
	return face, err
}

// square gives a face's box the shape that the landmarks' model was trained on, and keeps the chin where it is.
func square(box image.Rectangle) image.Rectangle {
	side := int(math.Sqrt(float64(box.Dx() * box.Dy())))
	left := (box.Min.X + box.Max.X - side) / 2
	return image.Rect(left, box.Max.Y-side, left+side, box.Max.Y)
}
