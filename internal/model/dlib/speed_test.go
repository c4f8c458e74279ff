package dlib_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/dlib"
	"waldo/internal/model/hub"
)

// Both sides decode a portrait, find its face with the CNN detector, and embed it.
func BenchmarkPortraitBesideGoFace(b *testing.B) {
	recognizer, file := dlib.GoFaceAndPhoto(b, "grace_hopper.jpg")
	models := analysis.NewModels(hub.Hub{})
	_, err := models.Portrait(b.Context(), file, link.Dlib)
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
			found, err := models.Portrait(b.Context(), file, link.Dlib)
			require.NoError(b, err)
			require.NotNil(b, found)
		}
	})
}
