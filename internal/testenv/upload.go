package testenv

import (
	"bytes"
	"io"
	"mime/multipart"
	"testing"

	"github.com/stretchr/testify/require"
)

// Upload is a form with some fields and a photo. It has no length, so a server meets its limit while reading.
func Upload(t testing.TB, fields map[string]string, photo []byte) (contentType string, body io.Reader) {
	t.Helper()
	var written bytes.Buffer
	form := multipart.NewWriter(&written)
	for name, value := range fields {
		require.NoError(t, form.WriteField(name, value))
	}
	file, err := form.CreateFormFile("photo", "<b>.jpg")
	require.NoError(t, err)
	_, err = file.Write(photo)
	require.NoError(t, err)
	require.NoError(t, form.Close())
	return form.FormDataContentType(), io.MultiReader(&written)
}
