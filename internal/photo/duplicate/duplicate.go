// Package duplicate finds the copies of a photo, resized, recompressed, re-toned or slightly cropped, without
// comparing all pairs. A sketch of each photo's broad shapes finds a few candidates, and each of those is laid over it
// and compared closely.
//
// Photos are taken from the largest to the smallest. Each is a copy of the first of its candidates that matches it, or
// else an original, and only originals become candidates for later photos. A photo's result therefore depends on its
// candidates alone, and can be kept for as long as they stay the same.
package duplicate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"waldo/internal/servers/heartbeat"
)

// A Photo is one of a collection, with the result of its last comparison.
type Photo struct {
	// ID is above zero. A photo whose signature or size changes must get an id that has never been used.
	ID            int64
	Width, Height int
	// Sketch is nil for a photo that has not been compared yet.
	Sketch []byte
	// Compared are the candidates that it was compared with, nearest first.
	Compared []int64
	// Original is the last of those if the photo is a copy of it, and otherwise zero.
	Original int64
}

// A Reader gives the signatures of some photos, in the order of their ids.
type Reader func(ids []int64) ([][]byte, error)

// An Index holds the originals of a collection.
type Index struct {
	read      Reader
	originals table
	byID      map[int64]*entry // the originals
	// added are the originals that were not originals before this update. Earlier results are checked against them.
	added    table
	comparer comparer
}

// An entry is a photo with what has been computed or read of it.
type entry struct {
	*Photo
	isNew     bool
	thumbnail []byte // nil until it is needed
	signature []byte // only for a photo that the reader does not have
}

func (e *entry) sketch() *sketch { return (*sketch)(e.Sketch) }

func (e *entry) aspect() float64 { return float64(e.Width) / float64(e.Height) }

// sortEntries puts the largest first, in an order that does not depend on when they arrived. Photos with equal
// signatures and sizes are neighbours in it.
func sortEntries(entries []*entry) {
	// Sorting copies of the keys spares following two pointers for each comparison.
	type key struct {
		pixels int
		digest uint64
		*entry
	}
	keys := make([]key, len(entries))
	for i, e := range entries {
		keys[i] = key{e.Width * e.Height, binary.BigEndian.Uint64(e.sketch().digest()), e}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if order := cmp.Or(b.pixels-a.pixels, cmp.Compare(a.digest, b.digest)); order != 0 {
			return order
		}
		return cmp.Or(a.Width-b.Width, cmp.Compare(a.ID, b.ID))
	})
	for i, key := range keys {
		entries[i] = key.entry
	}
}

// Update brings the results of all of a collection's photos up to date, and gives the photos that it has changed. The
// results are those that comparing every photo afresh would give, but it reads and compares only the new photos, and
// those whose candidates have changed.
func Update(ctx context.Context, photos []*Photo, read Reader) (x *Index, changed []*Photo, err error) {
	x = &Index{read: read, byID: make(map[int64]*entry, len(photos))}
	x.originals.reserve(len(photos))
	entries := make([]*entry, len(photos))
	for i, p := range photos {
		entries[i] = &entry{Photo: p, isNew: p.Sketch == nil}
	}
	if err := x.load(entries, func(e *entry) bool { return e.isNew }); err != nil {
		return nil, nil, err
	}
	sortEntries(entries)
	hasResults := slices.ContainsFunc(entries, func(e *entry) bool { return !e.isNew })
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		heartbeat.Progress(ctx)
		wasOriginal := !e.isNew && e.Original == 0
		if e.isNew || x.candidatesChanged(e) {
			if err := x.compare(e); err != nil {
				return nil, nil, err
			}
			changed = append(changed, e.Photo)
		}
		if e.Original != 0 {
			continue
		}
		x.originals.add(e)
		x.byID[e.ID] = e
		if !wasOriginal && hasResults {
			x.added.add(e)
		}
	}
	return x, changed, nil
}

// Find gives the id of the original that another photo is a copy of, or zero if there is none.
func (x *Index) Find(signature []byte, width, height int) (int64, error) {
	e := &entry{
		Photo:     &Photo{Width: width, Height: height, Sketch: newSketch(signature)},
		thumbnail: newThumbnail(signature), signature: signature,
	}
	err := x.compare(e)
	return e.Original, err
}

// candidatesChanged reports whether one of a photo's candidates is no longer an original, or a new original would have
// been compared with it.
func (x *Index) candidatesChanged(e *entry) bool {
	if slices.ContainsFunc(e.Compared, func(id int64) bool { return x.byID[id] == nil }) {
		return true
	}
	near := x.added.nearest(e)
	if len(near) == 0 {
		return false
	}
	if e.Original == 0 && len(e.Compared) < mostCandidates {
		return true
	}
	own, last := e.sketch().hash(), x.byID[e.Compared[len(e.Compared)-1]]
	return own.distance(near[0].sketch().hash()) <= own.distance(last.sketch().hash())
}

// compare gives a photo its result, from the originals so far.
func (x *Index) compare(e *entry) error {
	candidates := x.originals.nearest(e)
	// A candidate that did not match before will not match now.
	earlier, earlierOriginal := e.Compared, e.Original
	isUnknown := func(other *entry) bool { return !slices.Contains(earlier, other.ID) }
	needsThumbnail := func(other *entry) bool { return other.thumbnail == nil && isUnknown(other) }
	if slices.ContainsFunc(candidates, isUnknown) {
		if err := x.load(append(candidates, e), needsThumbnail); err != nil {
			return err
		}
	}
	e.Compared, e.Original = make([]int64, 0, len(candidates)), 0
	for _, candidate := range candidates {
		e.Compared = append(e.Compared, candidate.ID)
		same := candidate.ID == earlierOriginal
		if isUnknown(candidate) {
			var err error
			same, err = x.samePhoto(candidate, e)
			if err != nil {
				return err
			}
		}
		if same {
			e.Original = candidate.ID
			break
		}
	}
	return nil
}

// samePhoto reads the whole signatures only if the thumbnails match, which for different photos they seldom do.
func (x *Index) samePhoto(a, b *entry) (bool, error) {
	if bytes.Equal(a.sketch().digest(), b.sketch().digest()) {
		return true, nil
	}
	place, ok := x.comparer.matchRoughly(a.thumbnail, b.thumbnail, b.aspect()/a.aspect())
	if !ok {
		return false, nil
	}
	ids := []int64{a.ID}
	if b.signature == nil {
		ids = append(ids, b.ID)
	}
	signatures, err := x.read(ids)
	if err != nil {
		return false, err
	}
	signatures = append(signatures, b.signature)
	return x.comparer.matchClosely(signatures[0], signatures[1], place), nil
}

// load gives the chosen entries their thumbnails, and their sketches if they have none.
func (x *Index) load(entries []*entry, chosen func(*entry) bool) error {
	const readAtOnce = 2000
	var wanted []*entry
	for _, e := range entries {
		if chosen(e) {
			wanted = append(wanted, e)
		}
	}
	for some := range slices.Chunk(wanted, readAtOnce) {
		ids := make([]int64, len(some))
		for i, e := range some {
			ids[i] = e.ID
		}
		signatures, err := x.read(ids)
		if err != nil {
			return err
		}
		for i, e := range some {
			e.thumbnail = newThumbnail(signatures[i])
			if e.Sketch == nil {
				e.Sketch = newSketch(signatures[i])
			}
		}
	}
	return nil
}
