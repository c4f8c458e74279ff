package torch

// #include "bridge.h"
import "C"

import (
	"github.com/sugarme/gotch/libtch"

	"waldo/internal/model/onednn"
)

// Activation follows a layer. On a frozen CPU model it runs in the same pass.
type Activation = onednn.Activation

// The activations that a layer can apply.
const (
	Identity = onednn.Identity
	ReLU     = onednn.ReLU
	GELU     = onednn.GELU
	TanhGELU = onednn.TanhGELU
)

// Linear is x·Wᵀ + b.
type Linear struct {
	Weight Param `weights:"weight"`
	Bias   Param `weights:"bias"`
	frozen *frozenLinear
}

// Forward applies the layer to the last dimension of x.
func (l *Linear) Forward(x Tensor) Tensor { return l.Then(Identity, x) }

// Then applies the layer and an activation.
func (l *Linear) Then(activation Activation, x Tensor) Tensor {
	if l.frozen != nil {
		return l.frozen.apply(l, activation, x)
	}
	switch y := l.affine(x); activation {
	case ReLU:
		return y.ReLU()
	case GELU:
		return y.GELU()
	case TanhGELU:
		return y.scope.ownRaw(C.waldo_gelu_tanh(y.raw()))
	default:
		return y
	}
}

// LayerNorm normalises the last dimension.
type LayerNorm struct {
	Weight Param `weights:"weight"`
	Bias   Param `weights:"bias"`
}

// Forward applies the layer; epsilon is added to the variance.
func (n *LayerNorm) Forward(x Tensor, epsilon float64) Tensor {
	width := longs(x.scope.Use(n.Weight).Shape())
	return x.scope.op(func(o out) { libtch.AtgLayerNorm(o, x.c(), width, 1, n.Weight.c(), n.Bias.c(), epsilon, 0) })
}

// Embedding is a table of vectors.
type Embedding struct {
	Weight Param `weights:"weight"`
}

// Lookup returns one row for each id.
func (e *Embedding) Lookup(s *Scope, ids []int) Tensor { return s.Use(e.Weight).Rows(s.Indices(ids)) }
