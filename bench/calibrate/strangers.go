package main

import (
	"context"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"waldo/internal/model/face"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// A stranger is a photo from Labeled Faces in the Wild. Those are recent and clear, as portraits mostly are, so each is
// embedded a second time in the state in which archives keep their photos.
type stranger struct {
	Person          string
	Clear, Degraded geom.Embedding
}

// strangers leaves out the photos in which either copy has no main face.
func (r reader) strangers(ctx context.Context) ([]stranger, error) {
	return cached(r, "strangers", face.FinderVersion(r.model), func() ([]stranger, error) {
		paths, err := filepath.Glob(filepath.Join(r.data, "faces", "lfw", "*", "*"))
		if err != nil {
			return nil, err
		}
		all := make([]stranger, len(paths))
		err = inParallel(len(paths), func(i int) (err error) {
			all[i], err = r.stranger(ctx, paths[i], rand.New(rand.NewPCG(1, uint64(i))))
			return err
		})
		return slices.DeleteFunc(all, func(s stranger) bool { return s.Clear == nil || s.Degraded == nil }), err
	})
}

func (r reader) stranger(ctx context.Context, path string, random *rand.Rand) (stranger, error) {
	s := stranger{Person: filepath.Base(filepath.Dir(path))}
	file, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	s.Clear, err = r.models.Portrait(ctx, file, r.model)
	if err != nil {
		return s, err
	}
	file, err = degrade(file, random)
	if err != nil {
		return s, err
	}
	s.Degraded, err = r.models.Portrait(ctx, file, r.model)
	return s, err
}

// degrade shrinks a photo until its face is 15 to 60 pixels wide, spoils its tones, and half the time makes it grey.
func degrade(file []byte, random *rand.Rand) ([]byte, error) {
	const smallestSide, largestSide = 40, 160
	side := smallestSide * math.Pow(largestSide/smallestSide, random.Float64())
	m, err := photo.DecodeWithin(file, int(side))
	if err != nil {
		return nil, err
	}
	isGrey := random.IntN(2) == 0
	gamma, contrast := math.Exp(0.35*random.NormFloat64()), math.Exp(0.25*random.NormFloat64())
	grain := 0.03 * random.Float64()
	for pixel := range slices.Chunk(m.Pixels, 3) {
		if isGrey {
			luma, _, _ := color.RGBToYCbCr(pixel[0], pixel[1], pixel[2])
			pixel[0], pixel[1], pixel[2] = luma, luma, luma
		}
		noise := grain * random.NormFloat64()
		for i, value := range pixel {
			tone := 0.5 + contrast*(math.Pow(float64(value)/255, gamma)-0.5) + noise
			pixel[i] = byte(255 * min(max(tone, 0), 1))
		}
	}
	return m.JPEG(60 + random.IntN(32))
}
