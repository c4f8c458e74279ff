// Package dlib has dlib's face detector, landmarks and embedder, which set-up installs. The two networks run
// here. Each model is safe for concurrent use, and each call computes on one thread.
package dlib

import (
	"cmp"
	"image"
	"slices"

	"waldo/internal/model/torch"
	"waldo/internal/photo"
)

// A Detector is dlib's CNN face detector at one scale: it scores a window every 8 pixels.
type Detector struct {
	options torch.Options
	store   torch.Store
	hidden  []*torch.Convolution
	score   *torch.Convolution
}

// Window is the side of the faces that the detector finds, in pixels.
const Window = 80

const (
	windowStep  = 8
	firstCentre = 14
)

// LoadDetector reads the model.
func LoadDetector() (*Detector, error) {
	d := &Detector{options: torch.Frozen()}
	return d, readNetwork("mmod_human_face_detector.dat", d.options, &d.store, d.read)
}

func (d *Detector) read(l *layers) {
	for i, channels := range []int{16, 32, 32, 45, 45, 45} {
		d.hidden = append(d.hidden, l.convolution(channels, 5, 2-i/3, batchNorm))
	}
	d.score = l.convolution(1, 9, 1, nil)
	d.score.FloatResult = true
}

// A Detection is a window that holds a face. Its score is above zero.
type Detection struct {
	Window image.Rectangle
	Score  float32
}

// Detect gives the best window of each face that is about the window's size.
func (d *Detector) Detect(m *photo.Image) (found []Detection, err error) {
	err = torch.Run(d.options, func(s *torch.Scope) { found = d.find(s, m) })
	return found, err
}

func (d *Detector) find(s *torch.Scope, m *photo.Image) []Detection {
	// Whole cells leave few input sizes, each with kernels compiled once.
	const cell = 32
	x := input(s, m.Pixels, 1, m.Height, m.Width).Pad(0, (cell-m.Height%cell)%cell, (cell-m.Width%cell)%cell)
	// In 8 bits, this network's scores are off by a third.
	x = x.Rounded()
	x = torch.Fold(x, len(d.hidden), func(i int, x torch.Tensor) torch.Tensor { return d.hidden[i].ThenReLU(x) })
	x = d.score.Forward(x)
	var candidates, kept []Detection
	columns := x.Shape()[3]
	for i, score := range x.Values() {
		if score > 0 {
			centre := image.Pt(i%columns, i/columns).Mul(windowStep).Add(image.Pt(firstCentre, firstCentre))
			candidates = append(candidates, Detection{image.Rectangle{centre, centre}.Inset(-Window / 2), score})
		}
	}
	slices.SortStableFunc(candidates, func(a, b Detection) int { return cmp.Compare(b.Score, a.Score) })
	for _, c := range candidates {
		middle := c.Window.Inset(Window / 4)
		if !slices.ContainsFunc(kept, func(k Detection) bool { return k.Window.Inset(Window / 4).Overlaps(middle) }) {
			kept = append(kept, c)
		}
	}
	return kept
}
