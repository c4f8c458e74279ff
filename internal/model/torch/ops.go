package torch

// #include "bridge.h"
import "C"

import "github.com/sugarme/gotch/libtch"

type out = *libtch.Ctensor

func (t Tensor) unary(call func(out, libtch.Ctensor)) Tensor {
	return t.scope.op(func(o out) { call(o, t.c()) })
}

func (t Tensor) binary(call func(out, libtch.Ctensor, libtch.Ctensor), other Tensor) Tensor {
	return t.scope.op(func(o out) { call(o, t.c(), other.c()) })
}

func (t Tensor) withScalar(call func(out, libtch.Ctensor, libtch.Cscalar), value float64) Tensor {
	scalar := libtch.AtsFloat(value)
	defer libtch.AtsFree(scalar)
	return t.scope.op(func(o out) { call(o, t.c(), scalar) })
}

func (t Tensor) as(k kind) Tensor {
	return t.scope.op(func(o out) { libtch.AtgTotype(o, t.c(), int32(k)) })
}

// Float converts to float32.
func (t Tensor) Float() Tensor {
	if t.isQuantized() {
		return t.as(kindFloat32).Shift(float64(-t.zero)).Scale(float64(t.step))
	}
	return t.as(kindFloat32)
}

// TypeOf converts to the element type of another tensor.
func (t Tensor) TypeOf(other Tensor) Tensor { return t.binary(libtch.AtgTypeAs, other) }

// Tanh is the hyperbolic tangent.
func (t Tensor) Tanh() Tensor { return t.unary(libtch.AtgTanh) }

// Add is the element-wise sum, with broadcasting.
func (t Tensor) Add(other Tensor) Tensor { return t.binary(libtch.AtgAdd, other) }

// Sub is the element-wise difference, with broadcasting.
func (t Tensor) Sub(other Tensor) Tensor { return t.binary(libtch.AtgSub, other) }

// Mul is the element-wise product, with broadcasting.
func (t Tensor) Mul(other Tensor) Tensor { return t.binary(libtch.AtgMul, other) }

// MatMul is the matrix product over the last two dimensions.
func (t Tensor) MatMul(other Tensor) Tensor { return t.binary(libtch.AtgMatmul, other) }

// Scale multiplies every element by a number.
func (t Tensor) Scale(factor float64) Tensor { return t.withScalar(libtch.AtgMulScalar, factor) }

// Shift adds a number to every element.
func (t Tensor) Shift(amount float64) Tensor { return t.withScalar(libtch.AtgAddScalar, amount) }

// ReLU is max(x, 0).
func (t Tensor) ReLU() Tensor { return t.unary(libtch.AtgRelu) }

// GELU is the exact Gaussian error linear unit.
func (t Tensor) GELU() Tensor { return t.scope.ownRaw(C.waldo_gelu(t.raw())) }

// Sigmoid is 1 / (1 + exp(-x)).
func (t Tensor) Sigmoid() Tensor { return t.unary(libtch.AtgSigmoid) }

// LogSigmoid is the logarithm of the sigmoid, without overflow.
func (t Tensor) LogSigmoid() Tensor { return t.unary(libtch.AtgLogSigmoid) }

// Exp is the exponential.
func (t Tensor) Exp() Tensor { return t.unary(libtch.AtgExp) }

// Rsqrt is one over the square root.
func (t Tensor) Rsqrt() Tensor { return t.unary(libtch.AtgRsqrt) }

// Softmax normalises along a dimension.
func (t Tensor) Softmax(dimension int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgSoftmax(o, t.c(), int64(dimension), int32(kindFloat32)) })
}

// LogSoftmax is the logarithm of the softmax along a dimension.
func (t Tensor) LogSoftmax(dimension int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgLogSoftmax(o, t.c(), int64(dimension), int32(kindFloat32)) })
}

// Sum adds up every element.
func (t Tensor) Sum() Tensor {
	return t.scope.op(func(o out) { libtch.AtgSum(o, t.c(), int32(kindFloat32)) })
}

// SumAlong adds up one dimension, and leaves it with size one.
func (t Tensor) SumAlong(dimension int) Tensor {
	return t.scope.op(func(o out) {
		libtch.AtgSumDimIntlist(o, t.c(), []int64{int64(dimension)}, 1, 1, int32(kindFloat32))
	})
}

// UnitRows scales each vector along the last dimension to length one.
func (t Tensor) UnitRows() Tensor { return t.Mul(t.Mul(t).SumAlong(-1).Shift(1e-16).Rsqrt()) }

// Reshape keeps the elements' order. One size may be -1.
func (t Tensor) Reshape(shape ...int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgReshape(o, t.c(), longs(shape), len(shape)) })
}

// Permute reorders the dimensions.
func (t Tensor) Permute(dimensions ...int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgPermute(o, t.c(), longs(dimensions), len(dimensions)) })
}

// Transpose swaps the last two dimensions.
func (t Tensor) Transpose() Tensor {
	return t.scope.op(func(o out) { libtch.AtgTranspose(o, t.c(), -1, -2) })
}

// Narrow is a window of one dimension.
func (t Tensor) Narrow(dimension, start, length int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgNarrow(o, t.c(), int64(dimension), int64(start), int64(length)) })
}

// Rows selects along the first dimension, in the order given.
func (t Tensor) Rows(indices Tensor) Tensor {
	return t.scope.op(func(o out) { libtch.AtgIndexSelect(o, t.c(), 0, indices.c()) })
}

// Concat joins tensors along a dimension.
func Concat(dimension int, first Tensor, rest ...Tensor) Tensor {
	parts := []libtch.Ctensor{first.c()}
	for _, part := range rest {
		parts = append(parts, part.c())
	}
	return first.scope.op(func(o out) { libtch.AtgCat(o, parts, len(parts), int64(dimension)) })
}

// Dropout zeroes elements at random in a training scope, and does nothing in any other.
func (t Tensor) Dropout(probability float64) Tensor {
	if t.scope.dropout(probability) == 0 {
		return t
	}
	if t.scope.options.Device == CPU {
		return t.scope.ownRaw(C.waldo_dropout(t.raw(), C.double(probability)))
	}
	return t.scope.op(func(o out) { libtch.AtgDropout(o, t.c(), probability, 1) })
}

func (s *Scope) dropout(probability float64) float64 {
	return probability * float64(bit(s.options.Training))
}

// AveragePool takes the mean of each square tile of an image batch.
func (t Tensor) AveragePool(size int) Tensor {
	return t.scope.op(func(o out) {
		libtch.AtgAvgPool2d(o, t.c(), twice(size), 2, twice(size), 2, twice(0), 2, 0, 1, 0, 1)
	})
}

// Pad adds channels, rows and columns of zeros after those of an image batch.
func (t Tensor) Pad(channels, rows, columns int) Tensor {
	return t.scope.op(func(o out) {
		libtch.AtgConstantPadNd(o, t.c(), longs([]int{0, columns, 0, rows, 0, channels}), 6)
	})
}

// Flip reverses a dimension.
func (t Tensor) Flip(dimension int) Tensor {
	return t.scope.op(func(o out) { libtch.AtgFlip(o, t.c(), []int64{int64(dimension)}, 1) })
}

func twice(value int) []int64 { return []int64{int64(value), int64(value)} }
