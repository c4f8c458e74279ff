// Package disk lets a local folder stand where a bucket can.
package disk

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// A Folder holds files by name.
type Folder string

// Save replaces a file whole, or not at all.
func (f Folder) Save(_ context.Context, name string, write func(io.Writer) error) error {
	return WriteFile(filepath.Join(string(f), name), write)
}

// Fetch gives the path of a file, or fs.ErrNotExist.
func (f Folder) Fetch(_ context.Context, name string) (string, error) {
	path := filepath.Join(string(f), name)
	_, err := os.Stat(path)
	return path, err
}

// Get reads a file.
func (f Folder) Get(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(f), name))
}

// Write replaces a file whole, or not at all.
func (f Folder) Write(_ context.Context, name string, content []byte) error {
	return WriteBytes(filepath.Join(string(f), name), content)
}
