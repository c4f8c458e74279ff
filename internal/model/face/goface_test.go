package face

import (
	"bytes"
	"image/jpeg"
	"path/filepath"
	"testing"

	goface "github.com/Kagami/go-face"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/torch"
	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

// go-face runs the same networks in dlib itself, so it is the reference for ours. It reads only JPEG.
func goFaceAndPhoto(t testing.TB, name string) (*goface.Recognizer, []byte) {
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
	finder, err := Load()
	require.NoError(t, err)
	for _, name := range []string{"astronaut.png", "grace_hopper.jpg"} {
		recognizer, file := goFaceAndPhoto(t, name)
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
		points, chip := finder.aligner.align(m, window)
		assert.Equal(t, want.Shapes, points[:])
		require.NoError(t, torch.Run(finder.options, func(s *torch.Scope) {
			got := finder.embedder.forward(input(s, chip, 1, chipSide, chipSide)).Values()
			assert.InDeltaSlice(t, want.Descriptor[:], got, 1e-4)
		}))
	}
}

// Both sides decode a portrait, find its face with the CNN detector, and embed it.
func BenchmarkPortraitBesideGoFace(b *testing.B) {
	recognizer, file := goFaceAndPhoto(b, "grace_hopper.jpg")
	finder, err := Load()
	require.NoError(b, err)
	b.Run("go-face", func(b *testing.B) {
		for b.Loop() {
			found, err := recognizer.RecognizeSingleCNN(file)
			require.NoError(b, err)
			require.NotNil(b, found)
		}
	})
	b.Run("waldo", func(b *testing.B) {
		for b.Loop() {
			m, err := photo.Decode(file)
			require.NoError(b, err)
			found, err := finder.InPortrait(m)
			require.NoError(b, err)
			require.NotNil(b, found)
		}
	})
}
