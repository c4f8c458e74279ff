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

const (
	axisCount = 32
	// Whitening is partial: this share of the total variance is added to each axis's own.
	varianceFloor = 0.04
	cohortSize    = 32
	// An average of fewer faces could stand for one person, and is left out.
	smallestGroup = 12
)

func fitSpace(faces []geom.Embedding) (link.Space, error) {
	rows := mat.NewDense(len(faces), len(faces[0]), nil)
	for i, face := range faces {
		rows.SetRow(i, widen(face))
	}
	var components stat.PC
	if !components.PrincipalComponents(rows, nil) {
		return link.Space{}, errors.New("the faces have no principal components")
	}
	var directions mat.Dense
	components.VectorsTo(&directions)
	variances := components.VarsTo(nil)
	floor := varianceFloor * floats.Sum(variances)

	space := link.Space{Mean: narrow(mean(faces), 1)}
	for i, variance := range variances[:axisCount] {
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
