package torch

import (
	"sync"

	"github.com/sugarme/gotch/libtch"

	"waldo/internal/model/onednn"
)

// A Convolution only runs forward. It computes in its input's type, which has 8 bits once [Store.Quantize] has
// been called.
type Convolution struct {
	name         string
	weight, bias Param
	window       onednn.Window
	inputs       int
	outputs      int
	depthwise    bool
	// FloatResult is set on the last convolution of a network that may be rounded.
	FloatResult bool
	quantized   *quantizedFilters

	// oneDNN's best layout of the weights depends on the input's size, and converting costs as much as a call.
	mutex  sync.Mutex
	packed map[*onednn.Layout]Param
}

// AddConvolution keeps a convolution's weights, which are [out, in, height, width], under a new name. If it is padded,
// a stride of one keeps the size.
func (store *Store) AddConvolution(name string, weight, bias Tensor, stride int, padded bool) *Convolution {
	shape := weight.Shape()
	c := &Convolution{
		name: name, weight: store.Add(name+".weight", weight), bias: store.Add(name+".bias", bias.contiguous()),
		window: onednn.Window{Size: [2]int(shape[2:]), Stride: stride}, inputs: shape[1], outputs: shape[0],
		packed: map[*onednn.Layout]Param{},
	}
	if padded {
		c.window.Padding = [2]int{shape[2] / 2, shape[3] / 2}
	}
	store.convolutions = append(store.convolutions, c)
	return c
}

// AddDepthwise keeps a padded convolution that has a filter for each channel: [channels, 1, height, width].
func (store *Store) AddDepthwise(name string, weight, bias Tensor) *Convolution {
	c := store.AddConvolution(name, weight, bias, 1, true)
	c.depthwise, c.inputs = true, c.outputs
	return c
}

// LoadConvolution reads a padded convolution, and folds in the batch norm after it.
func (store *Store) LoadConvolution(s *Scope, source Source, name, norm string, stride int) (c *Convolution) {
	const epsilon = 1e-5
	s.Discard(func() {
		read := func(name string) Tensor { return source.MustRead(s, name) }
		scale := read(norm + ".weight").Mul(read(norm + ".running_var").Shift(epsilon).Rsqrt())
		weight := read(name + ".weight").Mul(scale.Reshape(-1, 1, 1, 1))
		bias := read(norm + ".bias").Sub(read(norm + ".running_mean").Mul(scale))
		c = store.AddConvolution(name, weight, bias, stride, true)
	})
	return c
}

// Forward convolves x.
func (c *Convolution) Forward(x Tensor) Tensor { return c.apply(x, nil, Identity) }

// ThenReLU convolves x and applies ReLU.
func (c *Convolution) ThenReLU(x Tensor) Tensor { return c.apply(x, nil, ReLU) }

// Onto is ReLU(shortcut + the convolution of x). It may write over shortcut, which therefore cannot be x.
func (c *Convolution) Onto(shortcut, x Tensor) Tensor { return c.apply(x, &shortcut, ReLU) }

func (c *Convolution) apply(x Tensor, shortcut *Tensor, activation Activation) Tensor {
	if x.scope.options.Device != CPU {
		return c.onLibtorch(x, shortcut, activation)
	}
	y := x.scope.Keep(func() Tensor { return c.onOneDNN(x, shortcut, activation) })
	observeRange(c, y)
	return y
}

func (c *Convolution) onLibtorch(x Tensor, shortcut *Tensor, activation Activation) Tensor {
	stride, padding, groups := twice(c.window.Stride), longs(c.window.Padding[:]), int64(1)
	if c.depthwise {
		groups = int64(c.outputs)
	}
	y := x.scope.op(func(o out) {
		libtch.AtgConv2d(o, x.c(), c.weight.c(), c.bias.c(), stride, 2, padding, 2, twice(1), 2, groups)
	})
	if shortcut != nil {
		y = y.Add(*shortcut)
	}
	if activation == ReLU {
		y = y.ReLU()
	}
	return y
}

func (c *Convolution) onOneDNN(x Tensor, shortcut *Tensor, activation Activation) Tensor {
	s := x.scope
	in, input := x.images(onednn.Input)
	if in.Channels != c.inputs || x.isQuantized() != (c.quantized != nil) {
		fail("the convolution %s cannot take %+v", c.name, in)
	}
	layer := onednn.Convolution{
		Window: c.window, In: in, Out: c.window.Over(in), Depthwise: c.depthwise,
		HasZeroPoint: x.zero != 0, Activation: activation,
	}
	layer.Out.Channels = c.outputs
	if c.FloatResult {
		layer.Out.Type = onednn.Float32
	}

	arguments, result := []onednn.Argument{s.Use(c.bias).serve(onednn.Bias)}, quantization{}
	if c.quantized != nil {
		if !c.FloatResult {
			result = c.quantized.result(activation)
		}
		arguments = c.quantized.arguments(x, result)
	}

	var y Tensor
	if shortcut == nil {
		y = s.newImages(layer.Out, result)
	} else {
		y = shortcut.asOutput(&layer, result)
	}
	kernel := s.compile(layer)
	weights := s.Use(c.packedFor(s, layer, kernel.Weights))
	s.execute(kernel, append(arguments, input, weights.serve(onednn.Weights), y.serve(onednn.Output))...)
	return y
}

// asOutput has a layer add its result to a shortcut, in the shortcut's own memory if that has the right type and order.
func (t Tensor) asOutput(layer *onednn.Convolution, result quantization) Tensor {
	if layer.Out.Type == onednn.Float32 {
		t = t.Float()
	}
	if own, _ := t.images(onednn.Output); own != layer.Out {
		fail("a shortcut of %+v does not fit %+v", own, layer.Out)
	}
	layer.Onto, layer.OntoZeroPoint = t.unit()/result.unit(), t.zero
	y := t.Permute(0, 2, 3, 1).contiguous().Permute(0, 3, 1, 2)
	y.quantization = result
	return y
}

func (c *Convolution) packedFor(s *Scope, layer onednn.Convolution, layout *onednn.Layout) Param {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, known := c.packed[layout]; !known {
		c.packed[layout] = newParam(s.pack(s.Use(c.weight), onednn.PackFilters{Of: layer, To: layout}, layout))
	}
	return c.packed[layout]
}

func (c *Convolution) freeLayouts() {
	for _, p := range c.packed {
		p.free()
	}
	clear(c.packed)
}
