package release

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// dlib's five landmarks are these of the face's 68 points: the corners of the eyes, and the base of the nose.
var landmarkPoints = [5]int{45, 42, 36, 39, 33}

// Keypoints puts a face's landmarks in their COCO-WholeBody places. Every other point has a score of zero.
func Keypoints(face *geom.Face) [][3]float64 {
	points := make([][3]float64, wholeBodyPoints)
	for i, place := range landmarkPoints {
		if face != nil && face.Landmarks[i] != [2]float32{} {
			at := geom.Box{X1: float64(face.Landmarks[i][0]), Y1: float64(face.Landmarks[i][1])}.Clipped()
			points[firstFacePoint+place] = [3]float64{at.X1, at.Y1, 1}
		}
	}
	return points
}

// SampleFiles gives the files of one sample, by their paths. The extractor names what made its features, if it has any.
func SampleFiles(s *dataset.Sample, image []byte, extractor string) (map[string][]byte, error) {
	folder := "data/" + s.ID + "/"
	files := map[string][]byte{folder + imageFile: image, folder + captionFile: []byte(s.Caption)}
	extra := sidecar{Sidecar: s.Sidecar}
	if len(s.Features) > 0 {
		files[folder+featuresFile], extra.Extractor = s.Features, extractor
	}
	detections := make([]detection, len(s.Boxes))
	for i, box := range s.Boxes {
		detections[i] = detection{box, Keypoints(s.Face(i))}
	}
	links := map[int]int{}
	maps.Copy(links, s.Links)
	for name, value := range map[string]any{
		peopleFile: s.People, detectionsFile: detections, linksFile: links,
		attributionFile: s.Attribution, sidecarFile: extra,
	} {
		content, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		files[folder+name] = content
	}
	return files, nil
}

// A SplitList is the samples of one split, with the people in each who are scored.
type SplitList map[string][]int

// Add lists a sample.
func (l SplitList) Add(s *dataset.Sample) {
	l[s.ID] = append([]int{}, slices.Sorted(maps.Keys(s.Links))...)
}

// File gives the list's path and content.
func (l SplitList) File(split string) (path string, content []byte, err error) {
	if split == dataset.Train {
		return splitFiles[split], []byte(strings.Join(append(slices.Sorted(maps.Keys(l)), ""), "\n")), nil
	}
	content, err = json.Marshal(l)
	return splitFiles[split], content, err
}
