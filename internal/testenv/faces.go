package testenv

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FaceModels is a folder of models that holds test copies of YuNet and FaceNet, since not every hub serves them. They
// are laid out once, in the user's cache.
func FaceModels(t testing.TB) string {
	t.Helper()
	tool := Shared(t, "tools/face_models.py")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	folder := filepath.Join(cache, "waldo", "test-face-models")
	if _, err := os.Stat(folder); err != nil {
		Python(t, nil, tool, folder+".partial")
		require.NoError(t, os.Rename(folder+".partial", folder))
	}
	return folder
}

// FaceReference asks bench/face_reference.py for one of its answers.
func FaceReference[T any](t testing.TB, name string, question any) (answer T) {
	t.Helper()
	input, err := json.Marshal(question)
	require.NoError(t, err)
	output := Python(t, input, filepath.Join(Root(), "bench", "face_reference.py"), name)
	require.NoError(t, json.Unmarshal(output, &answer))
	return answer
}
