package link

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"waldo/internal/photo/geom"
)

// A Calibration turns one model's embeddings into the chance that a link is right. bench/calibrate fits it.
type Calibration struct {
	Model Model `json:"model"`
	Space Space `json:"space"`
	// Sure is a similarity that a stranger's face hardly ever reaches. A face must have it to become a reference.
	Sure float64 `json:"sure"`
	// Weights give a link's log-odds from its evidence.
	Weights Evidence `json:"weights"`
	// Cut is the least probability of a link, by default.
	Cut float64 `json:"cut"`

	digest string
}

// Evidence is what is known of a face and a name that may belong together.
type Evidence [7]float64

// The parts of the evidence.
const (
	Constant   = iota
	Similarity // of the face and the person's references, in the Space
	Lead       // the margin, up to the point where more makes no difference
	Size       // the logarithm of the face's width in pixels, likewise
	Sharpness  // its logarithm
	Faces      // the logarithm of their number in the photo, less those that are surely other names'
	Commonness // the mean of the face's and the references'
)

// LogOdds weighs evidence.
func (weights Evidence) LogOdds(evidence Evidence) (sum float64) {
	for i, weight := range weights {
		sum += weight * evidence[i]
	}
	return sum
}

// A Space holds statistics of faces in general, and no one person's. Old, grey or blurred faces all resemble each other
// to a model, so the Space takes out what many faces share before two are compared.
type Space struct {
	Mean geom.Embedding `json:"mean"`
	// Axes are the directions in which faces vary most, above all those of one person. An axis's squared length is the
	// share of it to take out.
	Axes []geom.Embedding `json:"axes"`
	// Cohort has averages of groups of normalised faces.
	Cohort []geom.Embedding `json:"cohort"`
}

// Normalise gives a vector of length one. The product of two is their similarity.
func (s Space) Normalise(embedding []float32) []float32 {
	vector := slices.Clone(embedding)
	addScaled(vector, -1, s.Mean)
	for _, axis := range s.Axes {
		addScaled(vector, -dot(vector, axis), axis)
	}
	return unit(vector)
}

// commonness is how near a normalised face is to people in general: its similarity to the nearest average face.
func (s Space) commonness(vector []float32) (greatest float64) {
	for _, average := range s.Cohort {
		greatest = max(greatest, dot(vector, average))
	}
	return greatest
}

var (
	//go:embed calibrations/facenet.json
	faceNetCalibration []byte
	//go:embed calibrations/dlib.json
	dlibCalibration []byte

	calibrations = sync.OnceValue(func() map[Model]*Calibration {
		return map[Model]*Calibration{FaceNet: mustRead(faceNetCalibration), Dlib: mustRead(dlibCalibration)}
	})
)

func mustRead(file []byte) *Calibration {
	c := &Calibration{digest: fmt.Sprintf("%.4x", sha256.Sum256(file))}
	if err := json.Unmarshal(file, c); err != nil {
		panic(err)
	}
	return c
}

// Calibration is the one that comes with waldo.
func (m Model) Calibration() *Calibration { return calibrations()[m] }

// Version changes whenever the same faces and references could give other links.
func (c *Calibration) Version(s Settings) string {
	rule := fmt.Sprintf("threshold=%g", s.Threshold)
	if s.Threshold == 0 {
		rule = fmt.Sprintf("probability=%g", c.Cut)
	}
	return fmt.Sprintf("%s margin=%g calibration=%s@%s", rule, s.Margin, c.Model, c.digest)
}

// probability is never certain: a portrait or a caption can be wrong too.
func probability(logOdds float64) float64 { return min(max(1/(1+math.Exp(-logOdds)), 0.001), 0.999) }
