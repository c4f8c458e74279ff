package duplicate

import "math"

// A grid is a square of shades, row by row, with a mean of zero and a standard deviation of about one.
type grid struct {
	side            int
	shades          []float64
	mean, deviation float64 // of the signature
}

// set makes the grid a blurred copy of a signature or a thumbnail, reusing its memory.
func (g *grid) set(square []byte, side int) {
	var sum, squares int
	for _, shade := range square {
		sum, squares = sum+int(shade), squares+int(shade)*int(shade)
	}
	g.side, g.mean = side, float64(sum)/float64(len(square))
	g.deviation = math.Sqrt(max(float64(squares)/float64(len(square))-g.mean*g.mean, 1))
	// The finest detail depends on where the cells' edges happen to fall, so each axis is smoothed by 1, 2, 1.
	const weights = 16
	scale, shift := 1/(weights*g.deviation), g.mean/g.deviation
	g.shades = g.shades[:0]
	for y := range side {
		above, row, below := square[max(y-1, 0)*side:], square[y*side:], square[min(y+1, side-1)*side:]
		column := func(x int) int { return int(above[x]) + 2*int(row[x]) + int(below[x]) }
		left, middle := column(0), column(0)
		for x := range side {
			right := column(min(x+1, side-1))
			g.shades = append(g.shades, float64(left+2*middle+right)*scale-shift)
			left, middle = middle, right
		}
	}
}

// position is the centre of a row or column, from -0.5 to 0.5.
func (g *grid) position(i int) float64 { return (float64(i)+0.5)/float64(g.side) - 0.5 }

// locate gives the row or column at or before a position, and how far past it the position is; ok is false on or past
// the edge.
func (g *grid) locate(position float64) (index int, fraction float64, ok bool) {
	n := float64(g.side)
	position = (position+0.5)*n - 0.5
	index = int(position)
	return index, position - float64(index), position >= 0.5 && position <= n-1.5
}

// at interpolates the shade, and its slopes from cell to cell, some way across and down from a corner.
func (g *grid) at(corner int, across, down float64) (shade, slopeX, slopeY float64) {
	upper, lower := g.shades[corner:corner+2], g.shades[corner+g.side:corner+g.side+2]
	upperStep, lowerStep := upper[1]-upper[0], lower[1]-lower[0]
	top := upper[0] + across*upperStep
	slopeY = lower[0] + across*lowerStep - top
	return top + down*slopeY, upperStep + down*(lowerStep-upperStep), slopeY
}
