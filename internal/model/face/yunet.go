package face

import (
	"math"

	"waldo/internal/model/resample"
	"waldo/internal/model/yunet"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// yunetPass finds faces with YuNet, which sees a whole image at once.
type yunetPass struct{ *yunet.Detector }

// An image is scaled to about so many pixels: the first for faces in a group, the second for one that fills it.
const (
	groupPixels   = 960 * 640
	closeUpPixels = 320 * 288
)

func (y yunetPass) inPhoto(m *photo.Image, _ []geom.Box) ([]geom.Box, error) {
	return y.atEither(m, groupPixels, closeUpPixels)
}

func (y yunetPass) inPortrait(m *photo.Image) ([]geom.Box, error) {
	return y.atEither(m, closeUpPixels, groupPixels)
}

// atEither tries the second scale only if the first shows no clear face.
func (y yunetPass) atEither(m *photo.Image, first, second float64) ([]geom.Box, error) {
	faces, err := y.at(m, first)
	if err != nil || bestScore(faces) >= clearScore {
		return faces, err
	}
	others, err := y.at(m, second)
	if bestScore(others) > bestScore(faces) && len(others) >= len(faces) {
		return others, err
	}
	return faces, err
}

func (y yunetPass) at(m *photo.Image, pixels float64) ([]geom.Box, error) {
	// What is clear is what OpenCV takes by default.
	const leastScore, clearAt, longestSide = 0.7, 0.9, 2048
	factor := min(math.Sqrt(pixels/float64(m.Width*m.Height)), longestSide/float64(max(m.Width, m.Height)))
	scaled, err := resample.Scale(m, m.Bounds(), factor)
	if err != nil {
		return nil, err
	}
	found, err := y.Detect(scaled, leastScore)
	var faces []geom.Box
	for _, face := range found {
		// A detection can lie in the padding beside the image.
		if face.Box.Clipped().Area() > face.Box.Area()/2 {
			face.Box.Score = (face.Box.Score - leastScore) / (clearAt - leastScore)
			faces = append(faces, face.Box)
		}
	}
	return faces, err
}
