package torch

import "github.com/sugarme/gotch/libtch"

// Depthwise convolves each channel of an image batch with its own square filter, and keeps the size.
func (t Tensor) Depthwise(weight, bias Tensor) Tensor {
	shape := weight.Shape()
	channels, padding := int64(shape[0]), twice(shape[3]/2)
	return t.scope.op(func(o out) {
		libtch.AtgConv2d(o, t.c(), weight.c(), bias.c(), twice(1), 2, padding, 2, twice(1), 2, channels)
	})
}

// Upsample doubles the height and width of an image batch by repeating each pixel.
func (t Tensor) Upsample() Tensor {
	shape := t.Shape()
	size := longs([]int{2 * shape[2], 2 * shape[3]})
	return t.scope.op(func(o out) { libtch.AtgUpsampleNearest2d(o, t.c(), size, 2, 0, 1, 0, 1) })
}

// Border adds rows of zeros above and below an image batch, and columns of them on both sides.
func (t Tensor) Border(rows, columns int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgConstantPadNd(o, t.c(), longs([]int{columns, columns, rows, rows}), 4) })
}
