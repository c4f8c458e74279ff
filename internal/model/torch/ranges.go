package torch

import (
	"sync/atomic"

	"github.com/sugarme/gotch/libtch"
)

// Ranges has, by a convolution's name, the largest magnitude that 8 bits must hold of its results.
type Ranges map[string]float32

var rangeObserver atomic.Pointer[func(convolution string, largest float32)]

// ObserveRanges reports the largest magnitude in each result of every convolution of the process, from now on.
func ObserveRanges(observer func(convolution string, largest float32)) {
	rangeObserver.Store(&observer)
}

func observeRange(c *Convolution, result Tensor) {
	if observer := rangeObserver.Load(); observer != nil && !c.FloatResult {
		result.scope.Discard(func() {
			(*observer)(c.name, result.Float().unary(libtch.AtgAbs).unary(libtch.AtgMax).Values()[0])
		})
	}
}
