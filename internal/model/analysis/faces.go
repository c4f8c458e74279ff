package analysis

import (
	"context"
	"errors"
	"fmt"

	"waldo/internal/link"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// faceModels are the two networks of one [link.Model].
type faceModels struct {
	finder   lazy[face.Finder]
	embedder lazy[face.Embedder]
}

func (m *Models) finder(ctx context.Context, model link.Model) (*face.Finder, error) {
	return m.faces[model].finder.get(ctx, m.Hub, func(ctx context.Context, from hub.Hub) (*face.Finder, error) {
		return face.LoadFinder(ctx, from, model)
	})
}

func (m *Models) embedder(ctx context.Context, model link.Model) (*face.Embedder, error) {
	return m.faces[model].embedder.get(ctx, m.Hub, func(ctx context.Context, from hub.Hub) (*face.Embedder, error) {
		return face.LoadEmbedder(ctx, from, model)
	})
}

// A FaceChoice is the best face model that can be had.
type FaceChoice struct {
	Model    link.Model
	Obstacle error // why that is not FaceNet
}

// ChooseFaces takes FaceNet, unless the hub refuses it or cannot be reached, or the folder of models lacks it. Trouble
// that may pass, or a wrong file, is an error: a choice lasts as long as its collection.
func (m *Models) ChooseFaces(ctx context.Context) (FaceChoice, error) {
	return choose(m.CheckFaceNet(ctx))
}

// ChooseFaceFinder is ChooseFaces for work that embeds nothing.
func (m *Models) ChooseFaceFinder(ctx context.Context) (FaceChoice, error) {
	_, err := m.finder(ctx, link.FaceNet)
	return choose(err)
}

// CheckFaceNet loads YuNet and FaceNet.
func (m *Models) CheckFaceNet(ctx context.Context) error {
	if _, err := m.finder(ctx, link.FaceNet); err != nil {
		return err
	}
	_, err := m.embedder(ctx, link.FaceNet)
	return err
}

func choose(obstacle error) (FaceChoice, error) {
	switch {
	case obstacle == nil:
		return FaceChoice{Model: link.FaceNet}, nil
	case errors.Is(obstacle, hub.ErrWrongFile):
		return FaceChoice{}, fmt.Errorf("%w, or use --faces dlib", obstacle)
	case errors.Is(obstacle, hub.ErrUnavailable), errors.Is(obstacle, hub.ErrOffline):
		return FaceChoice{link.Dlib, obstacle}, nil
	}
	return FaceChoice{}, obstacle
}

// EmbedFaces sets the embeddings of an image's faces.
func (m *Models) EmbedFaces(ctx context.Context, image *photo.Image, faces []*geom.Face, model link.Model) error {
	embedder, err := m.embedder(ctx, model)
	if err != nil {
		return err
	}
	defer m.takeCore(ctx, "embeddings")()
	return embedder.Embed(image, faces)
}

// Portrait embeds the main face of an image file. It gives nil if there is none.
func (m *Models) Portrait(ctx context.Context, file []byte, model link.Model) (embedding []float32, err error) {
	finder, err := m.finder(ctx, model)
	if err != nil {
		return nil, err
	}
	embedder, err := m.embedder(ctx, model)
	if err != nil {
		return nil, err
	}
	defer m.takeCore(ctx, "portraits")()
	image, err := photo.Decode(file)
	if err != nil {
		return nil, err
	}
	image, main, err := finder.InPortrait(image)
	if err != nil || main == nil {
		return nil, err
	}
	err = embedder.Embed(image, []*geom.Face{main})
	return main.Embedding, err
}
