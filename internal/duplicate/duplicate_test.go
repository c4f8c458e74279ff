package duplicate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func TestCopiesAreFoundAndOthersAreNot(t *testing.T) {
	var index Index
	original := func(id int64, file []byte) int64 {
		m, err := photo.Decode(file)
		require.NoError(t, err)
		signature, err := Sign(m)
		require.NoError(t, err)
		return index.Original(id, signature, m.Width, m.Height)
	}
	const count = 30
	for id := range int64(count) {
		require.Equal(t, id, original(id, testenv.PersonPicture(int(id))))
	}
	for id := range int64(count) {
		m, err := photo.Decode(testenv.PersonPicture(int(id)))
		require.NoError(t, err)
		m, err = m.Scale(m.Bounds(), 0.25+float64(id)/20)
		require.NoError(t, err)
		file, err := m.JPEG(30 + 2*int(id))
		require.NoError(t, err)
		require.Equal(t, id, original(count+id, file))
	}
}
