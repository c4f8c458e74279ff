// Package photo decodes, resizes and encodes images with libvips.
package photo

// #cgo LDFLAGS: -lvips -lgobject-2.0 -lglib-2.0
// #include "vips.h"
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"sync"
	"unsafe"
)

// Limits on the files that waldo takes.
const (
	MaxBytes  = 100 << 20
	MaxPixels = 150_000_000
)

// WorkingSide is the longest side that the models are given; larger photos shrink as they are decoded.
const WorkingSide = 2048

// The verdicts on a file that cannot be used. Trying again changes neither.
var (
	ErrUnreadable = errors.New("not a whole JPEG, PNG, WebP, TIFF, GIF, HEIC or AVIF image")
	ErrTooLarge   = fmt.Errorf("over the limit of %d MiB or %d megapixels", MaxBytes>>20, MaxPixels/1_000_000)
)

var start = sync.OnceValue(func() error {
	if C.photo_start() != 0 {
		return errors.New("libvips did not start")
	}
	return nil
})

// An Image is upright sRGB, three bytes a pixel, row by row.
type Image struct {
	Width, Height int
	Pixels        []byte
}

// Bounds is the whole image.
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// ColorModel makes an Image an [image.Image].
func (m *Image) ColorModel() color.Model { return color.RGBAModel }

// At is the colour of one pixel.
func (m *Image) At(x, y int) color.Color {
	p := m.Pixels[3*(y*m.Width+x):]
	return color.RGBA{p[0], p[1], p[2], 255}
}

// Size reads the upright dimensions from a file's header, and applies the limits.
func Size(file []byte) (width, height int, err error) {
	if err := start(); err != nil {
		return 0, 0, err
	}
	if len(file) == 0 {
		return 0, 0, ErrUnreadable
	}
	header := C.photo_size(unsafe.Pointer(&file[0]), C.size_t(len(file)))
	width, height = int(header.width), int(header.height)
	switch {
	case width == 0:
		return 0, 0, ErrUnreadable
	case len(file) > MaxBytes || width*height > MaxPixels:
		return 0, 0, ErrTooLarge
	}
	return width, height, nil
}

// Decode turns a file upright and flattens it onto white, at no more than WorkingSide pixels a side.
func Decode(file []byte) (*Image, error) { return DecodeWithin(file, WorkingSide) }

// DecodeWithin is Decode with another longest side.
func DecodeWithin(file []byte, side int) (*Image, error) { return decode(file, side, 0) }

// DecodeToSRGB is Decode for people's eyes: it applies the file's colour profile, which the models do without.
func DecodeToSRGB(file []byte) (*Image, error) { return decode(file, WorkingSide, 1) }

func decode(file []byte, side int, toSRGB C.int) (*Image, error) {
	if _, _, err := Size(file); err != nil {
		return nil, err
	}
	read := func(file []byte, strict C.int) *Image {
		return take(C.photo_decode(unsafe.Pointer(&file[0]), C.size_t(len(file)), C.int(side), toSRGB, strict))
	}
	decoded := read(file, 0)
	if decoded == nil && bytes.HasPrefix(file, []byte(jfifHeader[:2])) {
		// Some writers leave out a JPEG's end marker. If pixels are missing too, the decoder meets the added one early,
		// and only warns.
		decoded = read(slices.Concat(file, []byte{0xFF, endOfImage}), 1)
	}
	if decoded == nil {
		return nil, ErrUnreadable
	}
	return decoded, nil
}

func isUpright(file []byte) bool {
	return start() == nil && C.photo_orientation(unsafe.Pointer(&file[0]), C.size_t(len(file))) == 1
}

// Resize scales a region of the image to the given size.
func (m *Image) Resize(region image.Rectangle, width, height int) (*Image, error) {
	if err := start(); err != nil {
		return nil, err
	}
	resized := take(C.photo_resize(unsafe.Pointer(&m.Pixels[0]), C.int(m.Width), C.int(m.Height),
		C.int(region.Min.X), C.int(region.Min.Y), C.int(region.Dx()), C.int(region.Dy()), C.int(width), C.int(height)))
	if resized == nil {
		return nil, fmt.Errorf("cannot resize %v of a %d×%d image to %d×%d", region, m.Width, m.Height, width, height)
	}
	return resized, nil
}

// Scale enlarges or shrinks a region by a factor.
func (m *Image) Scale(region image.Rectangle, factor float64) (*Image, error) {
	size := ScaledSize(region, factor)
	return m.Resize(region, size.X, size.Y)
}

// ScaledSize is a region's size times a factor, and at least a pixel.
func ScaledSize(region image.Rectangle, factor float64) image.Point {
	side := func(pixels int) int { return max(int(float64(pixels)*factor+0.5), 1) }
	return image.Pt(side(region.Dx()), side(region.Dy()))
}

// JPEG encodes the image with no metadata.
func (m *Image) JPEG(quality int) ([]byte, error) {
	if err := start(); err != nil {
		return nil, err
	}
	encoded := take(C.photo_encode(unsafe.Pointer(&m.Pixels[0]), C.int(m.Width), C.int(m.Height), C.int(quality)))
	if encoded == nil {
		return nil, fmt.Errorf("cannot encode a %d×%d image", m.Width, m.Height)
	}
	return encoded.Pixels, nil
}

// Grey is the luma of a region, resized to a square.
func (m *Image) Grey(region image.Rectangle, side int) ([]float64, error) {
	square, err := m.Resize(region, side, side)
	if err != nil {
		return nil, err
	}
	luma := make([]float64, side*side)
	for i := range luma {
		p := square.Pixels[3*i:]
		luma[i] = 0.299*float64(p[0]) + 0.587*float64(p[1]) + 0.114*float64(p[2])
	}
	return luma, nil
}

func take(result C.photo_result) *Image {
	if result.width == 0 {
		return nil
	}
	defer C.photo_free(result.data)
	return &Image{int(result.width), int(result.height), C.GoBytes(result.data, C.int(result.size))}
}
