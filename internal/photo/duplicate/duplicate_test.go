package duplicate

import (
	"cmp"
	"fmt"
	"image"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func decoded(t testing.TB, file []byte, side int) *photo.Image {
	t.Helper()
	m, err := photo.DecodeWithin(file, side)
	require.NoError(t, err)
	return m
}

// A collection stands in for the stored photos. Their ids count from one.
type collection struct {
	t          testing.TB
	photos     []*Photo
	signatures [][]byte
	reads      int
}

func (c *collection) add(m *photo.Image) int64 {
	signature, err := Sign(m)
	require.NoError(c.t, err)
	return c.addSigned(signature, m.Width, m.Height)
}

func (c *collection) addSigned(signature []byte, width, height int) int64 {
	c.signatures = append(c.signatures, signature)
	id := int64(len(c.signatures))
	c.photos = append(c.photos, &Photo{ID: id, Width: width, Height: height})
	return id
}

func (c *collection) read(ids []int64) (signatures [][]byte, _ error) {
	for _, id := range ids {
		signatures = append(signatures, c.signatures[id-1])
	}
	c.reads += len(ids)
	return signatures, nil
}

// groups updates the collection, and gives each photo's original, by id. An original is its own.
func (c *collection) groups() map[int64]int64 {
	_, _, err := Update(c.t.Context(), c.photos, c.read)
	require.NoError(c.t, err)
	groups := map[int64]int64{}
	for _, p := range c.photos {
		groups[p.ID] = cmp.Or(p.Original, p.ID)
	}
	return groups
}

// These pictures all show one person, and differ only in where she stands and in what is behind her.
func TestSimilarPicturesAreNotCopies(t *testing.T) {
	c := collection{t: t}
	for i := range 60 {
		c.add(decoded(t, testenv.PersonPicture(i), 240))
	}
	for id, original := range c.groups() {
		require.Equal(t, id, original)
	}
}

func TestEveryKindOfCopyIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	c := collection{t: t}
	for i := range mostCandidates {
		m := decoded(t, testenv.PersonPicture(i), 240)
		id := c.add(m)
		index, _, err := Update(c.t.Context(), c.photos, c.read)
		require.NoError(t, err)
		for _, kind := range kindsOfCopy {
			assert.Equal(t, id, find(t, index, edited(t, m, kind.edits, random)), kind.name)
		}
	}
}

func find(t *testing.T, index *Index, m *photo.Image) int64 {
	t.Helper()
	signature, err := Sign(m)
	require.NoError(t, err)
	id, err := index.Find(signature, m.Width, m.Height)
	require.NoError(t, err)
	return id
}

func TestAnOriginalIsFoundFromItsCrop(t *testing.T) {
	whole := decoded(t, testenv.PersonPicture(1), 720)
	part, err := whole.Scale(image.Rect(40, 0, 720, 600), 2)
	require.NoError(t, err)
	c := collection{t: t}
	smaller, larger := c.add(whole), c.add(part)
	assert.Equal(t, larger, c.groups()[smaller])
}

func TestAFrameInWhichOnlyAHeadHasMovedIsAnotherPhoto(t *testing.T) {
	m := decoded(t, testenv.PersonPicture(1), 720)
	next := &photo.Image{Width: m.Width, Height: m.Height, Pixels: slices.Clone(m.Pixels)}
	for y := 100; y < 300; y++ {
		row := 3 * y * m.Width
		copy(next.Pixels[row+3*200:row+3*500], m.Pixels[row+3*220:])
	}
	c := collection{t: t}
	c.add(m)
	c.add(next)
	assert.Equal(t, map[int64]int64{1: 1, 2: 2}, c.groups())
}

// Every blank photo has the same hash, so there are more equally near ones than are compared.
func TestBlankPhotosAreCopiesOnlyWhenEqual(t *testing.T) {
	const shades = 3 * mostCandidates
	c := collection{t: t}
	for i := range 2 * shades {
		c.addSigned(slices.Repeat([]byte{byte(i % shades * 10)}, SignatureSize), 40, 30)
	}
	for id, original := range c.groups() {
		assert.Equal(t, (id-1)%shades+1, original)
	}
}

// The limits were chosen on captioned/ and persons/, and never on archive/.
func TestFullCopiesOfRealPhotos(t *testing.T) {
	const copiesOfEachKind = 2
	// One photo is in captioned/ twice, once with more contrast.
	for folder, copies := range map[string]int{"captioned": 1, "archive": 0} {
		paths, err := filepath.Glob(testenv.Shared(t, "data/"+folder+"/photos/*"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		c := collection{t: t}
		images := map[int64]*photo.Image{}
		for _, path := range paths {
			m := decoded(t, testenv.Read(t, path), 512)
			images[c.add(m)] = m
		}
		index, _, err := Update(c.t.Context(), c.photos, c.read)
		require.NoError(t, err)
		originals := slices.DeleteFunc(c.photos, func(p *Photo) bool { return p.Original != 0 })
		assert.Len(t, originals, len(paths)-copies)

		random := rand.New(rand.NewPCG(2, 2))
		found, made := 0, copiesOfEachKind*len(originals)
		for _, kind := range kindsOfCopy {
			before := found
			for i := range made {
				id := originals[i%len(originals)].ID
				if got := find(t, index, edited(t, images[id], kind.edits, random)); got != 0 {
					require.Equal(t, id, got, "joined to another photo")
					found++
				}
			}
			t.Logf("%s, %s: %d of %d", folder, kind.name, found-before, made)
		}
		assert.GreaterOrEqual(t, float64(found), 0.98*float64(made*len(kindsOfCopy)), folder)
	}
}

func BenchmarkSign(b *testing.B) {
	for _, longest := range []int{640, 1280, photo.WorkingSide} {
		b.Run(fmt.Sprint(longest, "pixels"), func(b *testing.B) {
			m := &photo.Image{Width: longest, Height: longest * 3 / 4, Pixels: make([]byte, longest*longest*9/4)}
			for b.Loop() {
				_, err := Sign(m)
				require.NoError(b, err)
			}
		})
	}
}
