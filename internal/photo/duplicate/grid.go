package duplicate

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A grid is a square of shades, row by row, with a mean of zero and a standard deviation of about one.
type grid struct {
	side            int
	shades          []float64
	mean, deviation float64 // of the signature
}

// newGrid averages a signature down to the given side, which divides its own, and blurs it.
func newGrid(signature []byte, gridSide int) grid {
	g := grid{side: gridSide, shades: make([]float64, gridSide*gridSide)}
	step := side / gridSide
	for y := range side {
		row := g.shades[y/step*gridSide:]
		for x := range gridSide {
			for _, shade := range signature[y*side+x*step:][:step] {
				row[x] += float64(shade)
			}
		}
	}
	floats.Scale(1/float64(step*step), g.shades)
	g.mean, g.deviation = stat.PopMeanStdDev(g.shades, nil)
	g.deviation = max(g.deviation, 1)
	floats.AddConst(-g.mean, g.shades)
	floats.Scale(1/g.deviation, g.shades)
	// The finest detail depends on where the cells' edges happen to fall.
	for i := range gridSide {
		blur(g.shades[i*gridSide:], gridSide, 1)
	}
	for i := range gridSide {
		blur(g.shades[i:], gridSide, gridSide)
	}
	return g
}

// blur smooths a line of count shades that are a stride apart.
func blur(shades []float64, count, stride int) {
	previous := shades[0]
	for i := range count {
		this, next := shades[i*stride], shades[min(i+1, count-1)*stride]
		shades[i*stride], previous = (previous+2*this+next)/4, this
	}
}

// position is the centre of a row or column, from -0.5 to 0.5.
func (g grid) position(i int) float64 { return (float64(i)+0.5)/float64(g.side) - 0.5 }

// at interpolates the shade at a position, and its slopes; ok is false on or past the edge.
func (g grid) at(x, y float64) (shade, slopeX, slopeY float64, ok bool) {
	n := float64(g.side)
	x, y = (x+0.5)*n-0.5, (y+0.5)*n-0.5
	if inside := x >= 0.5 && y >= 0.5 && x <= n-1.5 && y <= n-1.5; !inside {
		return 0, 0, 0, false
	}
	corner := int(y)*g.side + int(x)
	across, down := x-float64(int(x)), y-float64(int(y))
	topLeft, topRight := g.shades[corner], g.shades[corner+1]
	bottomLeft, bottomRight := g.shades[corner+g.side], g.shades[corner+g.side+1]
	top, bottom := topLeft+across*(topRight-topLeft), bottomLeft+across*(bottomRight-bottomLeft)
	slopeX = (1-down)*(topRight-topLeft) + down*(bottomRight-bottomLeft)
	return top + down*(bottom-top), n * slopeX, n * (bottom - top), true
}
