package photo

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/native"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

// card is 64 × 32 and white, but for a black top left corner.
func card() *Image {
	m := &Image{64, 32, bytes.Repeat([]byte{255}, 64*32*3)}
	for y := range 16 {
		clear(m.Pixels[y*64*3:][:16*3])
	}
	return m
}

func encodePNG(t *testing.T, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, m))
	return file.Bytes()
}

// darkCorners lists them clockwise from the top left.
func darkCorners(m *Image) (corners []int) {
	for i, p := range []image.Point{{4, 4}, {m.Width - 4, 4}, {m.Width - 4, m.Height - 4}, {4, m.Height - 4}} {
		if color.GrayModel.Convert(m.At(p.X, p.Y)).(color.Gray).Y < 128 {
			corners = append(corners, i)
		}
	}
	return corners
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	plain, err := card().JPEG(90)
	require.NoError(t, err)
	for orientation, corner := range map[byte]int{1: 0, 2: 1, 3: 2, 4: 3, 5: 0, 6: 1, 7: 2, 8: 3} {
		exif := slices.Concat(
			[]byte(
				"\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00",
			),
			[]byte{orientation, 0, 0, 0, 0, 0, 0},
		)
		file := slices.Concat(plain[:2], exif, plain[2:])
		m, err := Decode(file)
		require.NoError(t, err)
		width, height, err := Size(file)
		require.NoError(t, err)
		assert.Equal(t, []int{corner}, darkCorners(m), orientation)
		assert.Equal(t, orientation < 5, m.Width > m.Height, orientation)
		assert.Equal(t, image.Rect(0, 0, width, height), m.Bounds())
	}
}

func TestEveryFormatGivesTheSamePicture(t *testing.T) {
	dir := testenv.Folder(t, map[string]string{"card.png": string(encodePNG(t, card()))})
	for _, variant := range [][2]string{
		{"b-w", "grey.jpg"}, {"cmyk", "cmyk.jpg"}, {"srgb", "progressive.jpg[interlace]"},
		{"rgb16", "deep.png"}, {"grey16", "deepgrey.png"},
		{"srgb", "a.webp"}, {"srgb", "a.tif"}, {"cmyk", "cmyk.tif"},
	} {
		convert := exec.CommandContext(
			t.Context(),
			native.Program("vips"),
			"colourspace",
			"card.png",
			variant[1],
			variant[0],
		)
		convert.Dir = dir
		require.NoError(t, convert.Run(), variant)
		name, _, _ := bytes.Cut([]byte(variant[1]), []byte("["))
		m, err := Decode(testenv.Read(t, filepath.Join(dir, string(name))))
		require.NoError(t, err, variant)
		assert.Equal(t, []int{0}, darkCorners(m), variant)
	}

	transparent := image.NewNRGBA64(image.Rect(0, 0, 64, 32))
	transparent.Set(4, 4, color.Black)
	var animation bytes.Buffer
	require.NoError(t, gif.Encode(&animation, card(), nil))
	for _, file := range [][]byte{encodePNG(t, transparent), animation.Bytes()} {
		m, err := Decode(file)
		require.NoError(t, err)
		assert.Equal(t, []int{0}, darkCorners(m))
	}
}

func TestBadFilesGetAVerdict(t *testing.T) {
	whole, wholePNG := testenv.PersonPicture(0), encodePNG(t, card())
	svg := []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`)
	for _, file := range [][]byte{nil, []byte("text"), svg, whole[:len(whole)/2], wholePNG[:len(wholePNG)-40]} {
		_, err := Decode(file)
		require.ErrorIs(t, err, ErrUnreadable)
	}
	// The header alone claims 400 megapixels.
	copy(wholePNG[16:], binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, 20_000), 20_000))
	binary.BigEndian.PutUint32(wholePNG[29:], crc32.ChecksumIEEE(wholePNG[12:29]))
	_, err := Decode(wholePNG)
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestLargePhotosShrinkAndBlurLowersSharpness(t *testing.T) {
	m, err := Decode(encodePNG(t, image.NewGray(image.Rect(0, 0, 2*WorkingSide, 100))))
	require.NoError(t, err)
	assert.Equal(t, image.Rect(0, 0, WorkingSide, 50), m.Bounds())

	m, err = Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	tiny, err := m.Scale(m.Bounds(), 0.03)
	require.NoError(t, err)
	sharp, err := m.Sharpness(geom.Box{X2: 1, Y2: 1})
	require.NoError(t, err)
	blurry, err := tiny.Sharpness(geom.Box{X2: 1, Y2: 1})
	require.NoError(t, err)
	assert.True(t, blurry < 50 && sharp > 50, "%g, %g", blurry, sharp)
}
