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
	return map[link.Model]string{link.FaceNet: "yunet-2023mar faces=1", link.Dlib: "dlib-mmod faces=3"}[model]
}

// A Finder is safe for concurrent use. Each call computes on one thread.
type Finder struct {
	detector detector
	aligner  dlib.Aligner
}

// A detector gives boxes that may reach outside the image, with scores on a scale of its own.
type detector interface {
	inPhoto(m *photo.Image, people []geom.Box) ([]geom.Box, error)
	inPortrait(m *photo.Image) ([]geom.Box, error)
	// clearScore is the least score of what is surely an upright face.
	clearScore() float64
}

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
	// Turns are the clockwise quarter turns after which a photo with no clear face shows some. It may lie on its side,
	// with no tag that says so.
	Turns int
}

// InPhoto finds the faces of a photo, and with their help chooses among the person detector's boxes.
func (f *Finder) InPhoto(m *photo.Image, boxes []geom.Box) (People, error) {
	faces, err := f.detector.inPhoto(m, boxes)
	if err != nil {
		return People{}, err
	}
	people := People{Boxes: []geom.Box{}, Faces: []*geom.Face{}}
	for _, p := range choosePeople(boxes, faces, f.detector.clearScore()) {
		var face *geom.Face
		if p.face != nil {
			face, err = f.measure(m, *p.face)
			if err != nil {
				return People{}, err
			}
		}
		people.Boxes, people.Faces = append(people.Boxes, p.box), append(people.Faces, face)
	}
	if f.countClear(faces) == 0 {
		people.Turns, err = f.bestTurns(m, boxes)
	}
	return people, err
}

func (f *Finder) countClear(faces []geom.Box) (count int) {
	for _, face := range faces {
		if face.Score >= f.detector.clearScore() {
			count++
		}
	}
	return count
}

func (f *Finder) bestTurns(m *photo.Image, boxes []geom.Box) (int, error) {
	best, mostClear := 0, 0
	for _, quarters := range []int{1, 3} {
		turned := make([]geom.Box, len(boxes))
		for i, box := range boxes {
			turned[i] = box.Turned(quarters)
		}
		faces, err := f.detector.inPhoto(m.Turn(quarters), turned)
		if err != nil {
			return 0, err
		}
		if count := f.countClear(faces); count > mostClear {
			best, mostClear = quarters, count
		}
	}
	return best, nil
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
