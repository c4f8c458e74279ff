package face

import (
	"cmp"
	"math"
	"slices"

	"waldo/internal/geom"
	"waldo/internal/photo"
)

var portraitLooks = []look{{pixels: 400}, {pixels: 900}, {pixels: 400, cnn: true}}

// InPortrait finds a portrait's subject. It gives nil where there is no face, or none that clearly leads the others.
func (f *Finder) InPortrait(m *photo.Image) (*geom.Face, error) {
	for _, how := range portraitLooks {
		faces, err := f.search(m, m.Bounds(), how)
		if err != nil || len(faces) > 0 {
			return mainFace(faces), err
		}
	}
	return nil, nil
}

func mainFace(faces []geom.Face) *geom.Face {
	const lead = 2
	slices.SortStableFunc(faces, func(a, b geom.Face) int { return cmp.Compare(prominence(b.Box), prominence(a.Box)) })
	if len(faces) == 0 || len(faces) > 1 && prominence(faces[0].Box) < lead*prominence(faces[1].Box) {
		return nil
	}
	return &faces[0]
}

// prominence is a face's area, discounted towards the sides.
func prominence(face geom.Box) float64 {
	x, _ := face.Center()
	return face.Area() * math.Pow(1-math.Abs(x-0.5), 3)
}
