package testenv

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"waldo/internal/native"
)

var hopper = sync.OnceValue(func() image.Image {
	file, err := os.ReadFile(filepath.Join(native.DataDir(), "grace_hopper.jpg"))
	if err != nil {
		panic(err)
	}
	portrait, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		panic(err)
	}
	return portrait
})

// PersonPicture is a 720 × 640 JPEG of Grace Hopper, on a background of its number's own.
func PersonPicture(number int) []byte { return picture(number, hopper()) }

// EmptyPicture is the same without her.
func EmptyPicture(number int) []byte { return picture(number, nil) }

func picture(number int, person image.Image) []byte {
	random := rand.New(rand.NewPCG(uint64(number), 1))
	canvas := image.NewRGBA(image.Rect(0, 0, 720, 640))
	for y := 0; y < 640; y += 160 {
		shade := image.NewUniform(color.Gray{Y: uint8(40 + random.IntN(180))})
		draw.Draw(canvas, image.Rect(0, y, 720, y+160), shade, image.Point{}, draw.Src)
	}
	// Stripes alone would leave some pictures a cropped and re-toned copy of another.
	tiles := rand.New(rand.NewPCG(uint64(number), 2))
	for tile := range 9 * 8 {
		if tiles.IntN(2) == 0 {
			shade := image.NewUniform(color.Gray{Y: uint8(20 + tiles.IntN(220))})
			area := image.Rect(0, 0, 80, 80).Add(image.Pt(tile%9*80, tile/9*80))
			draw.Draw(canvas, area, shade, image.Point{}, draw.Src)
		}
	}
	if person != nil {
		draw.Draw(canvas, person.Bounds().Add(image.Pt(random.IntN(200), 40)), person, image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, canvas, nil); err != nil {
		panic(err)
	}
	return file.Bytes()
}
