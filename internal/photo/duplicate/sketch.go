package duplicate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	bands      = 32
	bandBits   = 14
	sketchBits = bands * 16
	// A slight crop shifts the finer waves of a photo too far for them to be of use.
	frequencies = 5
)

// A sketch is a locality-sensitive hash of a photo's broad shapes: each bit says on which side of a random plane its
// lowest cosine coefficients lie. Photos that look alike share most bits.
type sketch [sketchBits / 64]uint64

type coefficients [frequencies * frequencies]float32

// The waves fade towards the edges, which a crop takes.
var cosines = func() (table [frequencies][side]float32) {
	for frequency := range frequencies {
		for i := range side {
			angle := math.Pi * (float64(i) + 0.5) / side
			table[frequency][i] = float32(math.Cos(float64(frequency)*angle) * math.Sqrt(math.Sin(angle)))
		}
	}
	return table
}()

var planes = func() (normals [sketchBits]coefficients) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range normals {
		for j := range normals[i] {
			// The lowest waves are the strongest in every photo, and would otherwise decide every bit.
			frequency := math.Hypot(float64(j/frequencies), float64(j%frequencies))
			normals[i][j] = float32(random.NormFloat64() * math.Sqrt(max(frequency, 0.3)))
		}
	}
	return normals
}()

// newSketch also gives, for each band, a mask of the bit that a copy is likeliest to have the other way.
func newSketch(signature []byte) (s sketch, weakest [bands]uint64) {
	ranks := ranksOfShades(signature)
	var c coefficients
	for y := range side {
		for u := range frequencies {
			var sum float32
			for x, shade := range signature[y*side : (y+1)*side] {
				sum += ranks[shade] * cosines[u][x]
			}
			for v := range frequencies {
				c[v*frequencies+u] += sum * cosines[v][y]
			}
		}
	}
	least := slices.Repeat([]float32{math.MaxFloat32}, bands)
	for i := range planes {
		var product float32
		for j := range c {
			product += c[j] * planes[i][j]
		}
		s[i/64] |= uint64(math.Float32bits(product)>>31) << (i % 64)
		if band, bit := i/16, i%16; bit < bandBits && product*product < least[band] {
			least[band], weakest[band] = product*product, 1<<bit
		}
	}
	return s, weakest
}

// ranksOfShades ranks each shade among the cells, counting from the median. No change of tone alters that.
func ranksOfShades(signature []byte) (ranks [256]float32) {
	var counts [256]float32
	for _, shade := range signature {
		counts[shade]++
	}
	var darker float32
	for shade, count := range counts {
		ranks[shade] = darker + count/2 - SignatureSize/2
		darker += count
	}
	return ranks
}

// band is the start of one sixteen-bit part.
func (s *sketch) band(i int) uint64 { return s[i/4] >> (i % 4 * 16) % (1 << bandBits) }

func (s *sketch) distance(other *sketch) int {
	distance := 0
	for i := range s {
		distance += bits.OnesCount64(s[i] ^ other[i])
	}
	return distance
}
