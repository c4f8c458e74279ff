// Package face finds each person's face and describes it. The models are dlib's, and its two networks run on libtorch.
package face

import (
	"errors"
	"image"
	"math"
	"slices"

	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// Version changes whenever the same photo could get other faces.
const Version = "dlib-resnet-v1 search=2"

// A Finder is safe for concurrent use. Each call computes on one thread.
type Finder struct {
	detector detector
	aligner  aligner
	embedder embedder
	options  torch.Options
	store    torch.Store
}

// Load reads the models that set-up installed.
func Load() (f *Finder, err error) {
	f = &Finder{options: torch.Options{Device: torch.BestDevice()}}
	f.aligner, err = loadAligner()
	return f, errors.Join(err,
		readNetwork("mmod_human_face_detector.dat", f.options, &f.store, f.detector.read),
		readNetwork("dlib_face_recognition_resnet_model_v1.dat", f.options, &f.store, f.embedder.read))
}

// A view is a region of a photo, enlarged or shrunk.
type view struct {
	*photo.Image
	region geom.Box
}

func crop(m *photo.Image, region image.Rectangle, factor float64) (view, error) {
	region = region.Intersect(m.Bounds())
	scaled, err := m.Scale(region, factor)
	w, h := float64(m.Width), float64(m.Height)
	return view{scaled, geom.Box{
		X1: float64(region.Min.X) / w, Y1: float64(region.Min.Y) / h,
		X2: float64(region.Max.X) / w, Y2: float64(region.Max.Y) / h,
	}}, err
}

func (v view) toPhoto(p image.Point) (x, y float64) {
	x = v.region.X1 + float64(p.X)*v.region.Width()/float64(v.Width)
	y = v.region.Y1 + float64(p.Y)*v.region.Height()/float64(v.Height)
	return x, y
}

func (v view) fromPhoto(x, y float64) image.Point {
	return image.Pt(
		int(math.Round((x-v.region.X1)/v.region.Width()*float64(v.Width))),
		int(math.Round((y-v.region.Y1)/v.region.Height()*float64(v.Height))),
	)
}

// search adds the faces of about a size, in pixels, that lie in a region. Of two windows on one face it keeps the
// surer. Their scores are the detector's, and they may reach outside the photo.
func (f *Finder) search(m *photo.Image, region image.Rectangle, size float64, found []geom.Box) ([]geom.Box, error) {
	const sameFaceIoU = 0.25
	v, err := crop(m, region, window/size)
	if err != nil || min(v.Width, v.Height) < window/2 {
		return found, err
	}
	var detections []detection
	err = torch.Run(f.options, func(s *torch.Scope) { detections = f.detector.find(s, v.Image, 0) })
	for _, seen := range detections {
		box := geom.Box{Score: float64(seen.score)}
		box.X1, box.Y1 = v.toPhoto(seen.window.Min)
		box.X2, box.Y2 = v.toPhoto(seen.window.Max)
		same := slices.IndexFunc(found, func(other geom.Box) bool { return box.IoU(other) > sameFaceIoU })
		if same < 0 {
			found = append(found, box)
		} else if box.Score > found[same].Score {
			found[same] = box
		}
	}
	return found, err
}

// describe measures the face in a window.
func (f *Finder) describe(m *photo.Image, box geom.Box) (*geom.Face, error) {
	// A window of this many pixels gives a chip with little resampling.
	const side = 112
	size := box.Width() * float64(m.Width)
	v, err := crop(m, box.Pixels(m.Width, m.Height).Inset(-int(0.7*size)), side/size)
	if err != nil {
		return nil, err
	}
	points, chip := f.aligner.align(v.Image, image.Rectangle{v.fromPhoto(box.X1, box.Y1), v.fromPhoto(box.X2, box.Y2)})
	box.Score = 1
	face := &geom.Face{Box: box.Clipped()}
	for i, point := range points {
		x, y := v.toPhoto(point)
		face.Landmarks[i] = [2]float32{float32(x), float32(y)}
	}
	face.Yaw, face.Roll = pose(points)
	face.Sharpness, err = m.Sharpness(face.Box)
	if err != nil {
		return nil, err
	}
	err = torch.Run(f.options, func(s *torch.Scope) { face.Embedding = f.embedder.describe(s, chip) })
	return face, err
}
