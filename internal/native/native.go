// Package native locates the programs and data files that set-up installed beside the native libraries.
package native

import "path/filepath"

// prefix is the conda environment that the binary was linked against; the Makefile sets it.
var prefix string

// Program is the path of an installed program, such as "postgres".
func Program(name string) string { return filepath.Join(prefix, "bin", name) }

// DataDir holds the face models and the photos of the built-in sample.
func DataDir() string { return filepath.Join(prefix, "share", "waldo") }
