package main

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo/geom"
)

func TestTheSpaceShrinksWhatDiffersBetweenPhotosOfOnePerson(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() float32 { return float32(0.1 * random.NormFloat64()) }
	// The two numbers vary equally among all faces, but only the first says who is shown.
	var strangers []stranger
	for person := range 500 {
		who := draw()
		for range 2 {
			sharp, blurred := geom.Embedding{who, draw()}, geom.Embedding{who, draw()}
			strangers = append(strangers, stranger{fmt.Sprint(person), sharp, blurred})
		}
	}
	space, err := fitSpace(strangers)
	require.NoError(t, err)
	normalised := space.Normalise([]float32{1, 1})
	assert.InDelta(t, 1.7, normalised[0]/normalised[1], 0.15)
}
