package curate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
)

func TestCollateRenewsTheSignaturesOfTheFirstRelease(t *testing.T) {
	f := newFixture(t)
	whole, err := photo.Decode(testenv.PersonPicture(1))
	require.NoError(t, err)
	cropped, err := whole.Scale(whole.Bounds().Inset(20), 0.7)
	require.NoError(t, err)
	smaller, err := cropped.JPEG(60)
	require.NoError(t, err)
	images := map[string][]byte{
		"whole": testenv.PersonPicture(
			1,
		),
		"copy":    smaller,
		"other":   testenv.PersonPicture(2),
		"damaged": {1},
		"lost":    nil,
	}
	for key, file := range images {
		f.add(shot{key: key, caption: "*Ana Lima* waves at " + key})
		image, width, height := blob.Key("images", file), whole.Width, whole.Height
		if key == "copy" {
			width, height = cropped.Width, cropped.Height
		}
		if file != nil {
			require.NoError(t, f.Blobs.PutKeyed(t.Context(), image, file))
		}
		_, err := f.db.Exec(t.Context(),
			`UPDATE files SET image = $2, width = $3, height = $4, signature = $5 WHERE key = $1`,
			key, image, width, height, make([]byte, 18*18))
		require.NoError(t, err)
	}

	require.NoError(t, f.Collate(t.Context(), f.mine))
	for key := range images {
		assert.Equal(t, key == "copy", f.file(key).Dropped == drop.Duplicate, key)
	}
}
