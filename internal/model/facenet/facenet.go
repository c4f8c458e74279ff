// Package facenet embeds faces with FaceNet (Schroff et al., 2015), as David Sandberg trained it on VGGFace2.
package facenet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

const (
	// Side is the width and height of a face's crop, in pixels.
	Side = 160
	// Width is the length of an embedding.
	Width = 512
)

// An Embedder is safe for concurrent use. Each call computes on one thread.
type Embedder struct {
	network network
	options torch.Options
	store   torch.Store
}

// Load reads the model, downloading it if need be. It refuses a file that does not give the known answer.
func Load(ctx context.Context, from hub.Hub) (*Embedder, error) {
	path, err := from.Path(ctx, hub.FaceNet, hub.FaceNetFile)
	if err != nil {
		return nil, err
	}
	e := &Embedder{options: torch.Options{Device: torch.BestDevice()}}
	err = e.read(path)
	if errors.Is(err, hub.ErrWrongFile) {
		err = fmt.Errorf("%s: %w; delete it and fetch it again", path, err)
	}
	if err != nil {
		e.store.Close()
		return nil, err
	}
	return e, nil
}

func (e *Embedder) read(path string) error {
	if err := e.options.Device.Check(); err != nil {
		return err
	}
	weights, err := torch.ReadPickle(path)
	if err == nil {
		err = torch.Run(e.options, func(s *torch.Scope) { e.network.load(loader{s, &e.store, weights}) })
	}
	switch {
	case errors.Is(err, torch.ErrGPU):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", hub.ErrWrongFile, err)
	}
	return e.check()
}

// Embed gives an embedding of length one for each crop of RGB pixels: the mean of the crop's and its mirror image's.
func (e *Embedder) Embed(crops [][]byte) ([][]float32, error) {
	const facesAtOnce = 4
	var embeddings [][]float32
	for batch := range slices.Chunk(crops, facesAtOnce) {
		var values []float32
		err := torch.Run(e.options, func(s *torch.Scope) {
			pixels := s.Bytes(slices.Concat(batch...), len(batch), Side, Side, 3)
			both := e.network.forward(standardise(torch.Concat(0, pixels, pixels.Flip(2)))).UnitRows()
			values = both.Reshape(2, -1, Width).SumAlong(0).UnitRows().Values()
		})
		if err != nil {
			return nil, err
		}
		embeddings = slices.AppendSeq(embeddings, slices.Chunk(values, Width))
	}
	return embeddings, nil
}

// standardise scales [faces, Side, Side, 3] as in training, and leaves the channels last in memory.
func standardise(pixels torch.Tensor) torch.Tensor {
	return pixels.Shift(-127.5).Scale(1.0/128).Permute(0, 3, 1, 2)
}
