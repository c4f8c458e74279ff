package duplicate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A crop keeps at least this much of the width and of the height.
const leastKept = 0.75

// A difference is between two photos' shades once they are aligned, in standard deviations. A copy differs by little
// on the whole, and nowhere by much: in two frames of one scene, only a head may have moved.
type difference struct{ typical, greatest float64 }

func (d difference) within(limit difference) bool {
	return d.typical <= limit.typical && d.greatest <= limit.greatest
}

var (
	unrelated   = difference{math.Inf(1), math.Inf(1)}
	coarseLimit = difference{0.3, math.Inf(1)}
	// Each edit leaves differences of its own: a crop moves the cells' edges, and a new tone clips detail within cells.
	copyLimit    = difference{0.08, 0.3}
	croppedLimit = difference{0.11, 0.45}
	retonedLimit = difference{0.18, 0.75}
)

func similarShape(aspect, other float64) bool {
	return min(aspect, other) >= leastKept*max(aspect, other)
}

// A comparer lays one photo over another, and judges the difference that is left. It keeps its memory from one
// comparison to the next.
type comparer struct {
	a, b  grid
	cells cells
	fit   leastSquares
}

// matchRoughly compares two thumbnails, the second of which is wider for its height by a ratio.
func (c *comparer) matchRoughly(a, b []byte, ratio float64) (placement, bool) {
	c.a.set(a, thumbnailSide)
	c.b.set(b, thumbnailSide)
	place, ok := c.align(placement{scale: 1, stretch: math.Sqrt(ratio)})
	if !ok {
		return place, false
	}
	c.overlay(place)
	return place, c.residuals(c.cells.a, c.cells.b).within(coarseLimit)
}

// matchClosely compares two signatures, starting from the placement of their thumbnails.
func (c *comparer) matchClosely(a, b []byte, place placement) bool {
	c.a.set(a, side)
	c.b.set(b, side)
	place, ok := c.align(place)
	if !ok {
		return false
	}
	c.overlay(place)
	limit := copyLimit
	if c.retoned() {
		limit = retonedLimit
	} else if place.crops() {
		limit = croppedLimit
	}
	// Shades that one photo has clipped to white or black can be told only from the other.
	return c.residuals(c.cells.a, c.cells.b).within(limit) || c.residuals(c.cells.b, c.cells.a).within(limit)
}

// retoned reports whether the same cells are brighter or have more contrast in one photo, by more than a camera's
// exposure drifts between frames.
func (c *comparer) retoned() bool {
	meanA, deviationA := stat.MeanStdDev(c.cells.a, nil)
	meanB, deviationB := stat.MeanStdDev(c.cells.b, nil)
	brighter := c.a.mean + c.a.deviation*meanA - (c.b.mean + c.b.deviation*meanB)
	contrast := c.a.deviation * deviationA / (c.b.deviation * deviationB)
	return math.Abs(brighter) > 6 || math.Abs(math.Log(contrast)) > 0.05
}

// A placement says where a point of photo b is in photo a. Both run from -0.5 to 0.5 on each axis.
type placement struct {
	scale, x, y float64
	stretch     float64 // follows from the photos' shapes, since a crop distorts nothing
}

// crops reports whether an edge has moved by more than rounding would move it.
func (p placement) crops() bool {
	const rounding = 0.004
	return max(math.Abs(p.scale*p.stretch-1), math.Abs(p.scale/p.stretch-1)) > rounding
}

func (p placement) plausible() bool {
	kept := func(scale, shift float64) bool {
		shared := min(0.5, shift+scale/2) - max(-0.5, shift-scale/2)
		return shared >= leastKept*max(1, scale)
	}
	return p.scale > 0 && kept(p.scale*p.stretch, p.x) && kept(p.scale/p.stretch, p.y)
}

// The cells are the points that both photos show: the shade of each in a and in b, and how its shade in a changes with
// the placement.
type cells struct{ a, b, byScale, byX, byY []float64 }

// overlay finds the cells of a placement.
func (c *comparer) overlay(p placement) {
	type column struct {
		inA, inB  int
		x, across float64
	}
	a, b, to := &c.a, &c.b, &c.cells
	// Blurring is one-sided along an edge, which a crop moves.
	columns := make([]column, 0, side)
	for inB := 1; inB < b.side-1; inB++ {
		x := b.position(inB) * p.stretch
		if inA, across, ok := a.locate(p.x + p.scale*x); ok {
			columns = append(columns, column{inA, inB, x, across})
		}
	}
	var count int
	to.resize(len(b.shades))
	for row := 1; row < b.side-1; row++ {
		y := b.position(row) / p.stretch
		rowInA, down, ok := a.locate(p.y + p.scale*y)
		if !ok {
			continue
		}
		for _, at := range columns {
			shade, slopeX, slopeY := a.at(rowInA*a.side+at.inA, at.across, down)
			slopeX, slopeY = slopeX*float64(a.side), slopeY*float64(a.side)
			to.a[count], to.b[count] = shade, b.shades[row*b.side+at.inB]
			to.byScale[count], to.byX[count], to.byY[count] = slopeX*at.x+slopeY*y, slopeX, slopeY
			count++
		}
	}
	to.resize(count)
}

func (c *cells) resize(count int) {
	for _, values := range [...]*[]float64{&c.a, &c.b, &c.byScale, &c.byX, &c.byY} {
		*values = slices.Grow((*values)[:0], count)[:count]
	}
}

// align improves a placement by Gauss-Newton steps, fitting the change of tone along with it.
func (c *comparer) align(p placement) (placement, bool) {
	// Most candidates are other photos, and soon show that they explain too little of each other.
	for _, mostUnexplained := range [...]float64{0.6, 0.4, 0.3, 0.3} {
		c.overlay(p)
		w, unexplained, ok := c.fit.solve(c.cells.b, c.cells.a, 2, c.cells.byScale, c.cells.byX, c.cells.byY)
		// The shades have a mean of zero, so the curve's linear term is the typical gain.
		gain := w[1]
		if !ok || gain < 0.3 || unexplained > mostUnexplained {
			return p, false
		}
		p.scale, p.x, p.y = p.scale+w[3]/gain, p.x+w[4]/gain, p.y+w[5]/gain
	}
	return p, p.plausible()
}

// residuals fits the shades of b as a smooth curve of those of a, and measures what that leaves unexplained.
func (c *comparer) residuals(a, b []float64) difference {
	w, typical, ok := c.fit.solve(b, a, 3)
	if !ok {
		return unrelated
	}
	var greatest float64
	for i, shade := range a {
		greatest = max(greatest, math.Abs(b[i]-(w[0]+shade*(w[1]+shade*(w[2]+shade*w[3])))))
	}
	return difference{typical, greatest}
}
