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
	"waldo/internal/model/resample"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// FeatureWidth is the length of a box's feature vector.
const FeatureWidth = 2048

const (
	personClass = 1
	minScore    = 0.5
	sameIoU     = 0.5
	inputPixels = 416 * 576
	longestSide = 1333
	cellSide    = 32
)

// Version changes whenever the same box of the same photo could get other features. Datasets and trained models record
// it, so its text stays as they have it, although the score has no bearing on features.
var Version = fmt.Sprintf("%s pixels=%d score=0.8", hub.Detector.Version(), inputPixels)

// BoxVersion changes whenever the same photo could get other boxes.
const BoxVersion = "boxes=3"

// A Detector is safe for concurrent use. On a CPU each call computes on one thread, and a GPU takes calls in batches.
type Detector struct {
	backbone resnet
	head     detr
	options  torch.Options
	store    torch.Store
	batcher  batcher
}

// Load reads the model, downloading it if need be.
func Load(ctx context.Context, from hub.Hub) (*Detector, error) {
	return load(ctx, from, torch.Frozen())
}

func load(ctx context.Context, from hub.Hub, options torch.Options) (*Detector, error) {
	path, err := from.Path(ctx, hub.Detector, hub.Weights)
	if err != nil {
		return nil, err
	}
	d := &Detector{options: options}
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

// A Detection is one pass of the detector over a photo.
type Detection struct {
	// Boxes has one box for each person who is more likely there than not, the surest first.
	Boxes []geom.Box

	cells         []float32 // the backbone's output
	rows, columns int
	options       torch.Options
}

// Detect looks for people in a photo.
func (d *Detector) Detect(m *photo.Image) (Detection, error) { return d.run(m, true) }

// Features describes boxes that were found some other way.
func (d *Detector) Features(m *photo.Image, boxes []geom.Box) ([]byte, error) {
	detection, err := d.run(m, false)
	if err != nil {
		return nil, err
	}
	return detection.Features(boxes)
}

// Features gives FeatureWidth little-endian float16 values for each box of the photo.
func (d Detection) Features(boxes []geom.Box) (features []byte, err error) {
	if len(boxes) == 0 {
		return nil, nil
	}
	err = torch.Run(d.options, func(s *torch.Scope) {
		pooling := s.Floats(coverage(boxes, d.rows, d.columns), len(boxes), d.rows*d.columns)
		features = pooling.MatMul(s.Floats(d.cells, d.rows*d.columns, FeatureWidth)).Halves()
	})
	return features, err
}

func (d *Detector) run(m *photo.Image, withBoxes bool) (Detection, error) {
	factor := min(math.Sqrt(inputPixels/float64(m.Width*m.Height)), longestSide/float64(max(m.Width, m.Height)))
	// Whole cells leave few input sizes, each with kernels compiled once.
	side := func(pixels int) int { return cellSide * max(int(math.Round(float64(pixels)*factor/cellSide)), 1) }
	input, err := resample.Resize(m, m.Bounds(), side(m.Width), side(m.Height))
	if err != nil {
		return Detection{}, err
	}
	r := &request{input: input, withBoxes: withBoxes}
	if d.options.Device == torch.CPU {
		d.pass([]*request{r})
	} else {
		d.batcher.serve(r, d.pass)
	}
	return r.detection, r.err
}

// pass answers requests that go together.
func (d *Detector) pass(batch []*request) {
	var inputs []*photo.Image
	for _, r := range batch {
		inputs = append(inputs, r.input)
	}
	share := func(values []float32, i int) []float32 {
		return values[i*len(values)/len(batch) : (i+1)*len(values)/len(batch)]
	}
	err := torch.Run(d.options, func(s *torch.Scope) {
		grid, rows, columns := d.grid(s, inputs...)
		var odds, shapes []float32
		if batch[0].withBoxes {
			logits, boxes := d.head.forward(grid, rows, columns)
			odds, shapes = logits.Softmax(-1).Values(), boxes.Values()
		}
		cells := grid.Values()
		for i, r := range batch {
			boxes := merge(candidates(share(odds, i), share(shapes, i)))
			r.detection = Detection{boxes, share(cells, i), rows, columns, d.options}
		}
	})
	for _, r := range batch {
		r.err = err
	}
}

// grid is the backbone's output, a row for each cell of each photo. The photos have one size.
func (d *Detector) grid(s *torch.Scope, photos ...*photo.Image) (cells torch.Tensor, rows, columns int) {
	var pixels []byte
	for _, m := range photos {
		pixels = append(pixels, m.Pixels...)
	}
	mean, spread := [3]float32{255 * 0.485, 255 * 0.456, 255 * 0.406}, [3]float32{255 * 0.229, 255 * 0.224, 255 * 0.225}
	x := d.backbone.forward(s.Images(pixels, len(photos), photos[0].Height, photos[0].Width, mean, spread))
	shape := x.Shape()
	return x.Permute(0, 2, 3, 1).Reshape(-1, FeatureWidth), shape[2], shape[3]
}

// candidates reads the boxes of the queries that may have found a person.
func candidates(odds, shapes []float32) []geom.Box {
	const leastScore = 0.05
	var boxes []geom.Box
	for query := range len(shapes) / 4 {
		shape := shapes[4*query:]
		x, y, w, h := float64(shape[0]), float64(shape[1]), float64(shape[2]), float64(shape[3])
		score := float64(odds[query*classes+personClass])
		box := geom.Box{X1: x - w/2, Y1: y - h/2, X2: x + w/2, Y2: y + h/2, Score: score}.Clipped()
		if score >= leastScore && box.Area() > 0 {
			boxes = append(boxes, box)
		}
	}
	slices.SortStableFunc(boxes, surestFirst)
	return boxes
}

func surestFirst(a, b geom.Box) int { return cmp.Compare(b.Score, a.Score) }

// merge keeps one box a person. The queries that found the same person vote on where its edges are.
func merge(candidates []geom.Box) []geom.Box {
	var kept, merged []geom.Box
	for _, box := range candidates {
		same := func(other geom.Box) bool { return box.IoU(other) > sameIoU }
		if box.Score < minScore || slices.ContainsFunc(kept, same) {
			continue
		}
		kept = append(kept, box)
		voters := slices.DeleteFunc(slices.Clone(candidates), func(other geom.Box) bool { return !same(other) })
		merged = append(merged, vote(voters))
	}
	slices.SortStableFunc(merged, surestFirst)
	return merged
}

// vote gives the weighted mean of one person's boxes. DETR splits its confidence among the queries that find the same
// person, so the score is the chance that any of them is right.
func vote(boxes []geom.Box) geom.Box {
	allWrong := 1.0
	var x1, y1, x2, y2, total float64
	for _, b := range boxes {
		x1, y1, x2, y2, total = x1+b.Score*b.X1, y1+b.Score*b.Y1, x2+b.Score*b.X2, y2+b.Score*b.Y2, total+b.Score
		allWrong *= 1 - b.Score
	}
	return geom.Box{X1: x1 / total, Y1: y1 / total, X2: x2 / total, Y2: y2 / total, Score: 1 - allWrong}.Clipped()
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
