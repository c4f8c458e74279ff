package torch

// #include "bridge.h"
// static const char *activations[] = {"none", "relu", "gelu", "gelu_tanh"};
// static void *linear(void *x, void *w, void *b, int activation) {
//   return waldo_linear(x, w, b, activations[activation]);
// }
import "C"

import (
	"github.com/sugarme/gotch/libtch"
	"golang.org/x/sys/cpu"
)

// Activation follows a layer. On a frozen CPU model it runs in the same pass.
type Activation int

// The activations that a layer can apply.
const (
	Identity Activation = iota
	ReLU
	GELU
	TanhGELU // GELU's approximation, which some models were trained with
)

// Linear is x·Wᵀ + b.
type Linear struct {
	Weight  Param `weights:"weight"`
	Bias    Param `weights:"bias"`
	packed  bool
	rounded bool // to bfloat16, as its results are
}

// Forward applies the layer to the last dimension of x.
func (l *Linear) Forward(x Tensor) Tensor { return l.Then(Identity, x) }

// Then applies the layer and an activation.
func (l *Linear) Then(activation Activation, x Tensor) Tensor {
	if l.packed {
		if l.rounded {
			x = x.as(kindBFloat16)
		}
		return x.scope.ownRaw(C.linear(x.raw(), l.Weight.raw(), l.Bias.raw(), C.int(activation)))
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

func (l *Linear) freeze(s *Scope) {
	if s.options.Device != CPU {
		return
	}
	l.packed, l.rounded = true, s.options.Mixed && cpu.X86.HasAVX512BF16
	if l.rounded {
		l.Weight.replace(s.Use(l.Weight).as(kindBFloat16))
		l.Bias.replace(s.Use(l.Bias).as(kindBFloat16))
	}
	l.Weight.replace(s.ownRaw(C.waldo_pack_linear(l.Weight.raw())))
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
