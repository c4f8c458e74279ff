// Package geom has the boxes that every stage shares.
package geom

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
)

// A Box is a rectangle in 0..1 of the upright photo, with a detector's confidence.
// In JSON it is [x1, y1, x2, y2, score].
type Box struct{ X1, Y1, X2, Y2, Score float64 }

// Width is the horizontal extent.
func (b Box) Width() float64 { return max(b.X2-b.X1, 0) }

// Height is the vertical extent.
func (b Box) Height() float64 { return max(b.Y2-b.Y1, 0) }

// Area is the share of the photo that the box covers.
func (b Box) Area() float64 { return b.Width() * b.Height() }

// Center is the middle of the box.
func (b Box) Center() (x, y float64) { return (b.X1 + b.X2) / 2, (b.Y1 + b.Y2) / 2 }

// Contains reports whether a point is inside the box.
func (b Box) Contains(x, y float64) bool { return b.X1 <= x && x <= b.X2 && b.Y1 <= y && y <= b.Y2 }

// Overlap is the area that two boxes share.
func (b Box) Overlap(other Box) float64 {
	return Box{max(b.X1, other.X1), max(b.Y1, other.Y1), min(b.X2, other.X2), min(b.Y2, other.Y2), 0}.Area()
}

// IoU is the shared area over the joint area.
func (b Box) IoU(other Box) float64 {
	shared := b.Overlap(other)
	if shared == 0 {
		return 0
	}
	return shared / (b.Area() + other.Area() - shared)
}

// Clipped is the part of the box inside the photo, to four decimals.
func (b Box) Clipped() Box {
	clip := func(v float64) float64 { return math.Round(min(max(v, 0), 1)*1e4) / 1e4 }
	return Box{clip(b.X1), clip(b.Y1), clip(b.X2), clip(b.Y2), clip(b.Score)}
}

// Turned is the box after the photo has been given clockwise quarter turns.
func (b Box) Turned(quarters int) Box {
	for range quarters % 4 {
		b = Box{1 - b.Y2, b.X1, 1 - b.Y1, b.X2, b.Score}
	}
	return b
}

// Pixels is the smallest rectangle of a width × height photo that covers the box.
func (b Box) Pixels(width, height int) image.Rectangle {
	w, h := float64(width), float64(height)
	covering := image.Rect(int(b.X1*w), int(b.Y1*h), int(math.Ceil(b.X2*w)), int(math.Ceil(b.Y2*h)))
	return covering.Intersect(image.Rect(0, 0, width, height))
}

// MarshalJSON writes the five numbers as an array.
func (b Box) MarshalJSON() ([]byte, error) {
	return json.Marshal([]float64{b.X1, b.Y1, b.X2, b.Y2, b.Score})
}

// UnmarshalJSON reads the five numbers.
func (b *Box) UnmarshalJSON(data []byte) error {
	var v []float64
	if err := json.Unmarshal(data, &v); err != nil {
		return err
	}
	if len(v) != 5 {
		return fmt.Errorf("a box is [x1, y1, x2, y2, score], but this one has %d numbers", len(v))
	}
	*b = Box{v[0], v[1], v[2], v[3], v[4]}
	return nil
}
