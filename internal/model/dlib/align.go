package dlib

// #cgo CXXFLAGS: -std=c++17 -O2 -DNDEBUG
// #cgo LDFLAGS: -ldlib -lcblas -llapack
// #include <stdlib.h>
// #include "align.h"
import "C"

import (
	"fmt"
	"image"
	"math"
	"path/filepath"
	"unsafe"

	"waldo/internal/native"
	"waldo/internal/photo"
)

const chipSide = C.face_chip_side

// An Aligner is dlib's five-point shape predictor. It is safe for concurrent use.
type Aligner struct{ predictor unsafe.Pointer }

// LoadAligner reads the model.
func LoadAligner() (Aligner, error) {
	path := filepath.Join(native.DataDir(), "shape_predictor_5_face_landmarks.dat")
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	a := Aligner{C.face_load_predictor(name)}
	if a.predictor == nil {
		return a, fmt.Errorf("%s is missing or damaged", path)
	}
	return a, nil
}

// Landmarks are the outer and inner corners of the eye on the image's right, the same of the other eye, and the base
// of the nose.
type Landmarks [5]image.Point

// Landmarks finds those of the face in a window.
func (a Aligner) Landmarks(m *photo.Image, window image.Rectangle) (points Landmarks) {
	edges := [4]C.int{C.int(window.Min.X), C.int(window.Min.Y), C.int(window.Max.X), C.int(window.Max.Y)}
	var found [2 * len(points)]C.int
	C.face_landmarks(a.predictor, unsafe.Pointer(&m.Pixels[0]), C.int(m.Width), C.int(m.Height), &edges[0], &found[0])
	for i := range points {
		points[i] = image.Pt(int(found[2*i]), int(found[2*i+1]))
	}
	return points
}

// Chip cuts the face out upright, as the embedder takes it.
func (points Landmarks) Chip(m *photo.Image) []byte {
	var given [2 * len(points)]C.int
	for i, point := range points {
		given[2*i], given[2*i+1] = C.int(point.X), C.int(point.Y)
	}
	chip := make([]byte, 3*chipSide*chipSide)
	C.face_chip(unsafe.Pointer(&m.Pixels[0]), C.int(m.Width), C.int(m.Height), &given[0], unsafe.Pointer(&chip[0]))
	return chip
}

// Pose estimates the head's turn and tilt in degrees, from the eye corners and the base of the nose.
func (points Landmarks) Pose() (yaw, roll float32) {
	// The base of the nose stands about this far in front of the eye corners, in units of their distance.
	const noseDepth = 0.35
	right, left, nose := points[0], points[2], points[4]
	dx, dy := float64(right.X-left.X), float64(right.Y-left.Y)
	span := math.Max(dx*dx+dy*dy, 1)
	offset := (float64(nose.X-left.X)*dx+float64(nose.Y-left.Y)*dy)/span - 0.5
	degrees := func(radians float64) float32 { return float32(math.Round(radians * 180 / math.Pi)) }
	return degrees(math.Atan(offset / noseDepth)), degrees(math.Atan2(dy, dx))
}
