package link

import (
	"math"

	"gonum.org/v1/gonum/blas/gonum"
)

var blas gonum.Implementation

func dot(a, b []float32) float64 { return float64(blas.Sdot(len(a), a, 1, b, 1)) }

func euclidean(a, b []float32) float64 {
	var squares float32
	for i := range a {
		squares += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(float64(squares))
}

// addScaled adds a multiple of a vector to sum.
func addScaled(sum []float32, factor float64, vector []float32) {
	blas.Saxpy(len(vector), float32(factor), vector, 1, sum, 1)
}

// unit scales a vector to length one, in place.
func unit(vector []float32) []float32 {
	length := float32(math.Sqrt(dot(vector, vector)) + 1e-12)
	for i := range vector {
		vector[i] /= length
	}
	return vector
}
