// Package frames makes up signatures of photos, for tests of finding duplicates.
package frames

import (
	"math"
	"math/rand/v2"
)

// Signature is the 32 × 32 signature of one of some scenes, with a spot of light somewhere on a path. A frame is a
// copy of those in which the spot is nearly in the same place, and looks like all the others of its scene.
func Signature(random *rand.Rand, scenes int) []byte {
	const side = 32
	scene := rand.New(rand.NewPCG(uint64(random.IntN(scenes)), 0))
	var waves [6]struct{ across, down, phase float64 }
	for i := range waves {
		waves[i].across, waves[i].down, waves[i].phase = scene.NormFloat64()/4, scene.NormFloat64()/4, 7*scene.Float64()
	}
	spot := 4 + float64(random.IntN(96))/4
	signature := make([]byte, side*side)
	for i := range signature {
		x, y := float64(i%side), float64(i/side)
		shade := 100 + 60*math.Exp(-((x-spot)*(x-spot)+(y-12)*(y-12))/6)
		for _, wave := range waves {
			shade += 15 * math.Sin(wave.across*x+wave.down*y+wave.phase)
		}
		signature[i] = byte(shade)
	}
	return signature
}
