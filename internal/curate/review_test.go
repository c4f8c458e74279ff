package curate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/testenv"
)

func TestWhatTwoReviewersAgreeOnIsInTheNextVersion(t *testing.T) {
	f := newFixture(t)
	f.add(shot{key: "trio", caption: "*Ana Lima* meets *Bo Chen* and *Cy Roth*.", boxes: 3, links: first})
	f.answer("trio", 0, 2, "one", "two")
	f.answer("trio", 1, 0, "one", "two")
	f.answer("trio", 2, review.NotPictured, "one", "two")
	for _, selection := range []dataset.Selection{{}, {MinProbability: 0.99}} {
		sample := f.samples(f.build(selection))["[NAME] meets [NAME] and [NAME]."]
		assert.Equal(t, map[int]int{0: 2, 1: 0}, sample.Links)
		assert.Equal(t, []int{2}, sample.Absent)
		assert.Equal(t, []int{0, 1, 2}, sample.ByReviewers)
		assert.Empty(t, sample.Probabilities)
	}
}

func TestARejectionPassesToALargerCopy(t *testing.T) {
	for name, key := range map[string]string{"beside the photo": "larger", "in its place": "photo"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			mine := func(key, pixels string, picture int, scale float64) {
				f.add(shot{key: key, pixels: pixels, caption: "*Ana Lima* sings " + pixels, links: first})
				m, err := photo.Decode(testenv.PersonPicture(picture))
				require.NoError(t, err)
				m, err = m.Scale(m.Bounds(), scale)
				require.NoError(t, err)
				signature, err := duplicate.Sign(m)
				require.NoError(t, err)
				_, err = f.db.Exec(t.Context(),
					`UPDATE files SET signature = $2, width = $3, height = $4 WHERE key = $1`,
					key, signature, m.Width, m.Height)
				require.NoError(t, err)
				require.NoError(t, f.Collate(t.Context(), f.mine))
			}
			mine("photo", "softly", 1, 0.6)
			mine("other", "alone", 2, 1)
			f.review("photo", false)
			mine(key, "loudly", 1, 1)
			assert.True(t, f.verdicts(key).Rejected())
			assert.Empty(t, f.verdicts("other"))
		})
	}
}
