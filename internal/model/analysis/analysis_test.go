package analysis

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/link"
	"waldo/internal/model/hub"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

func TestImagesOfAnyShapeGoThrough(t *testing.T) {
	models := NewModels(hub.Hub{})
	for _, size := range []image.Point{{1, 1}, {1, 5000}, {9000, 3}, {31, 2047}} {
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, image.NewGray(image.Rectangle{Max: size})))
		found, err := models.Annotate(t.Context(), file.Bytes(), link.Dlib)
		require.NoError(t, err, size)
		assert.Empty(t, found.Boxes, size)
		finder, err := models.finder(t.Context(), link.Dlib)
		require.NoError(t, err)
		people, err := finder.InPhoto(found.Image, []geom.Box{{X2: 1, Y2: 1, Score: 1}})
		require.NoError(t, err, size)
		assert.Nil(t, people.Faces[0], size)
		main, err := models.Portrait(t.Context(), file.Bytes(), link.Dlib)
		require.NoError(t, err, size)
		assert.Nil(t, main, size)
	}
}

func TestAPhotoOnItsSideIsReadUpright(t *testing.T) {
	models := NewModels(hub.Hub{})
	upright, err := models.People(t.Context(), testenv.PersonPicture(0), link.Dlib)
	require.NoError(t, err)
	require.NoError(t, models.EmbedFaces(t.Context(), upright.Image, upright.Faces, link.Dlib))
	for _, quarters := range []int{1, 3} {
		file, err := upright.Image.Turn(quarters).JPEG(95)
		require.NoError(t, err)
		found, err := models.People(t.Context(), file, link.Dlib)
		require.NoError(t, err)
		require.NoError(t, models.EmbedFaces(t.Context(), found.Image, found.Faces, link.Dlib))
		require.Len(t, found.Boxes, 1)
		assert.Greater(t, found.Boxes[0].IoU(upright.Boxes[0].Turned(quarters)), 0.9)
		assert.Greater(t, found.Faces[0].Box.IoU(upright.Faces[0].Box.Turned(quarters)), 0.8)
		assert.Less(t, link.Dlib.Distance(found.Faces[0].Embedding, upright.Faces[0].Embedding), 0.2)
	}
}

func TestOnlyARefusalOrNoNetworkMakesItDlib(t *testing.T) {
	choose := func(t *testing.T, status int, body string) (FaceChoice, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}))
		defer server.Close()
		if status == 0 {
			server.Close()
		}
		t.Setenv("HF_ENDPOINT", server.URL)
		t.Setenv("HF_HUB_CACHE", t.TempDir())
		return NewModels(hub.Hub{}).ChooseFaces(t.Context())
	}
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, 0} {
		choice, err := choose(t, status, "")
		require.NoError(t, err, status)
		assert.Equal(t, link.Dlib, choice.Model, status)
		assert.Error(t, choice.Obstacle, status)
	}
	_, err := choose(t, http.StatusServiceUnavailable, "")
	assert.ErrorContains(t, err, "503")
	_, err = choose(t, http.StatusOK, "another model")
	assert.ErrorIs(t, err, hub.ErrWrongFile)

	choice, err := NewModels(hub.Hub{Folder: t.TempDir()}).ChooseFaces(t.Context())
	require.NoError(t, err)
	assert.Equal(t, link.Dlib, choice.Model)
}

func TestFullFaceNetIsTakenWhereItIsAtHand(t *testing.T) {
	choice, err := NewModels(hub.Hub{Folder: testenv.FaceModels(t)}).ChooseFaces(t.Context())
	require.NoError(t, err)
	assert.Equal(t, FaceChoice{Model: link.FaceNet}, choice)
}
