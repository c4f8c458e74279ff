// Package native locates the programs and data files that set-up installed beside the native libraries.
package native

import (
	"os"
	"path/filepath"
	"sync"
)

// prefix is the conda environment that the binary was linked against; the Makefile sets it. A package leaves it empty,
// and is installed in its environment's own bin.
var prefix string

var root = sync.OnceValue(func() string {
	if prefix != "" {
		return prefix
	}
	program, _ := os.Executable()
	return filepath.Dir(filepath.Dir(program))
})

// Program is the path of an installed program, such as "postgres".
func Program(name string) string { return filepath.Join(root(), "bin", name) }

// DataDir holds the face models and the photos of the built-in sample.
func DataDir() string { return filepath.Join(root(), "share", "waldo") }
