package annotate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/link"
)

func TestOnlyAnExemplarThatIsUsedHasItsPersonsPhotosLinkedAgain(t *testing.T) {
	t.Parallel()
	const photos = 40
	f := newFixture(t)
	f.addPortrait("a", "a")
	for range photos {
		f.addPhoto("a", "a")
	}
	f.mine()
	const remove = `DELETE FROM files WHERE id = (SELECT file_id FROM exemplars ORDER BY image OFFSET $1 LIMIT 1)`
	f.exec(remove, photos-1)
	assert.Empty(t, f.link())
	f.exec(remove, link.MostExemplars-1)
	assert.Len(t, f.link(), photos-2)
}
