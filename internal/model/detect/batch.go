package detect

import (
	"slices"
	"sync"

	"waldo/internal/photo"
)

// gpuBatch is the most photos that a GPU takes in one pass. One alone would leave it waiting for kernel launches.
const gpuBatch = 16

// A request is a photo at the detector's size, and what becomes of it.
type request struct {
	input     *photo.Image
	withBoxes bool

	done      bool
	detection Detection
	err       error
}

func (r *request) goesWith(other *request) bool {
	return r.input.Bounds() == other.input.Bounds() && r.withBoxes == other.withBoxes
}

// A batcher joins the requests that arrive while the device is busy. None waits for others to come, and none is padded,
// so a photo's result does not depend on its company.
type batcher struct {
	device  sync.Mutex // also guards the requests' results
	mutex   sync.Mutex
	waiting []*request
}

// serve returns once pass has been called with r, by this goroutine or by another.
func (b *batcher) serve(r *request, pass func([]*request)) {
	b.mutex.Lock()
	b.waiting = append(b.waiting, r)
	b.mutex.Unlock()

	b.device.Lock()
	defer b.device.Unlock()
	if r.done {
		return
	}
	batch := b.take(r)
	pass(batch)
	for _, served := range batch {
		served.done = true
	}
}

// take removes r from those that wait, with as many others as can go with it.
func (b *batcher) take(r *request) []*request {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	batch := []*request{r}
	for _, other := range b.waiting {
		if other != r && other.goesWith(r) && len(batch) < gpuBatch {
			batch = append(batch, other)
		}
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(other *request) bool { return slices.Contains(batch, other) })
	return batch
}
