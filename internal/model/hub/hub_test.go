package hub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

var tiny = Model{
	"owner/tiny",
	"0123456789",
	map[string]string{Weights: fmt.Sprintf("%x", sha256.Sum256([]byte("weights")))},
}

func TestOnlyWholeFilesReachTheCache(t *testing.T) {
	answers := []string{"weigh", "weights"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/owner/tiny/resolve/0123456789/model.safetensors", r.URL.Path)
		fmt.Fprint(w, answers[0])
		answers = answers[1:]
	}))
	defer server.Close()
	cache := t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", cache)

	_, err := Hub{}.Path(t.Context(), tiny, Weights)
	require.ErrorContains(t, err, "its SHA-256 is")
	for range 2 {
		path, err := Hub{}.Path(t.Context(), tiny, Weights)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(cache, "models--owner--tiny/snapshots/0123456789/model.safetensors"), path)
		assert.Equal(t, "weights", string(testenv.Read(t, path)))
	}
}

func TestAFolderIsCheckedToo(t *testing.T) {
	for content, want := range map[string]error{"weights": nil, "others": ErrUnavailable} {
		folder := testenv.Folder(t, map[string]string{"owner/tiny/" + Weights: content})
		_, err := Hub{folder}.Path(t.Context(), tiny, Weights)
		require.ErrorIs(t, err, want)
	}
}
