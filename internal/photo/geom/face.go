package geom

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
)

// A Face is what is measured of one person's face.
type Face struct {
	Box Box `json:"box"`
	// Landmarks are the outer and inner corners of the eye on the photo's right, the same of the other eye, and the
	// base of the nose.
	Landmarks [5][2]float32 `json:"landmarks"`
	Sharpness float32       `json:"sharpness"` // variance of the Laplacian at 96 × 96 pixels
	Yaw       float32       `json:"yaw"`       // degrees, positive towards the photo's right
	Roll      float32       `json:"roll"`      // degrees, positive clockwise
	// Turns are the clockwise quarter turns that stand the photo up, if it lies on its side. The box and the landmarks
	// are in the photo as it lies; what they are called, and the angles, are as it stands.
	Turns int `json:"turns,omitzero"`
	// Embedding is nil until something is to be compared with the face.
	Embedding Embedding `json:"embedding,omitempty"`
}

// Turned is the face after the photo has been given clockwise quarter turns, from 0 to 4.
func (f Face) Turned(quarters int) *Face {
	f.Box = f.Box.Turned(quarters).Clipped()
	for i, point := range f.Landmarks {
		at := Box{X1: float64(point[0]), Y1: float64(point[1]), X2: float64(point[0]), Y2: float64(point[1])}
		at = at.Turned(quarters)
		f.Landmarks[i] = [2]float32{float32(at.X1), float32(at.Y1)}
	}
	f.Turns = (f.Turns + 4 - quarters) % 4
	return &f
}

// An Embedding describes a face by numbers between -2 and 2. In JSON it is their 16-bit fixed-point forms in base64,
// which takes a quarter of the space of an array. An array is read too.
type Embedding []float32

const embeddingUnit = 1 << 14

// Round leaves the values that JSON keeps.
func (e Embedding) Round() {
	for i, value := range e {
		e[i] = float32(fixedPoint(value)) / embeddingUnit
	}
}

func fixedPoint(value float32) int16 { return int16(math.Round(float64(value) * embeddingUnit)) }

// MarshalJSON writes the short form.
func (e Embedding) MarshalJSON() ([]byte, error) {
	packed := make([]byte, 0, 2*len(e))
	for _, value := range e {
		packed = binary.LittleEndian.AppendUint16(packed, uint16(fixedPoint(value)))
	}
	return json.Marshal(packed)
}

// UnmarshalJSON reads either form.
func (e *Embedding) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]float32)(e))
	}
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	*e = make(Embedding, len(packed)/2)
	for i := range *e {
		(*e)[i] = float32(int16(binary.LittleEndian.Uint16(packed[2*i:]))) / embeddingUnit
	}
	return nil
}
