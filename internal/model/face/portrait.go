package face

import (
	"cmp"
	"math"
	"slices"

	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// InPortrait finds a portrait's subject. It gives nil where there is no face, or none that clearly leads the others.
func (f *Finder) InPortrait(m *photo.Image) (face *geom.Face, err error) {
	const step, smallestShare = 1.3, 0.06
	var found []geom.Box
	side := float64(min(m.Width, m.Height))
	smallest := max(smallestShare*float64(max(m.Width, m.Height)), smallestFace)
	for size := 0.9 * side; size >= smallest; size /= step {
		found, err = f.search(m, m.Bounds(), size, found)
		if err != nil {
			return nil, err
		}
		// A face much smaller than a sure one is no rival to it.
		for _, box := range found {
			if box.Score > sureScore {
				smallest = max(smallest, box.Width()*float64(m.Width)/2)
			}
		}
	}
	if main, ok := mainFace(found); ok {
		return f.describe(m, main)
	}
	return nil, nil
}

func mainFace(faces []geom.Box) (main geom.Box, ok bool) {
	const lead = 2
	slices.SortStableFunc(faces, func(a, b geom.Box) int { return cmp.Compare(prominence(b), prominence(a)) })
	if len(faces) == 0 || len(faces) > 1 && prominence(faces[0]) < lead*prominence(faces[1]) {
		return main, false
	}
	return faces[0], true
}

// prominence is a face's area, discounted towards the sides and by doubt.
func prominence(face geom.Box) float64 {
	x, _ := face.Center()
	return face.Area() * math.Pow(1-math.Abs(x-0.5), 3) * min(face.Score, 1)
}
