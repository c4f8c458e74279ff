// Package yunet finds every face of a photo in one pass, with YuNet (Wu, Peng and Yu, 2023).
package yunet

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"

	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// A Detector is safe for concurrent use. Each call computes on one thread.
type Detector struct {
	network network
	options torch.Options
	store   torch.Store
}

// A Face is a detection, in 0..1 of the image. It may reach outside the image.
type Face struct {
	Box geom.Box
	// Landmarks are the eye on the image's left, the other eye, the tip of the nose, and the corners of the mouth.
	Landmarks [5][2]float64
}

// Load reads the model, downloading it if need be.
func Load(ctx context.Context, from hub.Hub) (*Detector, error) {
	return load(ctx, from, torch.Frozen())
}

func load(ctx context.Context, from hub.Hub, options torch.Options) (*Detector, error) {
	path, err := from.Path(ctx, hub.YuNet, hub.YuNetFile)
	if err != nil {
		return nil, err
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &Detector{options: options}
	err = torch.Run(d.options, func(s *torch.Scope) { d.network.load(s, &d.store, readConvolutions(file)) })
	return d, err
}

// Detect gives the faces with at least a score, the surest first. The model knows faces of 10 to 300 pixels.
func (d *Detector) Detect(m *photo.Image, leastScore float64) ([]Face, error) {
	var grids [3]grid
	err := torch.Run(d.options, func(s *torch.Scope) {
		grids = d.network.forward(s.PaddedImage(m.Pixels, m.Height, m.Width, strides[2]))
	})
	var candidates []Face
	for i, g := range grids {
		stride := float64(strides[i])
		candidates = append(candidates, g.faces(stride/float64(m.Width), stride/float64(m.Height), leastScore)...)
	}
	return suppress(candidates), err
}

// faces decodes the cells with at least a score.
func (g grid) faces(cellWidth, cellHeight, leastScore float64) []Face {
	var faces []Face
	chance := func(logit float32) float64 { return 1 / (1 + math.Exp(float64(-logit))) }
	for cell := range len(g.cells) / cellNumbers {
		numbers := g.cells[cell*cellNumbers:]
		score := math.Sqrt(chance(numbers[classAt]) * chance(numbers[objectAt]))
		if score < leastScore {
			continue
		}
		point := func(offset []float32) (x, y float64) {
			x = (float64(cell%g.columns) + float64(offset[0])) * cellWidth
			y = (float64(cell/g.columns) + float64(offset[1])) * cellHeight
			return x, y
		}
		box := numbers[boxAt:]
		x, y := point(box)
		w, h := math.Exp(float64(box[2]))*cellWidth, math.Exp(float64(box[3]))*cellHeight
		face := Face{Box: geom.Box{X1: x - w/2, Y1: y - h/2, X2: x + w/2, Y2: y + h/2, Score: score}}
		for i := range face.Landmarks {
			face.Landmarks[i][0], face.Landmarks[i][1] = point(numbers[landmarksAt+2*i:])
		}
		faces = append(faces, face)
	}
	return faces
}

// suppress keeps the surest of the detections of each face.
func suppress(candidates []Face) []Face {
	const sameIoU = 0.3
	slices.SortStableFunc(candidates, func(a, b Face) int { return cmp.Compare(b.Box.Score, a.Box.Score) })
	var kept []Face
	for _, c := range candidates {
		if !slices.ContainsFunc(kept, func(k Face) bool { return k.Box.IoU(c.Box) > sameIoU }) {
			kept = append(kept, c)
		}
	}
	return kept
}
