package torch

// #include "bridge.h"
import "C"

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// A Convolution is an inference-only square convolution.
type Convolution struct {
	weight, bias    Param
	stride, padding int

	// oneDNN's best weight layout depends on the input's size, and converting on each call costs as much as the call.
	mutex   sync.Mutex
	layouts []Param
	bySize  map[[2]int]Param
}

// AddConvolution keeps a convolution's weights, which are [out, in, side, side], under a new name.
func (store *Store) AddConvolution(name string, weight, bias Tensor, stride, padding int) *Convolution {
	c := &Convolution{
		weight: store.Add(name+".weight", weight), bias: store.Add(name+".bias", bias),
		stride: stride, padding: padding, bySize: map[[2]int]Param{},
	}
	store.convolutions = append(store.convolutions, c)
	return c
}

// LoadConvolution reads a convolution, and folds in the batch norm after it.
func (store *Store) LoadConvolution(s *Scope, source Source, name, norm string, stride int) (c *Convolution) {
	const epsilon = 1e-5
	s.Discard(func() {
		read := func(name string) Tensor { return source.MustRead(s, name) }
		scale := read(norm + ".weight").Mul(read(norm + ".running_var").Shift(epsilon).Rsqrt())
		weight := read(name + ".weight").Mul(scale.Reshape(-1, 1, 1, 1))
		bias := read(norm + ".bias").Sub(read(norm + ".running_mean").Mul(scale))
		c = store.AddConvolution(name, weight, bias, stride, weight.Shape()[3]/2)
	})
	return c
}

// Forward convolves x.
func (c *Convolution) Forward(x Tensor) Tensor { return c.apply(x, nil, false) }

// ThenReLU convolves x and applies ReLU.
func (c *Convolution) ThenReLU(x Tensor) Tensor { return c.apply(x, nil, true) }

// Onto is ReLU(shortcut + the convolution of x). It may write over shortcut.
func (c *Convolution) Onto(shortcut, x Tensor) Tensor { return c.apply(x, &shortcut, true) }

func (c *Convolution) apply(x Tensor, shortcut *Tensor, relu bool) Tensor {
	s := x.scope
	if s.options.Device == CPU {
		var residual unsafe.Pointer
		if shortcut != nil {
			residual = shortcut.raw()
		}
		return s.ownRaw(C.waldo_conv(x.raw(), c.packedFor(x).raw(), c.bias.raw(), residual,
			C.int64_t(c.stride), C.int64_t(c.padding), C.int(bit(relu))))
	}
	y := s.op(func(o out) {
		libtch.AtgConv2d(o, x.c(), c.weight.c(), c.bias.c(), twice(c.stride), 2, twice(c.padding), 2, twice(1), 2, 1)
	})
	if shortcut != nil {
		y = y.Add(*shortcut)
	}
	if relu {
		y = y.ReLU()
	}
	return y
}

func (c *Convolution) packedFor(x Tensor) Param {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	size := [2]int(x.Shape()[2:])
	if _, known := c.bySize[size]; !known {
		packed := x.scope.ownRaw(C.waldo_pack_conv(c.weight.raw(), x.raw(), C.int64_t(c.stride), C.int64_t(c.padding)))
		at := slices.IndexFunc(c.layouts, func(p Param) bool { return C.waldo_same_layout(p.raw(), packed.raw()) != 0 })
		check()
		if at < 0 {
			at, c.layouts = len(c.layouts), append(c.layouts, newParam(packed))
		}
		c.bySize[size] = c.layouts[at]
	}
	return c.bySize[size]
}
