package duplicate

import (
	"math/rand/v2"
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

func TestAFaintCopyIsFoundWhereverItLiesInTheIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var index Index
	for id := range int64(3000) {
		signature, faint := make([]byte, side*side), make([]byte, side*side)
		shade, drift := 2+random.IntN(220), random.IntN(3)-1
		for i := range signature {
			value := shade + random.IntN(32)
			signature[i], faint[i] = byte(value), byte(value+drift+random.IntN(3)-1)
		}
		require.Equal(t, id, index.Original(id, signature, 400, 300))
		require.Equal(t, id, index.Original(-1, faint, 200, 151))
	}
}
