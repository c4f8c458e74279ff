package photo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"image"
	"image/color"
	"image/jpeg"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// decoding bounds the pixels of the files that bulk work decodes at once. Some kinds, such as a progressive JPEG, take
// several bytes for each, however small the result.
var decoding = semaphore.NewWeighted(MaxPixels)

// WithinMemory runs work that decodes a file, once the files that are being decoded leave room for it.
func WithinMemory(ctx context.Context, file []byte, work func() error) error {
	// Counting small photos as larger also limits how many there are.
	const leastPixels = MaxPixels / 32
	width, height, err := Size(file)
	if err != nil {
		return err
	}
	pixels := int64(max(width*height, leastPixels))
	if err := decoding.Acquire(ctx, pixels); err != nil {
		return err
	}
	defer decoding.Release(pixels)
	return work()
}

// Publish gives a file as an upright sRGB JPEG of the size that [Decode] gives, with no metadata. A file that is all
// that but for its metadata keeps its compressed pixels, which loses nothing and is many times faster.
func Publish(ctx context.Context, file []byte) (published []byte, err error) {
	// Grey is encoded again, since loaders expect three channels.
	plain, ok := parsePlainJPEG(file)
	if ok && !plain.grey && isUpright(file) && isSRGB(plain.profile) {
		return plain.bare, nil
	}
	err = WithinMemory(ctx, file, func() error {
		m, err := DecodeToSRGB(file)
		if err == nil {
			published, err = m.JPEG(92)
		}
		return err
	})
	return published, err
}

// WholeSize is the size that [Decode] gives, or an error if the file is cut short.
func WholeSize(ctx context.Context, file []byte) (width, height int, err error) {
	if _, ok := parsePlainJPEG(file); ok {
		return Size(file)
	}
	err = WithinMemory(ctx, file, func() error {
		m, err := Decode(file)
		if err == nil {
			width, height = m.Width, m.Height
		}
		return err
	})
	return width, height, err
}

// srgbProfiles has the answers of isSRGB, by the digest of the profile.
var srgbProfiles sync.Map

// isSRGB reports whether a colour profile, given as JPEG segments, leaves the colours of a chart as they are. Cameras
// and sites embed many different profiles that all mean sRGB.
func isSRGB(profile []byte) bool {
	if len(profile) == 0 {
		return true
	}
	digest := sha256.Sum256(profile)
	if known, ok := srgbProfiles.Load(digest); ok {
		return known.(bool)
	}
	chart := colourChart()
	before, beforeErr := Decode(chart)
	after, afterErr := DecodeToSRGB(slices.Concat(chart[:2], profile, chart[2:]))
	if beforeErr != nil || afterErr != nil {
		return false
	}
	const unnoticed = 3
	near := func(a, b byte) bool { return max(a, b)-min(a, b) <= unnoticed }
	same := slices.EqualFunc(before.Pixels, after.Pixels, near)
	srgbProfiles.Store(digest, same)
	return same
}

// colourChart is a JPEG with a square for each of 64 colours.
func colourChart() []byte {
	const square = 16
	levels := [4]byte{40, 100, 160, 220}
	chart := image.NewRGBA(image.Rect(0, 0, 8*square, 8*square))
	for y := range 8 * square {
		for x := range 8 * square {
			i := y/square*8 + x/square
			chart.SetRGBA(x, y, color.RGBA{levels[i%4], levels[i/4%4], levels[i/16], 255})
		}
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, chart, nil) // Writing to memory cannot fail.
	return file.Bytes()
}
