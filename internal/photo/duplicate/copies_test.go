package duplicate

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
)

// An edit makes a copy of a photo, with a random strength.
type edit func(m *photo.Image, random *rand.Rand) (*photo.Image, error)

func between(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

func resize(m *photo.Image, random *rand.Rand) (*photo.Image, error) {
	return m.Scale(m.Bounds(), between(random, 0.3, 1.2))
}

func recompress(m *photo.Image, random *rand.Rand) (*photo.Image, error) {
	file, err := m.JPEG(20 + random.IntN(60))
	if err != nil {
		return nil, err
	}
	return photo.Decode(file)
}

// retone changes contrast, brightness and gamma at once, and makes one copy in three grey.
func retone(m *photo.Image, random *rand.Rand) (*photo.Image, error) {
	contrast, brightness, gamma := between(random, 0.7, 1.5), between(random, 0.8, 1.25), between(random, 0.75, 1.35)
	var curve [256]byte
	for shade := range curve {
		value := (math.Pow(float64(shade)/255, gamma)*brightness-0.5)*contrast + 0.5
		curve[shade] = byte(255*min(max(value, 0), 1) + 0.5)
	}
	toned, grey := &photo.Image{Width: m.Width, Height: m.Height, Pixels: slices.Clone(m.Pixels)}, random.IntN(3) == 0
	for p := range slices.Chunk(toned.Pixels, 3) {
		if grey {
			luma := byte((299*int(p[0]) + 587*int(p[1]) + 114*int(p[2])) / 1000)
			p[0], p[1], p[2] = luma, luma, luma
		}
		p[0], p[1], p[2] = curve[p[0]], curve[p[1]], curve[p[2]]
	}
	return toned, nil
}

// crop takes up to 12% of the width and of the height, shared at random between the two edges.
func crop(m *photo.Image, random *rand.Rand) (*photo.Image, error) {
	width, height := int(float64(m.Width)*between(random, 0.88, 1)), int(float64(m.Height)*between(random, 0.88, 1))
	corner := image.Pt(random.IntN(m.Width-width+1), random.IntN(m.Height-height+1))
	return m.Scale(image.Rect(0, 0, width, height).Add(corner), 1)
}

var kindsOfCopy = []struct {
	name  string
	edits []edit
}{
	{"resized", []edit{resize}},
	{"recompressed", []edit{recompress}},
	{"re-toned", []edit{retone}},
	{"cropped", []edit{crop}},
	{"all four", []edit{crop, retone, resize, recompress}},
}

func edited(t testing.TB, m *photo.Image, edits []edit, random *rand.Rand) *photo.Image {
	t.Helper()
	for _, apply := range edits {
		var err error
		m, err = apply(m, random)
		require.NoError(t, err)
	}
	return m
}
