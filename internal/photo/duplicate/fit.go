package duplicate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
)

const mostTerms = 6

var ones = slices.Repeat([]float64{1}, SignatureSize)

// leastSquares is the memory of a linear fit.
type leastSquares struct {
	powers           [2][SignatureSize]float64
	products         [mostTerms * mostTerms]float64
	targets, weights [mostTerms]float64
}

// solve fits y as a polynomial in x, of the second or third degree, plus multiples of other terms. It gives the weights
// of x's powers from the constant up and then those of the others, and the root mean square of what they leave
// unexplained. Where the data cannot decide the weights, as in a blank photo, ok is false.
func (f *leastSquares) solve(
	y, x []float64, degree int, others ...[]float64,
) (weights [mostTerms]float64, unexplained float64, ok bool) {
	terms := append(make([][]float64, 0, mostTerms), ones[:len(x)], x)
	for i := range degree - 1 {
		terms = append(terms, floats.MulTo(f.powers[i][:len(x)], terms[i+1], x))
	}
	terms = append(terms, others...)
	n := len(terms)
	for i, term := range terms {
		f.targets[i] = floats.Dot(term, y)
		for j := i; j < n; j++ {
			f.products[i*n+j] = floats.Dot(term, terms[j])
		}
	}
	var solver lapack.Implementation
	factored := solver.Dpotf2(blas.Upper, n, f.products[:], n)
	if !factored {
		return weights, 0, false
	}
	f.weights = f.targets
	solver.Dpotrs(blas.Upper, n, 1, f.products[:], n, f.weights[:], 1)
	left := floats.Dot(y, y) - floats.Dot(f.weights[:n], f.targets[:n])
	return f.weights, math.Sqrt(max(left, 0) / float64(len(y))), true
}
