package analysis

import (
	"context"

	"waldo/internal/model/siglip"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// EmbedBoxes is [siglip.Model.Boxes].
func (m *Models) EmbedBoxes(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error) {
	model, err := m.appearance.get(ctx, m.Hub, siglip.Load)
	if err != nil {
		return nil, err
	}
	defer m.takeCore(ctx, "appearance")()
	return model.Boxes(image, boxes)
}

// EmbedPhrases is [siglip.Model.Phrases].
func (m *Models) EmbedPhrases(ctx context.Context, phrases []string) ([]byte, error) {
	model, err := m.appearance.get(ctx, m.Hub, siglip.Load)
	if err != nil {
		return nil, err
	}
	defer m.takeCore(ctx, "appearance")()
	return model.Phrases(phrases)
}
