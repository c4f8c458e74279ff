// Package disk lets a local folder stand where a bucket can.
package disk

import (
	"context"
	"fmt"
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

// Stamp describes the files in a folder by their names, sizes and times.
func (f Folder) Stamp(_ context.Context, folder string) (string, error) {
	dir := filepath.Join(string(f), folder)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var stamp []byte
	for _, entry := range entries {
		// A link's own time says nothing of the file that it leads to.
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil {
			return "", err
		}
		stamp = fmt.Appendln(stamp, entry.Name(), info.Size(), info.ModTime().UnixNano())
	}
	return string(stamp), nil
}

// Write replaces a file whole, or not at all.
func (f Folder) Write(_ context.Context, name string, content []byte) error {
	return WriteBytes(filepath.Join(string(f), name), content)
}
