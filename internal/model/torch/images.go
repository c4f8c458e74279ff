package torch

import (
	"github.com/sugarme/gotch/libtch"

	"waldo/internal/model/onednn"
)

// MaxPool takes the largest value in each square window of an image batch. It records no gradient on a CPU.
func (t Tensor) MaxPool(size, stride, padding int) Tensor {
	s := t.scope
	if s.options.Device != CPU {
		return s.op(func(o out) {
			libtch.AtgMaxPool2d(o, t.c(), twice(size), 2, twice(stride), 2, twice(padding), 2, twice(1), 2, 0)
		})
	}
	window := onednn.Window{Size: [2]int{size, size}, Padding: [2]int{padding, padding}, Stride: stride}
	in, input := t.images(onednn.Input)
	y := s.newImages(window.Over(in), t.quantization)
	s.execute(s.compile(onednn.MaxPool{Window: window, In: in}), input, y.serve(onednn.Output))
	return y
}

// JoinChannels concatenates up to four image batches. Quantized ones must come from ReLU, and get the coarsest step.
func JoinChannels(parts ...Tensor) Tensor {
	s := parts[0].scope
	if !parts[0].isQuantized() {
		return Concat(1, parts[0], parts[1:]...)
	}
	var join onednn.Join
	var coarsest quantization
	for _, part := range parts {
		coarsest.step = max(coarsest.step, part.step)
	}
	var arguments []onednn.Argument
	for i, part := range parts {
		role, before := onednn.Part+onednn.Role(i), join.Out.Channels
		own, input := part.images(role)
		arguments = append(arguments, input, s.factors(role, part.step/coarsest.step))
		join.Out, join.Channels[i] = own, own.Channels
		join.Out.Channels += before
	}
	y := s.newImages(join.Out, coarsest)
	s.execute(s.compile(join), append(arguments, y.serve(onednn.Output))...)
	return y
}

// PaddedImage reads RGB pixels as [1, 3, height, width], and adds black below and to the right, up to a multiple of
// some pixels. It is [Tensor.Rounded], which loses nothing of values up to 255.
func (s *Scope) PaddedImage(pixels []byte, height, width, multiple int) Tensor {
	missing := func(pixels int) int { return (multiple - pixels%multiple) % multiple }
	rows := s.fromBytes(pixels, kindUint8, []int{1, 1, height, 3 * width}).Pad(0, missing(height), 3*missing(width))
	return rows.Rounded().Reshape(1, height+missing(height), -1, 3).Permute(0, 3, 1, 2)
}

// Upsample doubles the height and width of an image batch by repeating each pixel.
func (t Tensor) Upsample() Tensor {
	shape := t.Shape()
	size := longs([]int{2 * shape[2], 2 * shape[3]})
	return t.scope.op(func(o out) { libtch.AtgUpsampleNearest2d(o, t.c(), size, 2, 0, 1, 0, 1) })
}

// ResizeRGB resamples rows of RGB pixels on the CPU, with a bicubic filter that widens when it shrinks them.
func ResizeRGB(pixels []byte, width, height, newWidth, newHeight int) ([]byte, error) {
	resized := make([]byte, 3*newWidth*newHeight)
	err := Run(Options{}, func(s *Scope) {
		x := s.fromBytes(pixels, kindUint8, []int{1, height, width, 3}).Permute(0, 3, 1, 2)
		y := s.op(func(o out) {
			libtch.Atg_UpsampleBicubic2dAa(o, x.c(), longs([]int{newHeight, newWidth}), 2, 0, 0, 1, 0, 1)
		})
		y.Permute(0, 2, 3, 1).copyTo(resized, kindUint8)
	})
	return resized, err
}
