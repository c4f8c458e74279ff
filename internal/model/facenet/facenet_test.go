package facenet

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func fileIn(t *testing.T, models hub.Hub) string {
	path := filepath.Join(models.Folder, hub.FaceNet.Name, hub.FaceNetFile)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	return path
}

func TestFullSameEmbeddingsAsPyTorch(t *testing.T) {
	models := hub.Hub{Folder: testenv.FaceModels(t)}
	embedder, err := load(t.Context(), models, torch.Options{})
	require.NoError(t, err)
	m, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	// Five crops take two batches.
	var crops []*photo.Image
	var pixels [][]byte
	for i := range 5 {
		crop, err := m.Resize(image.Rect(150, 100, 450, 420).Add(image.Pt(40*i, 0)), Side, Side)
		require.NoError(t, err)
		crops, pixels = append(crops, crop), append(pixels, crop.Pixels)
	}
	want := testenv.FaceReference[[][]float32](t, "facenet", map[string]any{"Model": fileIn(t, models), "Crops": crops})
	got, err := embedder.Embed(pixels)
	require.NoError(t, err)
	require.Len(t, got, len(crops))
	for i := range want {
		assert.InDeltaSlice(t, want[i], got[i], 1e-5)
	}

	// Workers of either precision share a collection, so one face must be far nearer to itself than any two photos are.
	embedder, err = Load(t.Context(), models)
	require.NoError(t, err)
	got, err = embedder.Embed(pixels)
	require.NoError(t, err)
	for i := range want {
		var cosine float32
		for j := range want[i] {
			cosine += want[i][j] * got[i][j]
		}
		assert.Greater(t, cosine, float32(0.97))
	}
}

func TestFullTheKnownAnswerTakesEitherFormatAndNoOtherWeights(t *testing.T) {
	old, wrong := hub.Hub{Folder: t.TempDir()}, hub.Hub{Folder: t.TempDir()}
	testenv.FaceReference[any](t, "checkpoints", map[string]string{
		"Model": fileIn(t, hub.Hub{Folder: testenv.FaceModels(t)}), "Old": fileIn(t, old), "Wrong": fileIn(t, wrong),
	})
	_, err := Load(t.Context(), old)
	assert.NoError(t, err)
	_, err = Load(t.Context(), wrong)
	assert.ErrorContains(t, err, "known answer")
}

func TestAFileThatIsNoCheckpointIsRefused(t *testing.T) {
	models := hub.Hub{Folder: t.TempDir()}
	require.NoError(t, os.WriteFile(fileIn(t, models), []byte("Not found"), 0o666))
	_, err := Load(t.Context(), models)
	assert.ErrorIs(t, err, hub.ErrWrongFile)
}
