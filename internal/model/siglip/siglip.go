// Package siglip is SigLIP-base, which embeds pictures and phrases so that a phrase lies near the pictures that it
// describes.
package siglip

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/x448/float16"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// An embedding is Width little-endian float16 values, in Size bytes. Its length is one.
const (
	Width = 768
	Size  = 2 * Width
)

const (
	side      = 224
	patchSide = 16
	patches   = side / patchSide
	// perPass pictures or phrases are embedded together. More would take memory and gain no speed on a CPU.
	perPass = 8
)

// Version changes whenever the same box or phrase could get another embedding, rounding aside.
var Version = hub.SigLIP.Version() + " crops"

// A Model is safe for concurrent use. Each call computes on one thread.
type Model struct {
	towers struct {
		Vision visionTower `weights:"vision_model"`
		Text   textTower   `weights:"text_model"`
	}
	tokenizer *tokenizer
	options   torch.Options
	store     torch.Store
}

// Load reads the model, downloading it if need be. It multiplies in bfloat16 on hardware that can.
func Load(ctx context.Context, from hub.Hub) (*Model, error) {
	options := torch.Frozen()
	options.Mixed = options.Mixed || options.Device != torch.CPU
	return load(ctx, from, options)
}

func load(ctx context.Context, from hub.Hub, options torch.Options) (*Model, error) {
	vocabulary, err := from.Path(ctx, hub.SigLIP, hub.Tokenizer)
	if err != nil {
		return nil, err
	}
	path, err := from.Path(ctx, hub.SigLIP, hub.Weights)
	if err != nil {
		return nil, err
	}
	m := &Model{options: options}
	m.tokenizer, err = readTokenizer(vocabulary)
	if err != nil {
		return nil, err
	}
	return m, torch.WithWeights(path, options, func(s *torch.Scope, weights torch.Source) {
		m.store.LoadFrozen(s, asLinearLayers(weights), "", &m.towers)
	})
}

// asLinearLayers reads the patches' convolution as the matrix that it is, and splits the pooling head's joint
// projection in three.
func asLinearLayers(weights torch.Source) torch.Source {
	const pooling = "vision_model.head.attention."
	return func(s *torch.Scope, name string) (torch.Tensor, bool) {
		for i, part := range []string{"q_proj.", "k_proj.", "v_proj."} {
			if kind, found := strings.CutPrefix(name, pooling+part); found {
				joint, ok := weights(s, pooling+"in_proj_"+kind)
				if !ok {
					return joint, false
				}
				return joint.Narrow(0, i*Width, Width), true
			}
		}
		t, ok := weights(s, name)
		if ok && strings.HasSuffix(name, "patch_embedding.weight") {
			t = t.Reshape(Width, -1)
		}
		return t, ok
	}
}

// Boxes embeds the crop of each box.
func (m *Model) Boxes(image *photo.Image, boxes []geom.Box) ([]byte, error) {
	var embeddings []byte
	for some := range slices.Chunk(boxes, perPass) {
		var pixels []byte
		for _, box := range some {
			crop, err := squareCrop(image, box)
			if err != nil {
				return nil, fmt.Errorf("box %v: %w", box, err)
			}
			pixels = append(pixels, crop.Pixels...)
		}
		err := torch.Run(m.options, func(s *torch.Scope) {
			pictures := s.Bytes(pixels, len(some), side, side, 3)
			embeddings = append(embeddings, m.towers.Vision.forward(pictures).UnitRows().Halves()...)
		})
		if err != nil {
			return nil, err
		}
	}
	return embeddings, nil
}

// squareCrop stretches a box to the model's input, as its training pictures were. A box that covers no pixel stands
// for the whole photo.
func squareCrop(image *photo.Image, box geom.Box) (*photo.Image, error) {
	region := box.Pixels(image.Width, image.Height)
	if region.Empty() {
		region = image.Bounds()
	}
	return image.Resize(region, side, side)
}

// Phrases embeds each phrase.
func (m *Model) Phrases(phrases []string) ([]byte, error) {
	var embeddings []byte
	for some := range slices.Chunk(phrases, perPass) {
		var tokens []int
		for _, phrase := range some {
			tokens = append(tokens, m.tokenizer.encode(phrase)...)
		}
		err := torch.Run(m.options, func(s *torch.Scope) {
			embeddings = append(embeddings, m.towers.Text.forward(s, tokens).UnitRows().Halves()...)
		})
		if err != nil {
			return nil, err
		}
	}
	return embeddings, nil
}

// Cosine compares two embeddings.
func Cosine(a, b []byte) (cosine float64) {
	value := func(half []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(half)).Float32() }
	for i := 0; i < Size; i += 2 {
		cosine += float64(value(a[i:]) * value(b[i:]))
	}
	return cosine
}
