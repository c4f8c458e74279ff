package detect

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/model/hub"
	"waldo/internal/photo"
	"waldo/internal/testenv"
)

func TestPhotosOfOneSizeThatWaitGoTogether(t *testing.T) {
	var (
		b       batcher
		sizes   []int
		callers sync.WaitGroup
	)
	const count = gpuBatch + 3
	b.device.Lock()
	for i := range count {
		r := &request{input: &photo.Image{Width: 1 + min(i, 1), Height: 1}}
		callers.Go(func() { b.serve(r, func(batch []*request) { sizes = append(sizes, len(batch)) }) })
	}
	for waiting := 0; waiting < count; runtime.Gosched() {
		b.mutex.Lock()
		waiting = len(b.waiting)
		b.mutex.Unlock()
	}
	b.device.Unlock()
	callers.Wait()
	assert.ElementsMatch(t, []int{1, gpuBatch, 2}, sizes)
}

func TestABatchFindsWhatEachPhotoDoesAlone(t *testing.T) {
	d, err := Load(t.Context(), hub.Hub{})
	require.NoError(t, err)
	var together []*request
	for _, file := range [][]byte{testenv.EmptyPicture(1), testenv.PersonPicture(0)} {
		m, err := photo.Decode(file)
		require.NoError(t, err)
		m, err = m.Resize(m.Bounds(), 352, 288)
		require.NoError(t, err)
		together = append(together, &request{input: m, withBoxes: true})
	}
	d.pass(together)
	for i, r := range together {
		alone := &request{input: r.input, withBoxes: true}
		d.pass([]*request{alone})
		require.NoError(t, r.err)
		require.Len(t, r.detection.Boxes, len(alone.detection.Boxes))
		for box, want := range alone.detection.Boxes {
			assert.Greater(t, r.detection.Boxes[box].IoU(want), 0.99)
		}
		assert.InDeltaSlice(
			t,
			alone.detection.cells[:FeatureWidth],
			r.detection.cells[:FeatureWidth],
			1e-3,
			"photo %d",
			i,
		)
	}
	assert.NotEmpty(t, together[1].detection.Boxes)
}
