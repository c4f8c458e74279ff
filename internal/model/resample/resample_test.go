package resample

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
)

func TestEachPixelShowsWhatWasAtItsCentre(t *testing.T) {
	// Red grows by two a column, and green by two a row.
	m := &photo.Image{Width: 120, Height: 100}
	for y := range m.Height {
		for x := range m.Width {
			m.Pixels = append(m.Pixels, byte(2*x), byte(2*y), 7)
		}
	}
	region := image.Rect(30, 20, 110, 80)
	for _, factor := range []float64{0.25, 0.75, 1, 1.6, 4} {
		got, err := Scale(m, region, factor)
		require.NoError(t, err)
		require.Equal(t, image.Pt(int(80*factor), int(60*factor)), got.Bounds().Size())
		x, y := got.Width/3, got.Height/2
		want := []float64{2 * (29.5 + (float64(x)+0.5)/factor), 2 * (19.5 + (float64(y)+0.5)/factor), 7}
		assert.InDeltaSlice(t, want, got.Pixels[3*(y*got.Width+x):][:3], 0.6, "at %v", factor)
	}
	_, err := Resize(m, region.Add(image.Pt(m.Width, 0)), 8, 8)
	assert.ErrorContains(t, err, "cannot resize")
}
