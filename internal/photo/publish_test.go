package photo_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"image/png"

	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func segment(marker byte, content string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xFF, marker}, uint16(2+len(content))), content...)
}

// exif has an orientation, and a name after it.
func exif(orientation byte) []byte {
	entry := "\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00"
	return segment(0xE1, "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01"+entry+"\x00\x00\x00\x00Hopper")
}

// colourProfile is an ICC profile with sRGB's primaries and a plain gamma, in 256ths.
func colourProfile(gamma uint16) []byte {
	number := binary.BigEndian.AppendUint32
	xyz := func(x, y, z float64) []byte {
		return number(number(number([]byte("XYZ \x00\x00\x00\x00"), uint32(x*65536)), uint32(y*65536)), uint32(z*65536))
	}
	curve := number([]byte("curv\x00\x00\x00\x00\x00\x00\x00\x01"), uint32(gamma)<<16)
	white := xyz(0.9642, 1, 0.8249)
	tags := [][]byte{
		white, xyz(0.4361, 0.2225, 0.0139), xyz(0.3851, 0.7169, 0.0971), xyz(0.1431, 0.0606, 0.7141),
		curve, curve, curve,
	}
	table, offset := number(nil, uint32(len(tags))), 132+12*len(tags)
	for i, name := range []string{"wtpt", "rXYZ", "gXYZ", "bXYZ", "rTRC", "gTRC", "bTRC"} {
		table = number(number(append(table, name...), uint32(offset)), uint32(len(tags[i])))
		offset += len(tags[i])
	}
	header := make([]byte, 128)
	copy(header, append(number(nil, uint32(offset)), "\x00\x00\x00\x00\x02\x10\x00\x00mntrRGB XYZ "...))
	copy(header[36:], "acsp")
	copy(header[68:], white[8:])
	return segment(0xE2, "ICC_PROFILE\x00\x01\x01"+string(slices.Concat(header, table, slices.Concat(tags...))))
}

func withSegments(file []byte, segments ...[]byte) []byte {
	return slices.Concat(file[:2], slices.Concat(segments...), file[2:])
}

func pixels(t *testing.T, file []byte) *photo.Image {
	t.Helper()
	m, err := photo.Decode(file)
	require.NoError(t, err)
	return m
}

func publish(t *testing.T, file []byte) []byte {
	t.Helper()
	published, err := photo.Publish(t.Context(), file)
	require.NoError(t, err)
	for _, trace := range []string{"Hopper", "Exif", "ICC_PROFILE"} {
		assert.False(t, bytes.Contains(published, []byte(trace)), trace)
	}
	return published
}

func meanDifference(t *testing.T, a, b *photo.Image) float64 {
	t.Helper()
	require.Equal(t, a.Bounds(), b.Bounds())
	sum := 0
	for i := range a.Pixels {
		sum += int(max(a.Pixels[i], b.Pixels[i]) - min(a.Pixels[i], b.Pixels[i]))
	}
	return float64(sum) / float64(len(a.Pixels))
}

func TestAPlainJPEGLosesItsMetadataAndNoPixel(t *testing.T) {
	plain := testenv.PersonPicture(1)
	named := withSegments(plain, exif(1), segment(0xFE, "Hopper"), segment(0xED, "Photoshop 3.0\x00Hopper"))
	named = slices.Concat(named[:len(named)-2], segment(0xFE, "Hopper"), named[len(named)-2:], []byte("Hopper"), plain)
	published := publish(t, named)
	assert.Zero(t, meanDifference(t, pixels(t, plain), pixels(t, published)))
	assert.Less(t, len(published), len(plain)+20)
}

func TestEveryOtherFileIsPublishedAsItIsDecoded(t *testing.T) {
	var grey, wide, lossless bytes.Buffer
	require.NoError(t, jpeg.Encode(&grey, image.NewGray(image.Rect(0, 0, 40, 30)), nil))
	require.NoError(t, jpeg.Encode(&wide, image.NewRGBA(image.Rect(0, 0, 3000, 30)), nil))
	require.NoError(t, png.Encode(&lossless, image.NewRGBA(image.Rect(0, 0, 40, 30))))
	files := [][]byte{grey.Bytes(), wide.Bytes(), lossless.Bytes()}
	for orientation := byte(2); orientation <= 8; orientation++ {
		files = append(files, withSegments(testenv.PersonPicture(1), exif(orientation)))
	}
	for _, file := range files {
		published := publish(t, file)
		assert.Less(t, meanDifference(t, pixels(t, file), pixels(t, published)), 2.0)
		m, err := jpeg.Decode(bytes.NewReader(published))
		require.NoError(t, err)
		assert.IsType(t, &image.YCbCr{}, m)
		assert.Equal(t, pixels(t, file).Bounds(), m.Bounds())
	}
}

func TestAColourProfileIsApplied(t *testing.T) {
	var grey bytes.Buffer
	half := &photo.Image{Width: 16, Height: 16, Pixels: bytes.Repeat([]byte{128}, 16*16*3)}
	require.NoError(t, jpeg.Encode(&grey, half, nil))
	linear := publish(t, withSegments(grey.Bytes(), colourProfile(256)))
	assert.InDelta(t, 188, pixels(t, linear).Pixels[0], 2, "half of full light is 188 in sRGB")
	broken := publish(t, withSegments(grey.Bytes(), segment(0xE2, "ICC_PROFILE\x00\x01\x01no profile")))
	assert.InDelta(t, 128, pixels(t, broken).Pixels[0], 1)
}

func TestFullProPhotoIsPublishedInSRGB(t *testing.T) {
	dir := testenv.Shared(t, "cases/photos")
	published := publish(t, testenv.Read(t, filepath.Join(dir, "prophoto.jpg")))
	want := pixels(t, testenv.Read(t, filepath.Join(dir, "prophoto_in_srgb.jpg")))
	assert.Less(t, meanDifference(t, want, pixels(t, published)), 2.5)
}

func TestACutFileHasNoWholeSize(t *testing.T) {
	file := testenv.PersonPicture(1)
	width, height, err := photo.WholeSize(t.Context(), file)
	require.NoError(t, err)
	assert.Equal(t, [2]int{720, 640}, [2]int{width, height})
	for length := 0; length < len(file)*3/4; length += 1 + length/2 {
		_, _, err := photo.WholeSize(t.Context(), file[:length])
		assert.ErrorIs(t, err, photo.ErrUnreadable, length)
	}
}

func TestLargePhotosAreDecodedOneAtATime(t *testing.T) {
	var small bytes.Buffer
	require.NoError(t, jpeg.Encode(&small, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
	// Only the header is read, which now says 10,000 pixels a side.
	large := bytes.Replace(small.Bytes(), []byte("\x08\x00\x08\x00\x08\x01"), []byte("\x08\x27\x10\x27\x10\x01"), 1)
	err := photo.WithinMemory(t.Context(), large, func() error {
		assert.NoError(t, photo.WithinMemory(t.Context(), small.Bytes(), func() error { return nil }))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		return photo.WithinMemory(ctx, large, func() error { return nil })
	})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	var small bytes.Buffer
	require.NoError(t, jpeg.Encode(&small, image.NewRGBA(image.Rect(0, 0, 16, 16)), nil))
	whole, random := withSegments(small.Bytes(), exif(1)), rand.New(rand.NewPCG(1, 2))
	for range 500 {
		file := slices.Clone(whole[:len(whole)-random.IntN(3)])
		file[random.IntN(len(file))] = []byte{0, 1, 0xFF, 0xDA, 0xC0}[random.IntN(5)]
		if _, err := photo.Publish(t.Context(), file); err != nil {
			assert.True(t, errors.Is(err, photo.ErrUnreadable) || errors.Is(err, photo.ErrTooLarge), err)
		}
	}
}
