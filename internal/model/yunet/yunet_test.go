package yunet

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func TestFullSameFacesAsOpenCV(t *testing.T) {
	const leastScore = 0.8
	models := hub.Hub{Folder: testenv.FaceModels(t)}
	detector, err := load(t.Context(), models, torch.Options{})
	require.NoError(t, err)
	rounded, err := Load(t.Context(), models)
	require.NoError(t, err)
	group := testenv.Read(t, testenv.Shared(t, "data/captioned/photos/ag0130.jpg"))
	for _, file := range [][]byte{testenv.PersonPicture(0), group} {
		m, err := photo.Decode(file)
		require.NoError(t, err)
		want := testenv.FaceReference[[][]float64](t, "yunet", map[string]any{
			"Model": filepath.Join(models.Folder, hub.YuNet.Name, hub.YuNetFile), "Image": m, "Score": leastScore,
		})
		faces, err := detector.Detect(m, leastScore)
		require.NoError(t, err)
		require.Len(t, faces, len(want))
		w, h := float64(m.Width), float64(m.Height)
		for i, face := range faces {
			got := []float64{face.Box.X1 * w, face.Box.Y1 * h, face.Box.Width() * w, face.Box.Height() * h}
			for _, point := range face.Landmarks {
				got = append(got, point[0]*w, point[1]*h)
			}
			assert.InDeltaSlice(t, want[i], append(got, face.Box.Score), 1e-3)
		}

		nearly, err := rounded.Detect(m, leastScore-0.02)
		require.NoError(t, err)
		for _, face := range faces {
			same := func(f Face) bool {
				return f.Box.IoU(face.Box) > 0.85 && math.Abs(f.Box.Score-face.Box.Score) < 0.02
			}
			assert.True(t, slices.ContainsFunc(nearly, same), "rounding lost %v", face.Box)
		}
	}
}
