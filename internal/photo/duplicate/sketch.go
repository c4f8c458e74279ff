package duplicate

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/gonum"
)

const (
	bands    = 32
	bandBits = 14
	hashBits = bands * 16
	// A slight crop shifts the finer waves of a photo too far for them to be of use.
	frequencies = 5
)

// A sketch is all that finding a photo's candidates needs: its hash; for each band of the hash, the bit that a copy is
// likeliest to have the other way; and a digest of its signature. Sketches and the results that follow from them are
// stored, so a change to how they are made or compared needs a migration that clears them.
type sketch [hashBytes + bands + digestBytes]byte

const hashBytes, digestBytes = hashBits / 8, 16

func (s *sketch) hash() *hash         { return (*hash)(s[:]) }
func (s *sketch) weakestBits() []byte { return s[hashBytes:][:bands] }
func (s *sketch) digest() []byte      { return s[hashBytes+bands:] }

// A hash is a locality-sensitive hash of a photo's broad shapes: each bit says on which side of a random plane its
// lowest cosine coefficients lie. Photos that look alike share most bits.
type hash [hashBytes]byte

var vectors gonum.Implementation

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

var planes = func() (normals [hashBits]coefficients) {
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

func newSketch(signature []byte) []byte {
	var s sketch
	c := lowFrequencies(signature)
	for band := range bands {
		least := float32(math.MaxFloat32)
		for bit := range 16 {
			i := band*16 + bit
			product := vectors.Sdot(len(c), c[:], 1, planes[i][:], 1)
			s[i/8] |= byte(math.Float32bits(product)>>31) << (i % 8)
			if bit < bandBits && product*product < least {
				least, s.weakestBits()[band] = product*product, byte(bit)
			}
		}
	}
	digest := sha256.Sum256(signature)
	copy(s.digest(), digest[:])
	return s[:]
}

func lowFrequencies(signature []byte) (c coefficients) {
	ranks := ranksOfShades(signature)
	var row [side]float32
	for y := range side {
		for x := range row {
			row[x] = ranks[signature[y*side+x]]
		}
		for u := range frequencies {
			sum := vectors.Sdot(side, row[:], 1, cosines[u][:], 1)
			for v := range frequencies {
				c[v*frequencies+u] += sum * cosines[v][y]
			}
		}
	}
	return c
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
func (h *hash) band(i int) int { return int(binary.LittleEndian.Uint16(h[2*i:])) % (1 << bandBits) }

// distance counts the bits in which two hashes differ. It is written out because a search spends most of its time here.
func (h *hash) distance(other *hash) int {
	differing := func(i int) int {
		return bits.OnesCount64(binary.LittleEndian.Uint64(h[8*i:]) ^ binary.LittleEndian.Uint64(other[8*i:]))
	}
	return differing(0) + differing(1) + differing(2) + differing(3) +
		differing(4) + differing(5) + differing(6) + differing(7)
}
