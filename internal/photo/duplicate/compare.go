package duplicate

import (
	"math"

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

func similarShape(a, b original) bool { return min(a.aspect/b.aspect, b.aspect/a.aspect) >= leastKept }

// A comparer keeps its cells from one comparison to the next, which spares most of the garbage.
type comparer struct{ cells []cell }

// samePhoto lays one photo over the other, roughly and then exactly, and judges the difference that is left.
func (c *comparer) samePhoto(a, b original) bool {
	coarseA, coarseB := newGrid(a.signature, side/2), newGrid(b.signature, side/2)
	place, ok := c.align(coarseA, coarseB, placement{scale: 1, stretch: math.Sqrt(b.aspect / a.aspect)})
	if !ok || !residuals(c.overlay(coarseA, coarseB, place)).within(coarseLimit) {
		return false
	}
	fineA, fineB := newGrid(a.signature, side), newGrid(b.signature, side)
	place, ok = c.align(fineA, fineB, place)
	if !ok {
		return false
	}
	cells, limit := c.overlay(fineA, fineB, place), copyLimit
	if retoned(cells, fineA, fineB) {
		limit = retonedLimit
	} else if place.crops() {
		limit = croppedLimit
	}
	if residuals(cells).within(limit) {
		return true
	}
	// Shades that one photo has clipped to white or black can be told only from the other.
	for i := range cells {
		cells[i].a, cells[i].b = cells[i].b, cells[i].a
	}
	return residuals(cells).within(limit)
}

// retoned reports whether the same cells are brighter or have more contrast in one photo, by more than a camera's
// exposure drifts between frames.
func retoned(cells []cell, a, b grid) bool {
	shadesA, shadesB := make([]float64, len(cells)), make([]float64, len(cells))
	for i, c := range cells {
		shadesA[i], shadesB[i] = a.mean+a.deviation*c.a, b.mean+b.deviation*c.b
	}
	meanA, deviationA := stat.MeanStdDev(shadesA, nil)
	meanB, deviationB := stat.MeanStdDev(shadesB, nil)
	return math.Abs(meanA-meanB) > 6 || math.Abs(math.Log(deviationA/deviationB)) > 0.05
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

// A cell is a point that both photos show: its shade in each, and how its shade in a changes with the placement.
type cell struct {
	a, b              float64
	byScale, byX, byY float64
}

// overlay gives cells that hold until its next call.
func (c *comparer) overlay(a, b grid, p placement) []cell {
	cells := c.cells[:0]
	// Blurring is one-sided along an edge, which a crop moves.
	for row := 1; row < b.side-1; row++ {
		for column := 1; column < b.side-1; column++ {
			x, y := b.position(column)*p.stretch, b.position(row)/p.stretch
			if shade, slopeX, slopeY, ok := a.at(p.x+p.scale*x, p.y+p.scale*y); ok {
				cells = append(cells, cell{shade, b.shades[row*b.side+column], slopeX*x + slopeY*y, slopeX, slopeY})
			}
		}
	}
	c.cells = cells
	return cells
}

// align improves a placement by Gauss-Newton steps, fitting the change of tone along with it.
func (c *comparer) align(a, b grid, p placement) (placement, bool) {
	// Most candidates are other photos, and soon show that they explain too little of each other.
	for _, mostUnexplained := range [...]float64{0.6, 0.4, 0.3, 0.3} {
		var fit leastSquares
		for _, at := range c.overlay(a, b, p) {
			fit.add(at.b, at.byScale, at.byX, at.byY, 1, at.a, at.a*at.a)
		}
		w, ok := fit.solve()
		// The shades have a mean of zero, so this is the typical gain.
		gain := w[4]
		if !ok || gain < 0.3 || fit.unexplained(w) > mostUnexplained {
			return p, false
		}
		p.scale, p.x, p.y = p.scale+w[0]/gain, p.x+w[1]/gain, p.y+w[2]/gain
	}
	return p, p.plausible()
}

// residuals fits the shades of b as a smooth curve of those of a, and measures what that leaves unexplained.
func residuals(cells []cell) difference {
	var fit leastSquares
	for _, c := range cells {
		fit.add(c.b, 1, c.a, c.a*c.a, c.a*c.a*c.a)
	}
	w, ok := fit.solve()
	if !ok {
		return unrelated
	}
	var squares, greatest float64
	for _, c := range cells {
		left := c.b - (w[0] + c.a*(w[1]+c.a*(w[2]+c.a*w[3])))
		squares, greatest = squares+left*left, max(greatest, math.Abs(left))
	}
	return difference{math.Sqrt(squares / float64(len(cells))), greatest}
}
