package torch

// #include "bridge.h"
import "C"

import (
	"slices"

	"github.com/sugarme/gotch/libtch"
)

// Attend is multi-head scaled dot-product attention over [batch, length, width] tensors. The mask, if not nil, is
// added to the scores.
func Attend(query, key, value Tensor, heads int, mask *Tensor, dropout float64) Tensor {
	s := query.scope
	if mask == nil && s.options.Device == CPU && !s.options.Training {
		return attendFrozen(query, key, value, heads)
	}
	if mask == nil {
		// gotch cannot leave the mask out.
		mask = new(s.Zeros(1, 1, 1, key.Shape()[1]))
	}
	split := func(x Tensor) libtch.Ctensor {
		shape := x.Shape()
		return x.Reshape(shape[0], shape[1], heads, -1).Permute(0, 2, 1, 3).c()
	}
	q, k, v := split(query), split(key), split(value)
	mixed := s.op(func(o out) {
		libtch.AtgScaledDotProductAttention(o, q, k, v, mask.c(), s.dropout(dropout), 0, 0, 1)
	})
	return mixed.Permute(0, 2, 1, 3).Reshape(query.Shape()...)
}

// Sequences say how the rows of a matrix fall into sequences, which follow one another with no padding.
type Sequences struct {
	lengths Tensor
	// A GPU attends over a padded grid.
	count            int
	toGrid, fromGrid Tensor
	mask             *Tensor
}

// Sequences describes rows that hold sequences of the given lengths.
func (s *Scope) Sequences(lengths []int) Sequences {
	if s.options.Device == CPU {
		return Sequences{lengths: s.Indices(lengths)}
	}
	return s.paddedSequences(lengths)
}

func (s *Scope) paddedSequences(lengths []int) Sequences {
	const hidden = -1e9
	longest := slices.Max(lengths)
	toGrid := make([]int, len(lengths)*longest)
	mask := slices.Repeat([]float32{hidden}, len(toGrid))
	var fromGrid []int
	for sequence, length := range lengths {
		for cell := sequence * longest; cell < sequence*longest+length; cell++ {
			toGrid[cell], mask[cell] = len(fromGrid), 0
			fromGrid = append(fromGrid, cell)
		}
	}
	return Sequences{
		count:    len(lengths),
		toGrid:   s.Indices(toGrid),
		fromGrid: s.Indices(fromGrid),
		mask:     new(s.Floats(mask, len(lengths), 1, 1, longest)),
	}
}

// Attend is self-attention within each sequence, with a head for every 64 columns.
func (q Sequences) Attend(query, key, value Tensor, dropout float64) Tensor {
	const headWidth = 64
	s, width := query.scope, query.Shape()[1]
	if q.mask == nil {
		dropout = s.dropout(dropout)
		return s.ownRaw(C.waldo_attend(query.raw(), key.raw(), value.raw(), q.lengths.raw(), C.double(dropout)))
	}
	pad := func(x Tensor) Tensor { return x.Rows(q.toGrid).Reshape(q.count, -1, width) }
	mixed := Attend(pad(query), pad(key), pad(value), width/headWidth, q.mask, dropout)
	return mixed.Reshape(-1, width).Rows(q.fromGrid)
}
