package facenet

import (
	"fmt"
	"math"

	"waldo/internal/model/hub"
)

// knownAnswer begins the embedding of testPattern, as bench/facenet.py computes it.
var knownAnswer = []float64{
	0.0007, 0.0627, 0.0971, -0.0186, -0.0135, -0.0021, -0.0304, -0.0218,
	-0.0282, -0.0456, 0.0388, -0.0156, 0.0461, -0.0222, 0.0159, -0.0094,
}

// testPattern is a crop of coloured rings.
func testPattern() []byte {
	pixels := make([]byte, 0, 3*Side*Side)
	for y := range Side {
		for x := range Side {
			for channel := range 3 {
				pixels = append(pixels, byte(((x-70)*(x-70)+2*(y-85)*(y-85))/40+50*channel+x/2))
			}
		}
	}
	return pixels
}

// check stands in for a checksum: other weights give another answer.
func (e *Embedder) check() error {
	// A GPU rounds the factors of its products.
	const tolerance = 0.003
	embeddings, err := e.Embed([][]byte{testPattern()})
	if err != nil {
		return err
	}
	for i, want := range knownAnswer {
		if !(math.Abs(float64(embeddings[0][i])-want) <= tolerance) {
			return fmt.Errorf("%w: it does not give FaceNet's known answer", hub.ErrWrongFile)
		}
	}
	return nil
}
