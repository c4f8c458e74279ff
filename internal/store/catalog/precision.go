package catalog

import "strings"

// A stored version may end with the precision that the worker's models computed in. Results that differ only in that
// can be compared and mixed, so a worker with another CPU finds nothing out of date.
const precisionMark = " precision="

// WithPrecision gives the version to store with a result.
func WithPrecision(version, precision string) string { return version + precisionMark + precision }

// WithoutPrecision gives the part of a stored version that says whether a result is up to date.
func WithoutPrecision(stored string) string {
	version, _, _ := strings.Cut(stored, precisionMark)
	return version
}

// withoutPrecision is that for a column.
func withoutPrecision(column string) string {
	return " split_part(" + column + ", '" + precisionMark + "', 1) "
}

// comparableFaces is the part of their version that embeddings must share to be compared.
var comparableFaces = withoutPrecision("face_version")
