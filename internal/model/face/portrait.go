package face

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// InPortrait finds a portrait's subject, in the image that it returns. It gives nil where there is no face, or none
// that clearly leads the others. The portrait may be cropped tight to the face, and may lie any way up.
func (f *Finder) InPortrait(m *photo.Image) (*photo.Image, *geom.Face, error) {
	var best struct {
		image *photo.Image
		faces []geom.Box
	}
	for attempt, view := range portraitViews(m) {
		faces, err := f.detector.inPortrait(view)
		if err != nil {
			return nil, nil, err
		}
		isClear := bestScore(faces) >= clearScore
		// A doubtful face in a turned portrait is more likely no face at all.
		if isClear || attempt < uprightViews && bestScore(faces) > bestScore(best.faces) {
			best.image, best.faces = view, faces
		}
		if isClear {
			break
		}
	}
	main, ok := mainFace(best.faces)
	if !ok {
		return nil, nil, nil
	}
	face, err := f.measure(best.image, main)
	return best.image, face, err
}

const uprightViews = 2

// portraitViews gives a portrait as it is, then with a border, and then that turned each other way.
func portraitViews(m *photo.Image) iter.Seq2[int, *photo.Image] {
	return func(yield func(int, *photo.Image) bool) {
		if !yield(0, m) {
			return
		}
		// Detectors know a face by what surrounds it too.
		bordered := m.Extend(m.Bounds().Inset(-min(m.Width, m.Height) / 3))
		for i, quarters := range []int{0, 1, 3, 2} {
			if !yield(1+i, bordered.Turn(quarters)) {
				return
			}
		}
	}
}

func bestScore(faces []geom.Box) (best float64) {
	for _, face := range faces {
		best = max(best, face.Score)
	}
	return best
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
