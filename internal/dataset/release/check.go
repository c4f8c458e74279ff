package release

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// checkBox allows for a detector's box that reaches a little outside the photo.
func checkBox(b geom.Box) error {
	const slack = 0.25
	corners := []float64{b.X1, b.Y1, b.X2, b.Y2}
	if slices.Min(corners) < -slack || slices.Max(corners) > 1+slack {
		return fmt.Errorf("the box %v is not within 0..1; divide pixels by the image's width and height", corners)
	}
	if b.X2 < b.X1 || b.Y2 < b.Y1 {
		return fmt.Errorf("the box %v ends before it begins; give x1, y1, x2, y2, not a width and a height", corners)
	}
	return nil
}

func (d detection) check() error {
	// Pose models guess at limbs well outside the photo.
	const farthest = 10
	if err := checkBox(d.Box); err != nil {
		return err
	}
	for _, p := range d.Keypoints {
		if max(math.Abs(p[0]), math.Abs(p[1])) > farthest {
			return fmt.Errorf("the keypoint %v is not within 0..1; divide pixels by the image's width and height", p)
		}
	}
	return nil
}

func checkIndices(s *dataset.Sample) error {
	outside := func(count int) func(int) bool { return func(i int) bool { return i < 0 || i >= count } }
	for person, box := range s.Links {
		if outside(len(s.People))(person) || outside(len(s.Boxes))(box) {
			return fmt.Errorf("%s: it links person %d to box %d, but there are %d people and %d boxes",
				linksFile, person, box, len(s.People), len(s.Boxes))
		}
	}
	if slices.ContainsFunc(s.Background, outside(len(s.Boxes))) || len(s.Faces) > len(s.Boxes) ||
		slices.ContainsFunc(s.Absent, outside(len(s.People))) {
		return fmt.Errorf("%s: it marks a box or a person that the sample lacks", sidecarFile)
	}
	for _, face := range s.Faces {
		if face == nil {
			continue
		}
		if err := checkBox(face.Box); err != nil {
			return fmt.Errorf("%s: %w", sidecarFile, err)
		}
	}
	return nil
}

// checkFeatures wants 2,048 finite float16 values for each box.
func checkFeatures(features []byte, boxes int) error {
	const bytesPerBox, exponent = 2 * 2048, 0x7C00
	const wayOut = "copy it again, or delete \"extractor\" from " + sidecarFile + " to have the features computed"
	if len(features) != boxes*bytesPerBox {
		return fmt.Errorf("it has %d bytes, and %d boxes need %d; %s", len(features), boxes, boxes*bytesPerBox, wayOut)
	}
	for at := 0; at < len(features); at += 2 {
		if binary.LittleEndian.Uint16(features[at:])&exponent == exponent {
			return fmt.Errorf("box %d has a value that is NaN or infinite; %s", at/bytesPerBox, wayOut)
		}
	}
	return nil
}
