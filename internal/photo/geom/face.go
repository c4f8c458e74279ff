package geom

// A Face is what is measured of one person's face.
type Face struct {
	Box Box `json:"box"`
	// Landmarks are the outer and inner corners of the eye on the photo's right, the same of the other eye, and the
	// base of the nose.
	Landmarks [5][2]float32 `json:"landmarks"`
	Sharpness float32       `json:"sharpness"` // variance of the Laplacian at 96 × 96 pixels
	Yaw       float32       `json:"yaw"`       // degrees, positive towards the photo's right
	Roll      float32       `json:"roll"`      // degrees, positive clockwise
	Embedding []float32     `json:"embedding,omitempty"`
}
