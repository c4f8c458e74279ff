package web

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/curate/predict"
	"waldo/internal/photo/geom"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
)

// linkFirstWord stands in for the models: the caption's first three letters are a name, in the only box.
func linkFirstWord(_ context.Context, model, source string, _ []byte, text string) (predict.Result, error) {
	if len(text) < 3 {
		return predict.Result{}, fmt.Errorf("%w: no name was found", predict.ErrBadInput)
	}
	person := predict.Person{Name: text[:3], Mentions: []caption.Span{{0, 3}}, Box: new(0), Confidence: 0.9}
	return predict.Result{
		Source: source, Text: text, Masked: model, Boxes: []geom.Box{{X1: 0.1, Y1: 0.1, X2: 0.8, Y2: 1}},
		People: []predict.Person{person},
	}, nil
}

func (v *visitor) upload(address, text string, photo []byte, header ...string) *visitor {
	kind, body := testenv.Upload(v.t, map[string]string{"caption": text, "model": "album/short"}, photo)
	return v.send(http.MethodPost, address, body, append(header, "Content-Type", kind)...)
}

func TestAnUploadIsLinkedAndNotStored(t *testing.T) {
	f := newFixture(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	picture, bearer := testenv.PersonPicture(1), []string{"Authorization", "Bearer " + f.Gate[Owner]}

	assert.Equal(t, http.StatusUnauthorized, f.stranger().upload("/api/link", "Ann waves", picture).status)
	answer := f.stranger().upload("/api/link", "Ann waves", picture, bearer...)
	assert.Contains(t, answer.body, `"masked":"album/short"`)
	assert.Contains(t, answer.body, `"name":"Ann"`)
	for _, c := range []struct {
		text   string
		photo  []byte
		status int
	}{
		{"", picture, http.StatusBadRequest}, {"Ann waves", nil, http.StatusBadRequest},
		{"No", picture, http.StatusUnprocessableEntity},
		{"Ann waves", make([]byte, largestUpload), http.StatusRequestEntityTooLarge},
	} {
		refused := f.stranger().upload("/api/link", c.text, c.photo, bearer...)
		assert.Equal(t, c.status, refused.status)
		assert.Contains(t, refused.body, `{"error":`)
	}

	page := f.owner().upload("/link", "Ann <i>waves", picture).body
	assert.Regexp(t, `(?s)href="data:image/jpeg;base64,.*data-number="1">Ann</b> &lt;i&gt;.*In box 1.*90.0%`, page)
	assert.Contains(t, f.owner().upload("/link", "No", picture).body, "no name was found")

	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
	_, err = f.Blobs.Stat(t.Context(), blob.Key("images", picture))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
