package trainer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

func TestLayoutFeaturesAreModestWhateverTheBoxes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	// Few values make boxes that are equal, empty or inside out.
	edge := func() float64 { return float64(random.IntN(5)) / 4 }
	for range 300 {
		boxes := make([]geom.Box, 1+random.IntN(6))
		for i := range boxes {
			boxes[i] = geom.Box{X1: edge(), Y1: edge(), X2: edge(), Y2: edge()}
		}
		features := layoutFeatures(&dataset.Sample{Boxes: boxes})
		require.Len(t, features, len(boxes)*layoutWidth)
		extreme := slices.IndexFunc(features, func(f float32) bool { return !(math.Abs(float64(f)) < 6) })
		require.Equal(t, -1, extreme, boxes)
	}
}

func TestOverlapShowsWhoIsCarried(t *testing.T) {
	adult, child := geom.Box{X1: 0.2, Y1: 0.1, X2: 0.6, Y2: 1}, geom.Box{X1: 0.3, Y1: 0.3, X2: 0.5, Y2: 0.6}
	apart := geom.Box{X1: 0.7, Y1: 0.1, X2: 0.9, Y2: 1}
	boxes := []geom.Box{adult, child, apart}
	assert.InDeltaSlice(t, []float32{2, 1.0 / 3, 2, -2}, overlapFeatures(1, boxes), 0.01)
	assert.Equal(t, []float32{0, 0, 0, 0}, overlapFeatures(2, boxes))
}
