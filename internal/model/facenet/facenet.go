// Package facenet embeds faces with FaceNet (Schroff et al., 2015), as David Sandberg trained it on VGGFace2.
package facenet

import (
	"context"
	_ "embed"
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

//go:embed ranges.json
var ranges []byte

// An Embedder is safe for concurrent use. Each call computes on one thread.
type Embedder struct {
	network network
	options torch.Options
	store   torch.Store
}

// Load reads the model, downloading it if need be. It refuses a file that does not give the known answer.
func Load(ctx context.Context, from hub.Hub) (*Embedder, error) {
	return load(ctx, from, torch.Frozen())
}

func load(ctx context.Context, from hub.Hub, options torch.Options) (*Embedder, error) {
	path, err := from.Path(ctx, hub.FaceNet, hub.FaceNetFile)
	if err != nil {
		return nil, err
	}
	e := &Embedder{options: torch.Options{Device: options.Device}}
	err = e.read(path, options)
	if errors.Is(err, hub.ErrWrongFile) {
		err = fmt.Errorf("%s: %w; delete it and fetch it again", path, err)
	}
	if err != nil {
		e.store.Close()
		return nil, err
	}
	return e, nil
}

func (e *Embedder) read(path string, options torch.Options) error {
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
	// The answer is known in float32, so the weights are rounded only afterwards.
	if err := e.check(); err != nil {
		return err
	}
	e.options = options
	return torch.Run(e.options, func(s *torch.Scope) { e.store.Quantize(s, ranges) })
}

// Embed gives an embedding of length one for each crop of RGB pixels: the mean of the crop's and its mirror image's.
func (e *Embedder) Embed(crops [][]byte) ([][]float32, error) {
	const facesAtOnce = 4
	var embeddings [][]float32
	for batch := range slices.Chunk(crops, facesAtOnce) {
		var values []float32
		err := torch.Run(e.options, func(s *torch.Scope) {
			pixels := slices.Concat(batch...)
			both := e.network.forward(standardise(s, append(pixels, mirrored(pixels)...))).UnitRows()
			values = both.Reshape(2, -1, Width).SumAlong(0).UnitRows().Values()
		})
		if err != nil {
			return nil, err
		}
		embeddings = slices.AppendSeq(embeddings, slices.Chunk(values, Width))
	}
	return embeddings, nil
}

// standardise scales the pixels of some crops as in training.
func standardise(s *torch.Scope, pixels []byte) torch.Tensor {
	mean, spread := [3]float32{127.5, 127.5, 127.5}, [3]float32{128, 128, 128}
	return s.Images(pixels, len(pixels)/(3*Side*Side), Side, Side, mean, spread)
}

func mirrored(pixels []byte) []byte {
	mirror := make([]byte, 0, len(pixels))
	for row := range slices.Chunk(pixels, 3*Side) {
		for at := len(row) - 3; at >= 0; at -= 3 {
			mirror = append(mirror, row[at], row[at+1], row[at+2])
		}
	}
	return mirror
}
