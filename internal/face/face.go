// Package face finds each person's face and describes it with dlib's 128-number embedding.
package face

// #cgo LDFLAGS: -lomp
// void omp_set_num_threads(int);
import "C"

import (
	"fmt"
	"image"
	"math"
	"runtime"

	dlib "github.com/Kagami/go-face"

	"waldo/internal/geom"
	"waldo/internal/native"
	"waldo/internal/photo"
)

// Version changes whenever the same photo could get other faces.
const Version = "dlib-resnet-v1 search=1"

// A Finder is safe for concurrent use. Each call computes on one thread.
type Finder struct {
	// dlib runs each stage under a mutex, so every caller needs a recognizer of its own. Nil is one not loaded yet.
	recognizers chan *dlib.Recognizer
}

// NewFinder serves a number of callers at once.
func NewFinder(callers int) *Finder {
	f := &Finder{make(chan *dlib.Recognizer, callers)}
	for range callers {
		f.recognizers <- nil
	}
	return f
}

// A look is one attempt at a region: how wide it is made, and which detector reads it.
type look struct {
	pixels int
	cnn    bool
}

// search finds the faces in a region of a photo.
func (f *Finder) search(m *photo.Image, region image.Rectangle, how look) ([]geom.Face, error) {
	view, err := m.Scale(region, float64(how.pixels)/float64(max(region.Dx(), region.Dy())))
	if err != nil {
		return nil, err
	}
	// Neither detector sees a face in less than this, and the CNN fails on it.
	const narrowest = 48
	if min(view.Width, view.Height) < narrowest {
		return nil, nil
	}
	found, err := f.recognize(view, how.cnn)
	if err != nil {
		return nil, err
	}
	place := func(p image.Point) (x, y float64) {
		return (float64(region.Min.X) + float64(p.X*region.Dx())/float64(view.Width)) / float64(m.Width),
			(float64(region.Min.Y) + float64(p.Y*region.Dy())/float64(view.Height)) / float64(m.Height)
	}
	var faces []geom.Face
	for _, d := range found {
		face := geom.Face{Embedding: d.Descriptor[:]}
		face.Box.X1, face.Box.Y1 = place(d.Rectangle.Min)
		face.Box.X2, face.Box.Y2 = place(d.Rectangle.Max)
		face.Box.Score = 1
		face.Box = face.Box.Clipped()
		for i, point := range d.Shapes {
			x, y := place(point)
			face.Landmarks[i] = [2]float32{float32(x), float32(y)}
		}
		face.Yaw, face.Roll = pose(d.Shapes)
		if face.Box.Area() > 0 {
			faces = append(faces, face)
		}
	}
	return faces, nil
}

func (f *Finder) recognize(view *photo.Image, cnn bool) (faces []dlib.Face, err error) {
	// go-face takes nothing but JPEG.
	encoded, err := view.JPEG(95)
	if err != nil {
		return nil, err
	}
	recognizer := <-f.recognizers
	defer func() { f.recognizers <- recognizer }()
	if recognizer == nil {
		if recognizer, err = dlib.NewRecognizer(native.DataDir()); err != nil {
			return nil, fmt.Errorf("load the face models in %s: %w", native.DataDir(), err)
		}
	}
	// BLAS takes its thread count from the calling thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.omp_set_num_threads(1)
	if cnn {
		return recognizer.RecognizeCNN(encoded)
	}
	return recognizer.Recognize(encoded)
}

// pose estimates the head's turn and tilt in degrees, from the eye corners and the base of the nose.
func pose(points []image.Point) (yaw, roll float32) {
	// The base of the nose stands about this far in front of the eye corners, in units of their distance.
	const noseDepth = 0.35
	right, left, nose := points[0], points[2], points[4]
	dx, dy := float64(right.X-left.X), float64(right.Y-left.Y)
	span := math.Max(dx*dx+dy*dy, 1)
	offset := (float64(nose.X-left.X)*dx+float64(nose.Y-left.Y)*dy)/span - 0.5
	degrees := func(radians float64) float32 { return float32(math.Round(radians * 180 / math.Pi)) }
	return degrees(math.Atan(offset / noseDepth)), degrees(math.Atan2(dy, dx))
}
