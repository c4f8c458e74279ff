package trainer

import (
	"math"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// layoutWidth is the length of a box's layout features.
const layoutWidth = ranksWidth + placeWidth + contrastWidth + lineWidth + overlapWidth

// layoutFeatures says of each box in turn where it is, and how it compares with the others. Every feature is of about
// the size of 1, so that the network learns from all of them at the same speed.
func layoutFeatures(s *dataset.Sample) (features []float32) {
	ranks, contrasts := rankFeatures(s), contrastFeatures(s.Boxes)
	for i, box := range s.Boxes {
		features = append(features, ranks[i*ranksWidth:][:ranksWidth]...)
		features = append(features, placeFeatures(box)...)
		features = append(features, contrasts[i]...)
		features = append(features, lineFeatures(box, s.Boxes)...)
		features = append(features, overlapFeatures(i, s.Boxes)...)
	}
	return features
}

func across(b geom.Box) float64    { return (b.X1 + b.X2) / 2 }
func offCentre(b geom.Box) float64 { return math.Abs(across(b) - 0.5) }

// Sides are taken to be at least a hundredth of the photo's, which keeps their logarithms finite.
func logWidth(b geom.Box) float64  { return math.Log(max(b.Width(), 0.01)) }
func logHeight(b geom.Box) float64 { return math.Log(max(b.Height(), 0.01)) }
func logArea(b geom.Box) float64   { return logWidth(b) + logHeight(b) }
func logShape(b geom.Box) float64  { return logWidth(b) - logHeight(b) }

const placeWidth = spatialWidth + 7

// placeFeatures compares a box with that of a typical person, and with the photo's middle and edges. A wide box is
// often someone who sits or lies, and one at an edge someone who is cut off.
func placeFeatures(b geom.Box) []float32 {
	typical := geom.Box{X1: 0.35, Y1: 0.25, X2: 0.65, Y2: 0.8}
	features := spatialFeatures(b)
	for i, value := range spatialFeatures(typical) {
		features[i] = 4 * (features[i] - value)
	}
	touches := func(gap float64) float64 { return math.Exp(-max(gap, 0) / 0.03) }
	inMiddle := math.Exp(-math.Pow(offCentre(b)/0.12, 2))
	return append(features, floats(
		logShape(b)-logShape(typical), 6*offCentre(b)-1.3, inMiddle,
		touches(b.X1), touches(b.Y1), touches(1-b.X2), touches(1-b.Y2),
	)...)
}

// contrasts are the measures that captions compare people by, each with a difference that is plain to see.
var contrasts = [...]struct {
	measure func(geom.Box) float64
	plain   float64
}{
	{across, 0.2},
	{offCentre, 0.1},
	{func(b geom.Box) float64 { return b.Y1 }, 0.1},
	{func(b geom.Box) float64 { return b.Y2 }, 0.1},
	{func(b geom.Box) float64 { return b.Y1 + b.Y2 }, 0.2},
	{logWidth, 0.4},
	{logHeight, 0.4},
	{logArea, 0.7},
	{logShape, 0.4},
}

const contrastWidth = len(contrasts) + 2

// contrastFeatures says by how much each box differs from the mean of the boxes, and from the largest and the tallest.
// Ranks alone cannot tell a slight difference from a plain one.
func contrastFeatures(boxes []geom.Box) [][]float32 {
	measureAll := func(measure func(geom.Box) float64) (values []float64, mean float64) {
		for _, b := range boxes {
			values = append(values, measure(b))
			mean += measure(b) / float64(len(boxes))
		}
		return values, mean
	}
	rows := make([][]float32, len(boxes))
	for _, c := range contrasts {
		values, mean := measureAll(c.measure)
		for i, value := range values {
			rows[i] = append(rows[i], float32(math.Tanh((value-mean)/c.plain)))
		}
	}
	areas, _ := measureAll(logArea)
	heights, _ := measureAll(logHeight)
	largest, tallest := slices.Max(areas), slices.Max(heights)
	for i := range rows {
		rows[i] = append(rows[i], floats((areas[i]-largest)/2, heights[i]-tallest)...)
	}
	return rows
}

const lineWidth = 10

// lineFeatures places a box in the line of all the boxes from left to right, and gives the gaps to its neighbours.
func lineFeatures(b geom.Box, boxes []geom.Box) []float32 {
	const widestGap = 0.5
	left, right, leftGap, rightGap := 0.0, 0.0, widestGap, widestGap
	for _, other := range boxes {
		switch gap := across(other) - across(b); {
		case gap < 0:
			left, leftGap = left+1, min(leftGap, -gap)
		case gap > 0:
			right, rightGap = right+1, min(rightGap, gap)
		}
	}
	return floats(
		is(left == 2), is(left == 3), is(right == 2), is(right == 3),
		is(left > 0 && right > 0), 2*math.Abs(left-right)/max(left+right, 1)-1,
		4*leftGap-1, 4*rightGap-1, is(len(boxes) == 2), is(len(boxes) == 3),
	)
}

const overlapWidth = 4

// overlapFeatures says how far a box lies inside another, how far another lies inside it, and whether the feet and the
// heads of those that it overlaps are lower or higher than its own. That shows who is behind whom, or is carried.
func overlapFeatures(index int, boxes []geom.Box) []float32 {
	b := boxes[index]
	var inside, around, feet, heads float64
	for i, other := range boxes {
		shared := b.Overlap(other)
		if i == index || shared == 0 {
			continue
		}
		share := shared / b.Area()
		inside, around = max(inside, share), max(around, shared/other.Area())
		feet += share * math.Tanh((other.Y2-b.Y2)/0.05)
		heads += share * math.Tanh((other.Y1-b.Y1)/0.05)
	}
	clip := func(sum float64) float64 { return min(max(sum, -1), 1) }
	return floats(2*inside, 2*around, 2*clip(feet), 2*clip(heads))
}
