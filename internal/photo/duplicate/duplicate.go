// Package duplicate finds the copies of a photo, resized or recompressed, without comparing all pairs.
package duplicate

import (
	"math"

	"waldo/internal/photo"
)

const (
	side = 18
	// A copy's cells differ by little on the whole, and nowhere by much.
	typicalDifference  = 2.5
	greatestDifference = 14
	// The index is over the means of blocks of cells.
	blockRows, blockColumns = 2, 3
	blocks                  = blockRows * blockColumns
	blockDifference         = 2.0
)

// Sign reduces a photo to a small grey square, which survives resizing and recompression.
func Sign(m *photo.Image) ([]byte, error) {
	grey, err := m.Grey(m.Bounds(), side)
	signature := make([]byte, len(grey))
	for i, value := range grey {
		signature[i] = byte(value + 0.5)
	}
	return signature, err
}

// An Index holds the originals seen so far. The zero value is empty and ready.
type Index struct {
	cells map[[blocks]int8][]original
}

type original struct {
	id        int64
	signature []byte
	aspect    float64
}

// Original gives the id of an earlier photo that this one is a copy of. If there is none, it remembers this one and
// gives its own id.
func (x *Index) Original(id int64, signature []byte, width, height int) int64 {
	this := original{id, signature, float64(width) / float64(height)}
	means := blockMeans(signature)
	// A grid cell is twice the allowed difference wide, so a copy is in this cell or the nearer neighbour on each axis.
	var home [blocks]int8
	for corner := range 1 << blocks {
		var cell [blocks]int8
		for axis, mean := range means {
			position := mean / (2 * blockDifference)
			home[axis] = int8(position)
			cell[axis] = int8(math.Floor(position-0.5)) + int8(corner>>axis&1)
		}
		for _, earlier := range x.cells[cell] {
			if earlier.matches(this) {
				return earlier.id
			}
		}
	}
	if x.cells == nil {
		x.cells = map[[blocks]int8][]original{}
	}
	x.cells[home] = append(x.cells[home], this)
	return id
}

func blockMeans(signature []byte) (means [blocks]float64) {
	for i, value := range signature {
		means[i/side*blockRows/side*blockColumns+i%side*blockColumns/side] += float64(value) * blocks / (side * side)
	}
	return means
}

func (o original) matches(other original) bool {
	if math.Abs(o.aspect/other.aspect-1) > 0.03 {
		return false
	}
	squares := 0.0
	for i, value := range o.signature {
		difference := math.Abs(float64(value) - float64(other.signature[i]))
		if difference > greatestDifference {
			return false
		}
		squares += difference * difference
	}
	return squares <= typicalDifference*typicalDifference*side*side
}
