package duplicate

import (
	"cmp"
	"slices"
)

// mostCandidates bounds the close comparisons of one photo, however many others look like it.
const mostCandidates = 8

// A copy's hash differs from its original's in no more bits than this.
const greatestDistance = hashBits * 28 / 100

// A table finds photos by their hashes. The zero value is empty and ready.
type table struct {
	entries []*entry
	hashes  []hash
	aspects []float64
	// buckets lists, for each band, those of the first entries whose hashes have each value there.
	buckets          *[bands][1 << bandBits][]int32
	inBuckets, scans int
	// gathered is memory for a search.
	gathered []hash
}

// Filling the buckets takes about as long as reading the whole table this many times, so an update that makes fewer
// searches does without them.
const mostScans = 200

func (t *table) reserve(count int) {
	t.entries, t.hashes = slices.Grow(t.entries, count), slices.Grow(t.hashes, count)
	t.aspects = slices.Grow(t.aspects, count)
}

func (t *table) add(e *entry) {
	t.entries, t.hashes = append(t.entries, e), append(t.hashes, *e.sketch().hash())
	t.aspects = append(t.aspects, e.aspect())
}

func (t *table) fillBuckets() {
	if t.buckets == nil {
		t.buckets = new([bands][1 << bandBits][]int32)
	}
	for ; t.inBuckets < len(t.hashes); t.inBuckets++ {
		for band := range bands {
			bucket := &t.buckets[band][t.hashes[t.inBuckets].band(band)]
			*bucket = append(*bucket, int32(t.inBuckets))
		}
	}
}

// probes are the values of a band in which a photo's candidates are sought: its own, and its own with the weakest bit
// changed.
func (s *sketch) probes(band int) (own, changed int) {
	own = s.hash().band(band)
	return own, own ^ 1<<s.weakestBits()[band]
}

// nearest gives the entries whose hashes are nearest to a photo's among those of a similar shape that any
// of its probes finds.
func (t *table) nearest(e *entry) []*entry {
	found := shortlist{aspects: t.aspects, aspect: e.aspect(), limit: greatestDistance}
	own := e.sketch().hash()
	buckets, useful := t.probe(e.sketch(), make([][]int32, 0, 2*bands))
	if useful {
		for _, bucket := range buckets {
			hashes := t.gather(bucket)
			for i := range hashes {
				if distance := own.distance(&hashes[i]); distance <= found.limit {
					found.offer(neighbour{int(bucket[i]), distance})
				}
			}
		}
	} else {
		t.scans++
		for index := range t.hashes {
			other := &t.hashes[index]
			if distance := own.distance(other); distance <= found.limit && e.sketch().finds(other) {
				found.offer(neighbour{index, distance})
			}
		}
	}
	var entries []*entry
	for _, n := range found.neighbours {
		entries = append(entries, t.entries[n.index])
	}
	return entries
}

// gather copies a bucket's hashes. They lie all over memory, and a loop that does nothing else waits for many at once,
// which makes a search three times as fast.
func (t *table) gather(bucket []int32) []hash {
	t.gathered = slices.Grow(t.gathered[:0], len(bucket))
	all, gathered := t.hashes, t.gathered[:len(bucket)]
	for i, index := range bucket {
		gathered[i] = all[index]
	}
	return gathered
}

// probe appends the buckets of a sketch's probes. They are not useful if reading the whole table is less work, as it is
// when the table is small, or most of its photos look alike.
func (t *table) probe(s *sketch, buckets [][]int32) (_ [][]int32, useful bool) {
	work := 2 * bands
	if t.scans < mostScans || work >= len(t.entries) {
		return nil, false
	}
	t.fillBuckets()
	for band := 0; band < bands && work < len(t.entries); band++ {
		own, changed := s.probes(band)
		buckets = append(buckets, t.buckets[band][own], t.buckets[band][changed])
		work += len(t.buckets[band][own]) + len(t.buckets[band][changed])
	}
	return buckets, work < len(t.entries)
}

// finds reports whether any of a sketch's probes finds a hash.
func (s *sketch) finds(h *hash) bool {
	for band := range bands {
		if own, changed := s.probes(band); h.band(band) == own || h.band(band) == changed {
			return true
		}
	}
	return false
}

// A shortlist keeps the nearest of the neighbours that it is offered.
type shortlist struct {
	aspects    []float64 // the table's
	aspect     float64   // the photo's
	limit      int       // the greatest distance that is still worth offering
	neighbours []neighbour
}

func (s *shortlist) offer(n neighbour) {
	at, seen := slices.BinarySearchFunc(s.neighbours, n, neighbour.compare)
	if seen || at == mostCandidates || !similarShape(s.aspects[n.index], s.aspect) {
		return
	}
	s.neighbours = slices.Insert(s.neighbours, at, n)
	if len(s.neighbours) >= mostCandidates {
		s.neighbours = s.neighbours[:mostCandidates]
		s.limit = s.neighbours[mostCandidates-1].distance
	}
}

type neighbour struct{ index, distance int }

// compare prefers the later of two that are equally near. That puts an exact copy first, however many are as near.
func (n neighbour) compare(other neighbour) int {
	return cmp.Or(n.distance-other.distance, other.index-n.index)
}
