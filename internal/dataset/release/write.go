package release

import (
	"context"
	"encoding/json"
	"io"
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

// SamplePaths lists the files of one sample, its image first.
func SamplePaths(s *dataset.Sample) []string {
	paths := []string{imageFile, captionFile, peopleFile, detectionsFile, linksFile, attributionFile, sidecarFile}
	if s.FeaturesKey != "" {
		paths = append(paths, featuresFile)
	}
	for i, name := range paths {
		paths[i] = "data/" + s.ID + "/" + name
	}
	return paths
}

// SampleFiles gives the files of one sample, by their paths. The extractor names what made its features, if it has any.
func SampleFiles(s *dataset.Sample, image []byte, extractor string) (map[string][]byte, error) {
	folder := "data/" + s.ID + "/"
	files := map[string][]byte{folder + imageFile: image, folder + captionFile: []byte(s.Caption)}
	extra := sidecar{Sidecar: s.Sidecar}
	if s.FeaturesKey != "" {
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

// SplitPath is the file that lists a split.
func SplitPath(split string) string { return splitFiles[split] }

// WriteSplit lists a split's samples and, where it is held out, the people in each who are scored.
func WriteSplit(ctx context.Context, w io.Writer, source dataset.Source, split string) error {
	scored := map[string][]int{}
	err := dataset.Each(ctx, source, split, func(s *dataset.Sample) error {
		scored[s.ID] = append([]int{}, slices.Sorted(maps.Keys(s.Links))...)
		return nil
	})
	if err != nil {
		return err
	}
	if split != dataset.Train {
		return json.NewEncoder(w).Encode(scored)
	}
	_, err = io.WriteString(w, strings.Join(append(slices.Sorted(maps.Keys(scored)), ""), "\n"))
	return err
}
