package duplicate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const mostTerms = 6

// leastSquares gathers the normal equations of a linear fit.
type leastSquares struct {
	terms, rows int
	squares     float64 // of the targets
	products    [mostTerms * mostTerms]float64
	targets     [mostTerms]float64
}

func (f *leastSquares) add(target float64, terms ...float64) {
	f.terms, f.rows, f.squares = len(terms), f.rows+1, f.squares+target*target
	for i, term := range terms {
		f.targets[i] += term * target
		row := f.products[i*len(terms)+i:][:len(terms)-i]
		for j, other := range terms[i:] {
			row[j] += term * other
		}
	}
}

// unexplained is the root mean square of what the best weights leave of the targets.
func (f *leastSquares) unexplained(best [mostTerms]float64) float64 {
	return math.Sqrt(max(f.squares-floats.Dot(best[:], f.targets[:]), 0) / float64(f.rows))
}

// solve gives each term's weight; ok is false where the data cannot decide them, as in a blank photo.
func (f *leastSquares) solve() (weights [mostTerms]float64, ok bool) {
	var factors mat.Cholesky
	if f.terms == 0 || !factors.Factorize(mat.NewSymDense(f.terms, f.products[:f.terms*f.terms])) {
		return weights, false
	}
	err := factors.SolveVecTo(
		mat.NewVecDense(f.terms, weights[:f.terms]),
		mat.NewVecDense(f.terms, f.targets[:f.terms]),
	)
	return weights, err == nil
}
