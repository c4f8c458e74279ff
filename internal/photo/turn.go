package photo

import "image"

// Turn rotates the image clockwise by a number of quarter turns.
func (m *Image) Turn(quarters int) *Image {
	for range quarters % 4 {
		turned := &Image{Width: m.Height, Height: m.Width, Pixels: make([]byte, len(m.Pixels))}
		for y := range m.Height {
			for x := range m.Width {
				to := (*[3]byte)(turned.Pixels[3*(x*turned.Width+m.Height-1-y):])
				*to = [3]byte(m.Pixels[3*(y*m.Width+x):])
			}
		}
		m = turned
	}
	return m
}

// Extend cuts out a region that may reach outside the image, where it repeats the nearest edge.
func (m *Image) Extend(region image.Rectangle) *Image {
	cut := &Image{Width: region.Dx(), Height: region.Dy(), Pixels: make([]byte, 0, 3*region.Dx()*region.Dy())}
	for y := region.Min.Y; y < region.Max.Y; y++ {
		row := m.Pixels[3*m.Width*min(max(y, 0), m.Height-1):]
		for x := region.Min.X; x < region.Max.X; {
			run := 1
			if x >= 0 && x < m.Width {
				run = min(region.Max.X, m.Width) - x
			}
			cut.Pixels = append(cut.Pixels, row[3*min(max(x, 0), m.Width-1):][:3*run]...)
			x += run
		}
	}
	return cut
}
