package main

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// The first three were chosen on Labeled Faces in the Wild alone, by how well people who were left out of the fit
// were told apart.
const (
	axisCount = 96
	// How much the spread among all faces counts, beside the spread among one person's.
	generalWeight = 0.5
	// Whitening is partial: this share of the total variance is added to each axis's own.
	varianceFloor = 0.01

	cohortSize = 32
	// An average of fewer faces could stand for one person, and is left out. Each person gives two faces.
	smallestGroup = 24
)

// fitSpace whitens embeddings. It shrinks the directions in which photos of one person differ, which say little about
// who is shown, and those in which all faces differ most, which would otherwise drown the rest.
func fitSpace(strangers []stranger) (link.Space, error) {
	people := byPerson(strangers)
	var faces []geom.Embedding
	var rows []float64
	for _, photos := range people {
		faces = append(faces, photos[0].Clear, photos[0].Degraded)
		rows = append(rows, widen(photos[0].Clear)...)
		rows = append(rows, widen(photos[0].Degraded)...)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, mat.NewDense(len(faces), len(faces[0]), rows), nil)
	covariance.ScaleSym(generalWeight, &covariance)
	covariance.AddSym(&covariance, withinPerson(people))

	// The singular values of a covariance are its variances, the greatest first.
	var decomposition mat.SVD
	if !decomposition.Factorize(&covariance, mat.SVDThinV) {
		return link.Space{}, errors.New("the faces have no principal components")
	}
	var directions mat.Dense
	decomposition.VTo(&directions)
	variances := decomposition.Values(nil)
	floor := varianceFloor * floats.Sum(variances)

	space := link.Space{Mean: narrow(mean(faces), 1)}
	for i, variance := range variances[:min(axisCount, len(variances))] {
		takenOut := 1 - math.Sqrt(floor/(floor+variance))
		space.Axes = append(space.Axes, narrow(mat.Col(nil, i, &directions), math.Sqrt(takenOut)))
	}
	normalised := make([]geom.Embedding, len(faces))
	for i, face := range faces {
		normalised[i] = space.Normalise(face)
	}
	space.Cohort = averages(normalised)
	return space, nil
}

// byPerson groups photos, in which each person's are adjacent.
func byPerson(strangers []stranger) (people [][]stranger) {
	for i, s := range strangers {
		if i == 0 || s.Person != strangers[i-1].Person {
			people = append(people, nil)
		}
		people[len(people)-1] = append(people[len(people)-1], s)
	}
	return people
}

// withinPerson is the covariance of one person's faces. It compares each clear photo with the degraded copies of the
// person's other photos, and weighs a person by their photos, not by their pairs.
func withinPerson(people [][]stranger) *mat.SymDense {
	width := len(people[0][0].Clear)
	sum, total := mat.NewSymDense(width, nil), 0.0
	for _, photos := range people {
		weight := 1 / float64(len(photos))
		for i, first := range photos {
			for _, second := range slices.Concat(photos[:i], photos[i+1:]) {
				difference := widen(first.Clear)
				floats.Sub(difference, widen(second.Degraded))
				sum.SymRankOne(sum, weight, mat.NewVecDense(width, difference))
				total += weight
			}
		}
	}
	// A difference of two faces varies twice as much as one face does.
	sum.ScaleSym(1/(2*total), sum)
	return sum
}

// averages groups faces by spherical k-means, and gives the directions of the groups' means.
func averages(faces []geom.Embedding) []geom.Embedding {
	const iterations = 20
	var centres []geom.Embedding
	for i := range cohortSize {
		centres = append(centres, faces[i*len(faces)/cohortSize])
	}
	for range iterations {
		groups := make([][]geom.Embedding, len(centres))
		for _, face := range faces {
			similarities := make([]float64, len(centres))
			for i, centre := range centres {
				similarities[i] = floats.Dot(widen(face), widen(centre))
			}
			nearest := floats.MaxIdx(similarities)
			groups[nearest] = append(groups[nearest], face)
		}
		centres = nil
		groups = slices.DeleteFunc(groups, func(g []geom.Embedding) bool { return len(g) < smallestGroup })
		for _, group := range groups {
			average := mean(group)
			centres = append(centres, narrow(average, 1/floats.Norm(average, 2)))
		}
	}
	return centres
}

func mean(faces []geom.Embedding) []float64 {
	sum := make([]float64, len(faces[0]))
	for _, face := range faces {
		floats.AddScaled(sum, 1/float64(len(faces)), widen(face))
	}
	return sum
}

func widen(values geom.Embedding) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// narrow scales values, and rounds them as the calibration's file will.
func narrow(values []float64, factor float64) geom.Embedding {
	result := make(geom.Embedding, len(values))
	for i, value := range values {
		result[i] = float32(factor * value)
	}
	result.Round()
	return result
}
