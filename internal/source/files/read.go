package files

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"waldo/internal/servers/heartbeat"
)

// Read lends a stamped file's content to use. Each request for it takes at least readAhead bytes.
//
// Parsers hide or reword a failed read, so Read returns that failure in place of whatever use made of it.
func (s System) Read(ctx context.Context, file File, readAhead int, use func(*io.SectionReader) error) error {
	fetch := func(into []byte, offset int64) error { return s.Buckets.ReadAt(ctx, file.Address, into, offset) }
	if !InBucket(file.Address) {
		opened, err := os.Open(file.Address)
		if err != nil {
			return err
		}
		defer opened.Close()
		fetch = func(into []byte, offset int64) error {
			_, err := opened.ReadAt(into, offset)
			return err
		}
	}
	r := &reader{size: file.Size, readAhead: readAhead, fetch: func(into []byte, offset int64) error {
		heartbeat.Progress(ctx)
		return errors.Join(fetch(into, offset), ctx.Err())
	}}
	err := use(io.NewSectionReader(r, 0, file.Size))
	if r.failure != nil {
		return r.failure
	}
	return err
}

// ReadRange gives part of a stamped file.
func (s System) ReadRange(ctx context.Context, file File, offset, size int64) ([]byte, error) {
	content := make([]byte, size)
	err := s.Read(ctx, file, 0, func(r *io.SectionReader) error {
		_, err := io.ReadFull(io.NewSectionReader(r, offset, size), content)
		return err
	})
	return content, err
}

// A reader keeps the last block that it fetched. It is only asked for bytes within the file.
type reader struct {
	fetch     func(into []byte, offset int64) error
	size      int64
	readAhead int

	mutex   sync.Mutex
	block   []byte
	start   int64
	failure error
}

func (r *reader) ReadAt(into []byte, offset int64) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.failure != nil {
		return 0, r.failure
	}
	done := 0
	if offset >= r.start && offset < r.start+int64(len(r.block)) {
		done = copy(into, r.block[offset-r.start:])
	}
	rest, offset := into[done:], offset+int64(done)
	switch {
	case len(rest) == 0:
	case len(rest) >= r.readAhead:
		r.failure = r.fetch(rest, offset)
	default:
		if r.block == nil {
			r.block = make([]byte, min(int64(r.readAhead), r.size))
		}
		r.block, r.start = r.block[:min(int64(r.readAhead), r.size-offset)], offset
		r.failure = r.fetch(r.block, offset)
		copy(rest, r.block)
	}
	if r.failure != nil {
		return done, r.failure
	}
	return len(into), nil
}
