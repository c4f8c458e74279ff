package disk

import (
	"errors"
	"fmt"
	"os"
)

// Unnamed makes a temporary file that has no name, so that it goes when it is closed or its process dies.
func Unnamed() (*os.File, error) {
	file, err := os.CreateTemp("", "waldo-")
	if err != nil {
		// The cause is not wrapped: a missing temporary folder must not pass for a missing input.
		return nil, fmt.Errorf("make a temporary file; TMPDIR says where: %s", err.Error())
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
