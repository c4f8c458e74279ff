package duplicate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv/frames"
)

func (c *collection) addFrame(random *rand.Rand, scenes int) {
	scale := 1 + random.IntN(4)
	c.addSigned(frames.Signature(random, scenes), 40*scale, 30*scale)
}

func (c *collection) afresh() *collection {
	fresh := &collection{t: c.t, signatures: c.signatures}
	for _, p := range slices.Backward(c.photos) {
		fresh.photos = append(fresh.photos, &Photo{ID: p.ID, Width: p.Width, Height: p.Height})
	}
	fresh.groups()
	slices.Reverse(fresh.photos)
	return fresh
}

func TestUpdatesGiveWhatComparingAfreshGives(t *testing.T) {
	for seed, scenes := range []int{1, 3, 40} {
		random := rand.New(rand.NewPCG(uint64(seed), 4))
		c := &collection{t: t}
		for range 20 {
			for range []int{0, 1, 3, 90}[random.IntN(4)] {
				c.addFrame(random, scenes)
			}
			share := []float64{0, 0.01, 0.2}[random.IntN(3)]
			c.photos = slices.DeleteFunc(c.photos, func(*Photo) bool { return random.Float64() < share })

			before := map[int64]Photo{}
			for _, p := range c.photos {
				before[p.ID] = *p
			}
			_, changed, err := Update(c.t.Context(), c.photos, c.read)
			require.NoError(t, err)
			require.Equal(t, c.afresh().photos, c.photos)
			for _, p := range c.photos {
				if !slices.Contains(changed, p) {
					require.Equal(t, before[p.ID], *p, "a change was not reported")
				}
			}
		}
		assert.True(t, slices.ContainsFunc(c.photos, func(p *Photo) bool { return p.Original != 0 }))
		assert.True(t, slices.ContainsFunc(c.photos, func(p *Photo) bool { return len(p.Compared) == mostCandidates }))
	}
}

func TestAnUpdateReadsOnlyWhatAChangeTouches(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	c := &collection{t: t}
	for range 2000 {
		c.addFrame(random, 1000)
	}
	c.groups()

	c.reads = 0
	_, changed, err := Update(c.t.Context(), c.photos, c.read)
	require.NoError(t, err)
	assert.Empty(t, changed)
	assert.Zero(t, c.reads)

	c.addFrame(random, 1000)
	c.groups()
	assert.Less(t, c.reads, 60)
}

func TestBucketsFindWhatReadingTheWholeTableFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	var photos table
	for range 1500 {
		sketch := newSketch(frames.Signature(random, 300))
		photos.add(&entry{Photo: &Photo{Width: 30 + random.IntN(20), Height: 30, Sketch: sketch}})
	}
	for _, e := range photos.entries[:300] {
		photos.scans = 0
		scanned := photos.nearest(e)
		photos.scans = mostScans
		require.Equal(t, scanned, photos.nearest(e))
		require.Equal(t, mostScans, photos.scans, "the buckets were not used")
	}
}
