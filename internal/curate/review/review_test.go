package review

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/photo/geom"
)

func TestVerdictsFollowTheBoxNotItsExactEdges(t *testing.T) {
	at := func(identity string, left float64) Claim {
		return Claim{"image", identity, geom.Box{X1: left, X2: left + 0.3, Y2: 1}}
	}
	reviews := Reviews{
		"image": {
			{1, at("a", 0), Verdicts{"first": true, "second": true}},
			{2, at("a", 0.6), Verdicts{"first": false}},
		},
	}
	assert.True(t, reviews.Of(at("a", 0.05)).Confirmed())
	assert.True(t, reviews.Of(at("a", 0.55)).Rejected())
	assert.Empty(t, reviews.Of(at("a", 0.3)))
	assert.Empty(t, reviews.Of(at("b", 0)))
	once := reviews.Of(at("a", 0.6))
	assert.True(t, once.Awaits("second") && !once.Awaits("first") && !reviews.Of(at("a", 0)).Awaits("third"))
}
