package dlib

import (
	"bytes"
	"image/jpeg"
	"path/filepath"
	"testing"

	goface "github.com/Kagami/go-face"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

// GoFaceAndPhoto gives the reference for our networks: go-face runs them in dlib itself. It reads only JPEG.
func GoFaceAndPhoto(t testing.TB, name string) (*goface.Recognizer, []byte) {
	recognizer, err := goface.NewRecognizer(native.DataDir())
	require.NoError(t, err)
	t.Cleanup(recognizer.Close)
	m, err := photo.Decode(testenv.Read(t, filepath.Join(native.DataDir(), name)))
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, m, nil))
	return recognizer, file.Bytes()
}

func TestFullSameEmbeddingsAsGoFace(t *testing.T) {
	for _, name := range []string{"astronaut.png", "grace_hopper.jpg"} {
		recognizer, file := GoFaceAndPhoto(t, name)
		found, err := recognizer.Recognize(file)
		require.NoError(t, err)
		require.NotEmpty(t, found)
		want := found[0]
		m, err := photo.Decode(file)
		require.NoError(t, err)
		// go-face gives dlib's last row and column as the rectangle's Max.
		window := want.Rectangle
		window.Max.X++
		window.Max.Y++
		points, embedding := describe(t, m, window)
		assert.Equal(t, want.Shapes, points[:])
		assert.InDeltaSlice(t, want.Descriptor[:], embedding, 1e-4)
	}
}
