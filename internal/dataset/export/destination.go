package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
)

// ErrBusy marks a destination that is locked.
var ErrBusy = errors.New("another export is writing to it; wait for that one, or choose another place")

// A Destination is where an export goes. Paths are slash-separated.
type Destination interface {
	fmt.Stringer
	// Lock keeps other exports out, or gives [ErrBusy]. It comes before any other call.
	Lock(ctx context.Context) (unlock func(), err error)
	// Published lists the files that a reader finds there. Each is whole.
	Published(ctx context.Context) iter.Seq2[string, error]
	// Get reads a published file, or gives fs.ErrNotExist.
	Get(ctx context.Context, path string) ([]byte, error)
	// Put writes a small file, which need not be durable until the mark is next saved.
	// It is safe for concurrent use.
	Put(ctx context.Context, path string, content []byte) error
	// Save streams a file, whole or not at all.
	Save(ctx context.Context, path string, write func(io.Writer) error) error
	// Finish publishes whatever has not been yet, and then removes the [IncompleteMark].
	Finish(ctx context.Context) error
}
