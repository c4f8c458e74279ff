// Package release reads and writes the folder layout of the authors' release.
package release

import (
	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// The files of one sample. The last two are waldo's own, and optional.
const (
	imageFile       = "image.jpg"
	captionFile     = "caption.txt"
	peopleFile      = "coreferences.json"
	detectionsFile  = "detections.json"
	linksFile       = "ground_truth.json"
	attributionFile = "licenses.json"
	sidecarFile     = "sidecar.json"
	featuresFile    = "features.f16"
)

var splitFiles = map[string]string{
	dataset.Train: "splits/train.txt", dataset.Validation: "splits/val.json", dataset.Test: "splits/test.json",
}

type detection struct {
	Box       geom.Box     `json:"bbox"`
	Keypoints [][3]float64 `json:"keypoints"`
}

type sidecar struct {
	dataset.Sidecar
	Extractor string `json:"extractor,omitempty"` // what made the features file
}

// COCO-WholeBody has 133 points, of which the face's are the 68 from this one.
const (
	wholeBodyPoints = 133
	firstFacePoint  = 23
	facePoints      = 68
)

// faceBox is the extent of the face's points; ok is false where they are missing or doubtful.
func (d detection) faceBox() (box geom.Box, ok bool) {
	const confident = 0.3
	if len(d.Keypoints) != wholeBodyPoints {
		return box, false
	}
	box = geom.Box{X1: 1, Y1: 1}
	for _, p := range d.Keypoints[firstFacePoint:][:facePoints] {
		box = geom.Box{
			X1: min(box.X1, p[0]), Y1: min(box.Y1, p[1]), X2: max(box.X2, p[0]), Y2: max(box.Y2, p[1]),
			Score: box.Score + p[2]/facePoints,
		}
	}
	box = box.Clipped()
	return box, box.Score >= confident && box.Area() > 0
}
