package analysis

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/photo/geom"
)

func TestImagesOfAnyShapeGoThrough(t *testing.T) {
	models := NewModels(hub.Hub{})
	for _, size := range []image.Point{{1, 1}, {1, 5000}, {9000, 3}, {31, 2047}} {
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, image.NewGray(image.Rectangle{Max: size})))
		found, err := models.Photo(t.Context(), file.Bytes())
		require.NoError(t, err, size)
		assert.Empty(t, found.Boxes, size)
		finder, err := models.finder(t.Context())
		require.NoError(t, err)
		faces, err := finder.InBoxes(found.Image, []geom.Box{{X2: 1, Y2: 1}})
		require.NoError(t, err, size)
		assert.Nil(t, faces[0], size)
		main, err := models.Portrait(t.Context(), file.Bytes())
		require.NoError(t, err, size)
		assert.Nil(t, main, size)
	}
}
