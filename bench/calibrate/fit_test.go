package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/link"
)

func TestTheFitFindsTheOddsThatMadeTheData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	truth := link.Evidence{link.Constant: -5, link.Similarity: 12}
	const hidden = 0.2
	var examples []example
	for range 20_000 {
		evidence := link.Evidence{link.Constant: 1}
		for j := link.Similarity; j < len(evidence); j++ {
			evidence[j] = random.Float64()
		}
		e := example{role: decoy, pair: &link.Pair{Evidence: evidence}}
		if odds := math.Exp(truth.LogOdds(evidence))*(1+hidden) + hidden; random.Float64() < odds/(1+odds) {
			e.role = pictured
		}
		examples = append(examples, e)
	}
	weights, err := fitWeights(examples)
	require.NoError(t, err)
	assert.InDeltaSlice(t, truth[:], weights[:], 0.8)
}

func TestACutCountsTheDecoysThatHaveNoFace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	examples := []example{{role: pictured, pair: &link.Pair{Link: link.Link{Distance: 1e6, Margin: 1}}}}
	for range 20_000 {
		faced := &link.Pair{Link: link.Link{Distance: random.ExpFloat64(), Margin: 1}}
		examples = append(examples, example{decoy, faced}, example{role: decoy})
	}
	cut := decoyQuantile(examples, 0.005, func(p link.Pair) float64 { return p.Distance })
	assert.InDelta(t, -math.Log(0.01), cut, 0.15, "one in a hundred of those with a face")
}
