package duplicate

import (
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

// These pictures all show one person, and differ only in where she stands and in what is behind her.
func TestSimilarPicturesAreNotCopies(t *testing.T) {
	var index Index
	for id := range 60 {
		require.EqualValues(t, id, index.add(signed(t, id, decoded(t, testenv.PersonPicture(id), 240))))
	}
}

func TestEveryKindOfCopyIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var index Index
	for id := range mostCandidates {
		m := decoded(t, testenv.PersonPicture(id), 240)
		index.add(signed(t, id, m))
		for _, kind := range kindsOfCopy {
			assert.EqualValues(t, id, index.add(signed(t, -1, edited(t, m, kind.edits, random))), kind.name)
		}
	}
}

func TestAnOriginalIsFoundFromItsCrop(t *testing.T) {
	whole := decoded(t, testenv.PersonPicture(1), 720)
	part, err := whole.Scale(image.Rect(40, 0, 720, 600), 2)
	require.NoError(t, err)
	var index Index
	index.add(signed(t, 1, part))
	assert.EqualValues(t, 1, index.add(signed(t, 2, whole)))
}

func TestAFrameInWhichOnlyAHeadHasMovedIsAnotherPhoto(t *testing.T) {
	m := decoded(t, testenv.PersonPicture(1), 720)
	next := &photo.Image{Width: m.Width, Height: m.Height, Pixels: slices.Clone(m.Pixels)}
	for y := 100; y < 300; y++ {
		row := 3 * y * m.Width
		copy(next.Pixels[row+3*200:row+3*500], m.Pixels[row+3*220:])
	}
	var index Index
	index.add(signed(t, 1, m))
	assert.EqualValues(t, 2, index.add(signed(t, 2, next)))
}

func TestBlankPhotosAreCopiesOnlyWhenEqual(t *testing.T) {
	blank := func(shade byte) []byte { return slices.Repeat([]byte{shade}, SignatureSize) }
	var index Index
	assert.EqualValues(t, 1, index.Original(1, blank(0), 40, 30))
	assert.EqualValues(t, 2, index.Original(2, blank(200), 40, 30))
	assert.EqualValues(t, 1, index.Original(3, blank(0), 40, 30))
}

// The limits were chosen on captioned/ and persons/, and never on archive/.
func TestFullCopiesOfRealPhotos(t *testing.T) {
	const copiesOfEachKind = 2
	// One photo is in captioned/ twice, once with more contrast.
	for folder, copies := range map[string][]string{"captioned": {"wh3.jpg"}, "archive": nil} {
		paths, err := filepath.Glob(testenv.Shared(t, "data/"+folder+"/photos/*"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		random := rand.New(rand.NewPCG(2, 2))
		var index Index
		var originals []*photo.Image
		var joined []string
		for _, path := range paths {
			m, id := decoded(t, testenv.Read(t, path), 512), len(originals)
			if got := int(index.add(signed(t, id, m))); got == id {
				originals = append(originals, m)
			} else {
				joined = append(joined, filepath.Base(path))
			}
		}
		assert.Equal(t, copies, joined)
		found := 0
		for _, kind := range kindsOfCopy {
			before := found
			for i := range copiesOfEachKind * len(originals) {
				id := i % len(originals)
				// A copy that is missed becomes an original, under an id that tells whose copy it is.
				got := index.add(signed(t, id+len(originals), edited(t, originals[id], kind.edits, random)))
				require.Equal(t, id, int(got)%len(originals), "joined to another photo")
				if int(got) == id {
					found++
				}
			}
			t.Logf("%s, %s: %d of %d", folder, kind.name, found-before, copiesOfEachKind*len(originals))
		}
		assert.GreaterOrEqual(t, float64(found), 0.98*float64(copiesOfEachKind*len(originals)*len(kindsOfCopy)), folder)
	}
}

// BenchmarkIndex adds 300,000 different photos. Each is a blend of three real ones, so that they resemble each other
// as real photos do.
func BenchmarkIndex(b *testing.B) {
	paths, err := filepath.Glob(testenv.Shared(b, "data/flickr/images/*"))
	require.NoError(b, err)
	var photos [][]byte
	for _, path := range paths {
		photos = append(photos, signed(b, 0, decoded(b, testenv.Read(b, path), 128)).signature)
	}
	random := rand.New(rand.NewPCG(3, 3))
	for b.Loop() {
		var index Index
		for id := range int64(300_000) {
			blend := make([]byte, SignatureSize)
			for _, mirror := range []int{0, side - 1, SignatureSize - 1} {
				for i, shade := range photos[random.IntN(len(photos))] {
					blend[i^mirror] += shade / 3
				}
			}
			index.Original(id, blend, 400, 300)
		}
		b.ReportMetric(float64(len(index.originals)), "originals")
	}
}
