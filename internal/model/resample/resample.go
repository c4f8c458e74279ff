// Package resample brings photos to the sizes that networks take. It uses libtorch's vectorised bicubic filter, since
// libvips takes longer to enlarge a photo than YuNet does to search it.
package resample

import (
	"fmt"
	"image"

	"waldo/internal/model/torch"
	"waldo/internal/photo"
)

// Resize scales a region of an image to the given size.
func Resize(m *photo.Image, region image.Rectangle, width, height int) (*photo.Image, error) {
	if region.Empty() || !region.In(m.Bounds()) {
		return nil, fmt.Errorf("cannot resize %v of a %d×%d image", region, m.Width, m.Height)
	}
	if region != m.Bounds() {
		m = m.Extend(region)
	}
	pixels, err := torch.ResizeRGB(m.Pixels, m.Width, m.Height, width, height)
	return &photo.Image{Width: width, Height: height, Pixels: pixels}, err
}

// Scale enlarges or shrinks a region by a factor.
func Scale(m *photo.Image, region image.Rectangle, factor float64) (*photo.Image, error) {
	size := photo.ScaledSize(region, factor)
	return Resize(m, region, size.X, size.Y)
}
