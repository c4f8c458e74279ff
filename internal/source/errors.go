package source

import (
	"fmt"

	"waldo/internal/dataset/drop"
)

// A PermanentError ends a mine, since trying again would not help. It goes into a workflow's history, so it must name
// nobody.
type PermanentError struct{ Err error }

func (e PermanentError) Error() string { return e.Err.Error() }
func (e PermanentError) Unwrap() error { return e.Err }

// Unreadable makes a [PermanentError] from its cause.
func Unreadable(format string, arguments ...any) error {
	return PermanentError{fmt.Errorf("the source cannot be read: "+format, arguments...)}
}

// An ImageError concerns one image, and the mine goes on without it.
type ImageError struct {
	Err error
	// Dropped is the permanent verdict. It is empty for trouble that could pass, which the next mine tries again.
	Dropped drop.Reason
}

func (e ImageError) Error() string { return e.Err.Error() }
func (e ImageError) Unwrap() error { return e.Err }
