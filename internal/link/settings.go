package link

import "fmt"

// Settings say how sure a link must be.
type Settings struct {
	// Threshold is the greatest distance between a face and a reference. Zero goes by the link's probability instead.
	Threshold float64 `json:"threshold"`
	Margin    float64 `json:"margin"` // the least lead in distance over the next-best face and name
}

// Defaults suit both face models.
var Defaults = Settings{Margin: 0.04}

// Check refuses settings that no embedding distance could use.
func (s Settings) Check() error {
	if !(s.Threshold >= 0 && s.Threshold <= 1 && s.Margin >= 0 && s.Margin <= 1) {
		return fmt.Errorf("the threshold (%g) and the margin (%g) must be from 0 to 1", s.Threshold, s.Margin)
	}
	return nil
}

// A Model is a way to find faces and embed them. Embeddings of two models cannot be compared.
type Model string

// The models.
const (
	FaceNet Model = "facenet"
	Dlib    Model = "dlib"
)

// Distance is the measure that each model was published with: the cosine distance for FaceNet, and the Euclidean one
// for dlib.
func (m Model) Distance(a, b []float32) float64 {
	if m == FaceNet {
		return max(1-dot(a, b), 0)
	}
	return euclidean(a, b)
}
