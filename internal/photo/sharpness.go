package photo

import "waldo/internal/photo/geom"

// Sharpness is the variance of the Laplacian in a box, at one size for all boxes so that they compare.
func (m *Image) Sharpness(box geom.Box) (float32, error) {
	const side = 96
	grey, err := m.Grey(box.Pixels(m.Width, m.Height), side)
	if err != nil {
		return 0, err
	}
	var sum, squares float64
	for y := 1; y < side-1; y++ {
		for i := y*side + 1; i < (y+1)*side-1; i++ {
			laplacian := grey[i-1] + grey[i+1] + grey[i-side] + grey[i+side] - 4*grey[i]
			sum, squares = sum+laplacian, squares+laplacian*laplacian
		}
	}
	const count = (side - 2) * (side - 2)
	return float32(squares/count - sum*sum/count/count), nil
}
