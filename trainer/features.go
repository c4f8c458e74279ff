package trainer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// features reads a sample's stored features, or computes them from its image.
func (d Data) features(ctx context.Context, sample *dataset.Sample, change augmentation) ([]byte, error) {
	if change.flip || change.tint != nil {
		return d.extract(ctx, sample, change)
	}
	if sample.FeaturesKey != "" {
		return d.Source.Object(ctx, sample.FeaturesKey)
	}
	key := fmt.Sprintf("computed/%x", sha256.Sum256(fmt.Append(nil, detect.Version, sample.ImageKey, sample.Boxes)))
	if features, err := d.Cache.Get(ctx, key); !missing(err) {
		return features, err
	}
	features, err := d.extract(ctx, sample, change)
	if err != nil {
		return nil, err
	}
	return features, d.Cache.Write(ctx, key, features)
}

func (d Data) extract(ctx context.Context, sample *dataset.Sample, change augmentation) ([]byte, error) {
	file, err := d.Source.Object(ctx, sample.ImageKey)
	if err != nil {
		return nil, err
	}
	m, err := photo.Decode(file)
	if err != nil {
		return nil, err
	}
	change.repaint(m)
	return d.Extract(ctx, m, change.mirror(sample.Boxes))
}

// An augmentation is one random variation of a sample. The zero value changes nothing.
type augmentation struct {
	flip  bool
	slide *[2]float64 // from 0 to 1: where in the free space the boxes go, across and down
	tint  *[3]float64 // factors for brightness, contrast and saturation
}

func drawAugmentation(kinds []string, random *rand.Rand) augmentation {
	a := augmentation{flip: slices.Contains(kinds, Flip) && random.IntN(2) == 0}
	if slices.Contains(kinds, Translate) {
		a.slide = &[2]float64{random.Float64(), random.Float64()}
	}
	if slices.Contains(kinds, Colour) {
		factor := func() float64 { return 0.8 + 0.4*random.Float64() }
		a.tint = &[3]float64{factor(), factor(), factor()}
	}
	return a
}

func (a augmentation) mirror(boxes []geom.Box) []geom.Box {
	if !a.flip {
		return boxes
	}
	boxes = slices.Clone(boxes)
	for i, b := range boxes {
		boxes[i].X1, boxes[i].X2 = 1-b.X2, 1-b.X1
	}
	return boxes
}

// shift moves all the boxes together, keeping them inside the photo.
func (a augmentation) shift(boxes []geom.Box) []geom.Box {
	if a.slide == nil {
		return boxes
	}
	all := geom.Box{X1: 1, Y1: 1}
	for _, b := range boxes {
		all = geom.Box{X1: min(all.X1, b.X1), Y1: min(all.Y1, b.Y1), X2: max(all.X2, b.X2), Y2: max(all.Y2, b.Y2)}
	}
	dx, dy := a.slide[0]*(1-all.Width())-all.X1, a.slide[1]*(1-all.Height())-all.Y1
	boxes = slices.Clone(boxes)
	for i, b := range boxes {
		boxes[i] = geom.Box{X1: b.X1 + dx, Y1: b.Y1 + dy, X2: b.X2 + dx, Y2: b.Y2 + dy, Score: b.Score}
	}
	return boxes
}

func (a augmentation) repaint(m *photo.Image) {
	if a.flip {
		for row := range slices.Chunk(m.Pixels, 3*m.Width) {
			slices.Reverse(row)
			for pixel := range slices.Chunk(row, 3) {
				slices.Reverse(pixel)
			}
		}
	}
	if a.tint == nil {
		return
	}
	for pixel := range slices.Chunk(m.Pixels, 3) {
		grey := (float64(pixel[0]) + float64(pixel[1]) + float64(pixel[2])) / 3
		for i, value := range pixel {
			saturated := grey + (float64(value)-grey)*a.tint[2]
			pixel[i] = byte(min(max((128+(saturated-128)*a.tint[1])*a.tint[0], 0), 255))
		}
	}
}
