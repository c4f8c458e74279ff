// Package detect finds people with DETR, and pools each one's features from the same pass.
package detect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// FeatureWidth is the length of a box's feature vector.
const FeatureWidth = 2048

const (
	personClass = 1
	minScore    = 0.8
	sameIoU     = 0.6
	inputPixels = 416 * 576
	longestSide = 1333
	cellSide    = 32
)

// Version changes whenever the same photo could get other boxes or features.
var Version = fmt.Sprintf("%s pixels=%d score=%g", hub.Detector.Version(), inputPixels, minScore)

// A Detector is safe for concurrent use. Each call computes on one thread.
type Detector struct {
	backbone resnet
	head     detr
	options  torch.Options
	store    torch.Store
}

// People are the detections in one photo, from left to right.
type People struct {
	Boxes    []geom.Box
	Features []byte // FeatureWidth little-endian float16 values a box
}

// Load reads the model, downloading it if need be.
func Load(ctx context.Context, from hub.Hub) (*Detector, error) {
	path, err := from.Path(ctx, hub.Detector, hub.Weights)
	if err != nil {
		return nil, err
	}
	d := &Detector{options: torch.Options{Device: torch.BestDevice()}}
	return d, torch.WithWeights(path, d.options, func(s *torch.Scope, weights torch.Source) {
		d.backbone = loadResNet(s, &d.store, weights, "model.backbone.conv_encoder.model.")
		d.store.LoadFrozen(s, projectionAsLinear(weights), "", &d.head)
	})
}

// projectionAsLinear reads the checkpoint's 1×1 convolution as the matrix that it is.
func projectionAsLinear(weights torch.Source) torch.Source {
	return func(s *torch.Scope, name string) (torch.Tensor, bool) {
		t, ok := weights(s, name)
		if ok && strings.HasSuffix(name, "input_projection.weight") {
			t = t.Reshape(width, FeatureWidth)
		}
		return t, ok
	}
}

// Detect finds the people in a photo.
func (d *Detector) Detect(m *photo.Image) (People, error) {
	return d.describe(m, func(cells torch.Tensor, rows, columns int) []geom.Box {
		logits, shapes := d.head.forward(cells, rows, columns)
		return selectPeople(logits.Softmax(-1).Values(), shapes.Values())
	})
}

// Features describes boxes that were found some other way.
func (d *Detector) Features(m *photo.Image, boxes []geom.Box) ([]byte, error) {
	people, err := d.describe(m, func(torch.Tensor, int, int) []geom.Box { return boxes })
	return people.Features, err
}

func (d *Detector) describe(
	m *photo.Image,
	find func(cells torch.Tensor, rows, columns int) []geom.Box,
) (People, error) {
	factor := min(math.Sqrt(inputPixels/float64(m.Width*m.Height)), longestSide/float64(max(m.Width, m.Height)))
	// Whole cells leave few input sizes, each with kernels compiled once.
	side := func(pixels int) int { return cellSide * max(int(math.Round(float64(pixels)*factor/cellSide)), 1) }
	input, err := m.Resize(m.Bounds(), side(m.Width), side(m.Height))
	if err != nil {
		return People{}, err
	}
	var people People
	err = torch.Run(d.options, func(s *torch.Scope) {
		cells, rows, columns := d.grid(s, input)
		people.Boxes = find(cells, rows, columns)
		if len(people.Boxes) > 0 {
			pooling := s.Floats(coverage(people.Boxes, rows, columns), len(people.Boxes), rows*columns)
			people.Features = pooling.MatMul(cells).Halves()
		}
	})
	return people, err
}

// grid is the backbone's output, a row for each cell.
func (d *Detector) grid(s *torch.Scope, m *photo.Image) (cells torch.Tensor, rows, columns int) {
	mean := s.Floats([]float32{255 * 0.485, 255 * 0.456, 255 * 0.406})
	inverseSpread := s.Floats([]float32{1 / (255 * 0.229), 1 / (255 * 0.224), 1 / (255 * 0.225)})
	// Permuting leaves the channels last in memory, where convolutions are fastest.
	x := s.Bytes(m.Pixels, 1, m.Height, m.Width, 3).Sub(mean).Mul(inverseSpread).Permute(0, 3, 1, 2)
	x = d.backbone.forward(x)
	shape := x.Shape()
	return x.Permute(0, 2, 3, 1).Reshape(-1, FeatureWidth), shape[2], shape[3]
}

// selectPeople keeps one confident box a person.
func selectPeople(odds, shapes []float32) []geom.Box {
	var candidates []geom.Box
	for query := range len(shapes) / 4 {
		shape := shapes[4*query:]
		x, y, w, h := float64(shape[0]), float64(shape[1]), float64(shape[2]), float64(shape[3])
		score := float64(odds[query*classes+personClass])
		box := geom.Box{X1: x - w/2, Y1: y - h/2, X2: x + w/2, Y2: y + h/2, Score: score}.Clipped()
		if score >= minScore && box.Area() > 0 {
			candidates = append(candidates, box)
		}
	}
	slices.SortStableFunc(candidates, func(a, b geom.Box) int { return cmp.Compare(b.Score, a.Score) })
	kept := []geom.Box{}
	for _, box := range candidates {
		if !slices.ContainsFunc(kept, func(other geom.Box) bool { return box.IoU(other) > sameIoU }) {
			kept = append(kept, box)
		}
	}
	slices.SortStableFunc(kept, func(a, b geom.Box) int { return cmp.Compare(a.X1, b.X1) })
	return kept
}

// coverage is the share of each box that lies in each cell of the grid.
func coverage(boxes []geom.Box, rows, columns int) []float32 {
	shares := make([]float32, 0, len(boxes)*rows*columns)
	w, h := 1/float64(columns), 1/float64(rows)
	for _, box := range boxes {
		for cell := range rows * columns {
			x, y := float64(cell%columns)*w, float64(cell/columns)*h
			inside := box.Overlap(geom.Box{X1: x, Y1: y, X2: x + w, Y2: y + h})
			shares = append(shares, float32(inside/max(box.Area(), 1e-9)))
		}
	}
	return shares
}
