// Package duplicate finds the copies of a photo, resized, recompressed, re-toned or slightly cropped, without
// comparing all pairs. A sketch of each photo's broad shapes finds a few candidates, and each of those is laid over it
// and compared closely.
package duplicate

import (
	"bytes"
	"cmp"
	"slices"

	"waldo/internal/photo"
)

const side = 32

// SignatureSize is the length of a signature. One of any other length is from an earlier release, and of no use.
const SignatureSize = side * side

// Sign reduces a photo to a small grey square.
func Sign(m *photo.Image) ([]byte, error) {
	grey, err := m.Grey(m.Bounds(), side)
	signature := make([]byte, len(grey))
	for i, value := range grey {
		signature[i] = byte(value + 0.5)
	}
	return signature, err
}

// These bound the work for one photo, however many others look like it.
const (
	mostPerBucket  = 1000
	mostCandidates = 8
)

// A copy's sketch differs from its original's in no more bits than this.
const greatestDistance = sketchBits * 28 / 100

// An Index holds the originals seen so far. The zero value is empty and ready.
type Index struct {
	originals []original
	sketches  []sketch
	// buckets lists, for each band, the originals whose sketches have each value there.
	buckets  [bands][][]int32
	comparer comparer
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
	s, weakest := newSketch(signature)
	for _, earlier := range x.candidates(this, &s, weakest) {
		if bytes.Equal(earlier.signature, signature) || x.comparer.samePhoto(earlier, this) {
			return earlier.id
		}
	}
	for band := range bands {
		if x.buckets[band] == nil {
			x.buckets[band] = make([][]int32, 1<<bandBits)
		}
		bucket := &x.buckets[band][s.band(band)]
		*bucket = append(*bucket, int32(len(x.originals)))
	}
	x.originals, x.sketches = append(x.originals, this), append(x.sketches, s)
	return id
}

// candidates gives the originals whose sketches are nearest, among those that agree with it in a whole band, or
// in all of one but its weakest bit.
func (x *Index) candidates(this original, s *sketch, weakest [bands]uint64) []original {
	if len(x.originals) == 0 {
		return nil
	}
	var nearest []neighbour
	limit := greatestDistance
	var buckets [][]int32
	for band := range bands {
		buckets = append(buckets, x.buckets[band][s.band(band)], x.buckets[band][s.band(band)^weakest[band]])
	}
	for _, bucket := range buckets {
		for _, index := range bucket[max(len(bucket)-mostPerBucket, 0):] {
			n := neighbour{int(index), s.distance(&x.sketches[index])}
			if n.distance > limit || !similarShape(x.originals[index], this) {
				continue
			}
			at, seen := slices.BinarySearchFunc(nearest, n, neighbour.compare)
			if !seen {
				nearest = slices.Insert(nearest, at, n)
			}
			if len(nearest) > mostCandidates {
				nearest = nearest[:mostCandidates]
				limit = nearest[mostCandidates-1].distance
			}
		}
	}
	candidates := make([]original, len(nearest))
	for i, n := range nearest {
		candidates[i] = x.originals[n.index]
	}
	return candidates
}

type neighbour struct{ index, distance int }

func (n neighbour) compare(other neighbour) int {
	return cmp.Or(n.distance-other.distance, n.index-other.index)
}
