package geom

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEmbeddingIsReadInEitherForm(t *testing.T) {
	embedding := Embedding{0.12345, -1.5, 0}
	short, err := json.Marshal(embedding)
	require.NoError(t, err)
	var fromShort, fromArray Embedding
	require.NoError(t, json.Unmarshal(short, &fromShort))
	require.NoError(t, json.Unmarshal([]byte("[0.12345, -1.5, 0]"), &fromArray))
	assert.Equal(t, embedding, fromArray)
	assert.InDeltaSlice(t, embedding, fromShort, 1e-4)
	embedding.Round()
	assert.Equal(t, embedding, fromShort)
}

func TestAFaceTurnsWithItsPhoto(t *testing.T) {
	face := Face{Box: Box{X2: 0.25, Y2: 0.5}, Landmarks: [5][2]float32{{0.125, 0.25}}}
	turned := face.Turned(1)
	assert.Equal(t, Box{X1: 0.5, X2: 1, Y2: 0.25}, turned.Box)
	assert.Equal(t, [2]float32{0.75, 0.125}, turned.Landmarks[0])
	assert.Equal(t, &face, turned.Turned(turned.Turns))
}
