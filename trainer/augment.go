package trainer

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// augmented loads a shard of the training split, and varies each of its samples.
func (p *prepared) augmented(ctx context.Context, index int, kinds []string, seed uint64) ([]*Input, error) {
	inputs, err := p.get(dataset.Train, index)
	if err != nil || len(kinds) == 0 {
		return inputs, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetches)
	for i, in := range inputs {
		change := drawAugmentation(kinds, rand.New(rand.NewPCG(seed, uint64(i))))
		// A mirror would make the caption false.
		change.flip = change.flip && !in.Reading.Stated()
		group.Go(func() error { return p.apply(ctx, change, in) })
	}
	return inputs, group.Wait()
}

// apply computes again whichever of the boxes' features the input has, if the pixels change.
func (p *prepared) apply(ctx context.Context, change augmentation, in *Input) error {
	in.Boxes = change.mirror(in.Boxes)
	if change.flip || change.tint != nil {
		again := needs{detector: in.DetectorFeatures != nil, undescribed: in.BoxEmbeddings != nil}
		in.DetectorFeatures = nil
		image := sync.OnceValues(func() (*photo.Image, error) {
			image, err := p.image(ctx, in)
			if err == nil {
				change.repaint(image)
			}
			return image, err
		})
		if err := (extraction{p.Extract, again, imageFeatures{}, image}).completeBoxes(ctx, in); err != nil {
			return err
		}
	}
	in.Boxes = change.shift(in.Boxes)
	return nil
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
