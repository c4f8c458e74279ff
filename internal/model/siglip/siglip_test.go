package siglip

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

func values(t *testing.T, halves []byte) (floats []float32) {
	t.Helper()
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) {
		floats = s.Halves(halves, len(halves)/2).Values()
	}))
	return floats
}

func TestAPhraseIsNearestToTheBoxThatItDescribes(t *testing.T) {
	m, err := Load(t.Context(), hub.Hub{})
	require.NoError(t, err)
	defer m.store.Close()
	redAndBlue := &photo.Image{Width: 2, Height: 1, Pixels: []byte{255, 0, 0, 0, 0, 255}}
	boxes, err := m.Boxes(redAndBlue, []geom.Box{{X2: 0.5, Y2: 1}, {X1: 0.5, X2: 1, Y2: 1}, {}})
	require.NoError(t, err)
	phrases, err := m.Phrases([]string{"Plain red.", "plain blue"})
	require.NoError(t, err)
	cosine := func(phrase, box int) float64 { return Cosine(phrases[phrase*Size:][:Size], boxes[box*Size:][:Size]) }
	assert.Greater(t, cosine(0, 0), cosine(0, 1))
	assert.Greater(t, cosine(1, 1), cosine(1, 0))
	assert.InDelta(t, 1, Cosine(boxes[2*Size:], boxes[2*Size:]), 1e-3, "an empty box has an embedding too")
}

func TestFullSameEmbeddingsAsTransformers(t *testing.T) {
	image, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	box := geom.Box{X1: 0.2, Y1: 0.1, X2: 0.7, Y2: 0.9}
	crop, err := squareCrop(image, box)
	require.NoError(t, err)
	phrases := []string{
		"A goalkeeper, in  a RED-and-white jersey (diving)!", "a naïve ﬁreﬁghter's café in 東京 ☃",
		strings.Repeat("unforgettably long ", 40),
	}
	want := testenv.Reference[struct {
		Tokens       [][]int
		Box, Phrases []float32
	}](t, "siglip", map[string]any{
		"Name": hub.SigLIP.Name, "Revision": hub.SigLIP.Revision,
		"Pixels": crop.Pixels, "Width": side, "Height": side, "Texts": phrases,
	})
	// Embeddings are kept as float16, which alone moves the largest values by 2e-4.
	for mixed, tolerance := range map[bool]float64{false: 4e-4, true: 1e-2} {
		m, err := load(t.Context(), hub.Hub{}, torch.Options{Mixed: mixed})
		require.NoError(t, err)
		for i, phrase := range phrases {
			assert.Equal(t, want.Tokens[i], m.tokenizer.encode(phrase), phrase)
		}
		ofBox, err := m.Boxes(image, []geom.Box{box})
		require.NoError(t, err)
		ofPhrases, err := m.Phrases(phrases)
		require.NoError(t, err)
		assert.InDeltaSlice(t, want.Box, values(t, ofBox), tolerance)
		assert.InDeltaSlice(t, want.Phrases, values(t, ofPhrases), tolerance)
		m.store.Close()
	}
}
