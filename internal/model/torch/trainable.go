package torch

// #include "bridge.h"
import "C"

import (
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// hasVNNI reports whether 8-bit products use AVX-512 VNNI. They are then off by about 1%, and on AVX2 by 2%.
func hasVNNI() bool { return Load() == nil && C.waldo_has_vnni() != 0 }

// largeOnCPU reports whether a layer that is not frozen is worth a kernel of the bridge's. Rounding errors average out
// only over many numbers, and only there is time to be saved.
func (l *Linear) largeOnCPU(x Tensor) bool {
	const wide = 512
	s := x.scope
	return l.frozen == nil && s.options.Device == CPU && len(x.Shape()) == 2 &&
		slices.Min(s.Use(l.Weight).Shape()) >= wide
}

// allRound reports whether each of the layers would round its product with x to 8 bits.
func allRound(x Tensor, layers ...*Linear) bool {
	return x.scope.options.Mixed && !slices.ContainsFunc(layers, func(l *Linear) bool { return !l.largeOnCPU(x) })
}

// affine applies a layer that is not frozen.
func (l *Linear) affine(x Tensor) Tensor {
	switch {
	case allRound(x, l):
		return applyRounded(x, l)[0]
	case l.largeOnCPU(x):
		return x.scope.ownRaw(C.waldo_exact_linear(x.raw(), l.Weight.raw(), l.Bias.raw()))
	default:
		return x.scope.op(func(o out) { libtch.AtgLinear(o, x.c(), l.Weight.c(), l.Bias.c()) })
	}
}

// ApplyEach gives each layer's output for the same input.
func ApplyEach(x Tensor, layers ...*Linear) []Tensor {
	if allRound(x, layers...) {
		return applyRounded(x, layers...)
	}
	outputs := make([]Tensor, len(layers))
	for i, l := range layers {
		outputs[i] = l.Forward(x)
	}
	return outputs
}

func applyRounded(x Tensor, layers ...*Linear) []Tensor {
	var weights, biases []Param
	for _, l := range layers {
		weights, biases = append(weights, l.Weight), append(biases, l.Bias)
	}
	raw := make([]unsafe.Pointer, len(layers))
	C.waldo_rounded_linears(x.raw(), pointers(weights), pointers(biases), C.int(len(layers)), &raw[0])
	outputs := make([]Tensor, len(layers))
	for i := range outputs {
		outputs[i] = x.scope.ownRaw(raw[i])
	}
	return outputs
}

// FeedForward is down(GELU(up(x))).
func FeedForward(x Tensor, up, down *Linear) Tensor {
	if !allRound(x, up, down) {
		return down.Forward(up.Then(GELU, x))
	}
	return x.scope.ownRaw(
		C.waldo_rounded_feed_forward(x.raw(), up.Weight.raw(), up.Bias.raw(), down.Weight.raw(), down.Bias.raw()))
}

// Residual normalises x plus a branch's output, after dropout on the branch. Both are matrices whose width is a
// multiple of 64.
func (n *LayerNorm) Residual(x, branch Tensor, dropout, epsilon float64) Tensor {
	s := x.scope
	if !s.options.Training || s.options.Device != CPU {
		return n.Forward(x.Add(branch.Dropout(dropout)), epsilon)
	}
	return s.ownRaw(C.waldo_residual_norm(
		x.raw(), branch.raw(), n.Weight.raw(), n.Bias.raw(), C.double(dropout), C.double(epsilon)))
}
