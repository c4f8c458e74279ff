package face

import (
	"cmp"
	"image"
	"slices"

	"waldo/internal/model/torch"
	"waldo/internal/photo"
)

// A detector is dlib's CNN face detector at one scale: it scores a window every 8 pixels.
type detector struct {
	hidden []*torch.Convolution
	score  *torch.Convolution
}

const (
	window      = 80
	windowStep  = 8
	firstCentre = 14
)

func (d *detector) read(l *layers) {
	for i, channels := range []int{16, 32, 32, 45, 45, 45} {
		d.hidden = append(d.hidden, l.convolution(channels, 5, 2-i/3, batchNorm))
	}
	d.score = l.convolution(1, 9, 1, nil)
}

// A detection is a window that holds a face. A score above zero is a confident one.
type detection struct {
	window image.Rectangle
	score  float32
}

// find gives the best window of each face that is about the window's size.
func (d *detector) find(s *torch.Scope, m *photo.Image, least float32) []detection {
	// Whole cells leave few input sizes, each with kernels compiled once.
	const cell = 32
	x := input(s, m.Pixels, 1, m.Height, m.Width).Pad(0, (cell-m.Height%cell)%cell, (cell-m.Width%cell)%cell)
	x = torch.Fold(x, len(d.hidden), func(i int, x torch.Tensor) torch.Tensor { return d.hidden[i].ThenReLU(x) })
	x = d.score.Forward(x)
	var candidates, kept []detection
	columns := x.Shape()[3]
	for i, score := range x.Values() {
		if score > least {
			centre := image.Pt(i%columns, i/columns).Mul(windowStep).Add(image.Pt(firstCentre, firstCentre))
			candidates = append(candidates, detection{image.Rectangle{centre, centre}.Inset(-window / 2), score})
		}
	}
	slices.SortStableFunc(candidates, func(a, b detection) int { return cmp.Compare(b.score, a.score) })
	for _, c := range candidates {
		middle := c.window.Inset(window / 4)
		if !slices.ContainsFunc(kept, func(k detection) bool { return k.window.Inset(window / 4).Overlaps(middle) }) {
			kept = append(kept, c)
		}
	}
	return kept
}
