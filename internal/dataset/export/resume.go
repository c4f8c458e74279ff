package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"iter"
	"slices"
)

// IncompleteMark is a file that exists while an export is not whole. It also records how far the export has come.
const IncompleteMark = "INCOMPLETE"

// layout rises when the same version would be exported to other files, so that two layouts never mix in one place.
const layout = 2

type progress struct {
	Export string `json:"export"` // the identifier
	Parts  int    `json:"parts"`  // how many have been written
}

func (e Export) mark(ctx context.Context, done progress) error {
	return e.To.Save(ctx, IncompleteMark, asJSON(done))
}

// resume refuses a destination that holds anything but this export.
func (e Export) resume(ctx context.Context) (done progress, marked bool, err error) {
	identity, err := json.Marshal([]any{layout, e.Name, e.Format, e.Source.Manifest, e.URL, e.Creator})
	if err != nil {
		return done, false, err
	}
	own := progress{Export: fmt.Sprintf("%x", sha256.Sum256(identity))}
	occupied := fmt.Errorf("%s holds something other than this export, or an export from before the version "+
		"lost samples; choose an empty place, or delete what is there", e.To)

	mark, err := e.To.Get(ctx, IncompleteMark)
	if err == nil {
		err = json.Unmarshal(mark, &done)
		if err != nil || done.Export != own.Export {
			return done, true, occupied
		}
		return done, true, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return done, false, err
	}
	// Two files have the identifier, so that either can be put back.
	for _, path := range []string{croissantFile, datasheetFile} {
		content, err := e.To.Get(ctx, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return done, false, err
		}
		if bytes.Contains(content, []byte(own.Export)) {
			return own, false, nil
		}
	}
	for _, err := range e.To.Published(ctx) {
		if err != nil {
			return done, false, err
		}
		return done, false, occupied
	}
	return own, false, nil
}

// A pathSet holds hashes, since a large export has millions of files.
type pathSet struct {
	seed   maphash.Seed
	sorted []uint64
}

func newPathSet(paths iter.Seq2[string, error]) (pathSet, error) {
	set := pathSet{seed: maphash.MakeSeed()}
	for path, err := range paths {
		if err != nil {
			return set, err
		}
		set.sorted = append(set.sorted, maphash.String(set.seed, path))
	}
	slices.Sort(set.sorted)
	return set, nil
}

// has reports whether all the paths are in the set.
func (s pathSet) has(paths ...string) bool {
	for _, path := range paths {
		if _, found := slices.BinarySearch(s.sorted, maphash.String(s.seed, path)); !found {
			return false
		}
	}
	return true
}
