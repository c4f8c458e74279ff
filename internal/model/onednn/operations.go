package onednn

// #include "onednn.h"
import "C"

import "math"

// An Activation follows a layer in the same pass.
type Activation int

// The activations that a layer can apply.
const (
	Identity Activation = 0
	ReLU     Activation = C.dnnl_eltwise_relu
	GELU     Activation = C.dnnl_eltwise_gelu_erf
	TanhGELU Activation = C.dnnl_eltwise_gelu_tanh // GELU's approximation, which some models were trained with
)

// Images are a batch of them, with the channels last in memory.
type Images struct {
	Type                           Type
	Count, Channels, Height, Width int
}

func (b *builder) images(m Images) C.dnnl_memory_desc_t {
	return b.array(m.Type, channelsLast, m.Count, m.Channels, m.Height, m.Width)
}

// A Window slides over images. Its sizes are the height, then the width.
type Window struct {
	Size, Padding [2]int
	Stride        int
}

// Over gives the images that have a pixel for each place of the window.
func (w Window) Over(m Images) Images {
	m.Height = (m.Height+2*w.Padding[0]-w.Size[0])/w.Stride + 1
	m.Width = (m.Width+2*w.Padding[1]-w.Size[1])/w.Stride + 1
	return m
}

// A Convolution takes Input, Weights, a float32 Bias, and Output. With an input of Uint8 its weights are Int8, and it
// also takes their Scales, one for each output channel.
type Convolution struct {
	Window
	In, Out   Images
	Depthwise bool // each channel has a filter of its own
	// HasZeroPoint says that the input's ZeroPoint is given, and is not taken to be 0.
	HasZeroPoint bool
	// Unless Onto is 0, the output as it was, less OntoZeroPoint and times Onto, is added before the activation.
	Onto          float32
	OntoZeroPoint int
	Activation    Activation
}

func (c Convolution) weights(b *builder, chosen bool) C.dnnl_memory_desc_t {
	elements, shape := c.In.Type, []int{c.Out.Channels, c.In.Channels, c.Size[0], c.Size[1]}
	switch {
	case elements == Uint8:
		elements = Int8
	case !chosen:
		elements = Float32
	}
	if c.Depthwise {
		shape = []int{c.In.Channels, 1, 1, c.Size[0], c.Size[1]}
	}
	if chosen {
		return b.array(elements, chosenByKernel, shape...)
	}
	return b.plain(elements, shape...)
}

func (c Convolution) describe(b *builder) {
	const eachOutputChannel = 1
	if c.In.Type == Uint8 {
		b.check(C.dnnl_primitive_attr_set_scales_mask(b.attributes, C.DNNL_ARG_WEIGHTS, eachOutputChannel))
	}
	if c.HasZeroPoint {
		b.check(C.dnnl_primitive_attr_set_zero_points_mask(b.attributes, C.DNNL_ARG_SRC, 0))
	}
	if c.Onto != 0 {
		b.check(
			C.dnnl_post_ops_append_sum(b.after, C.float(c.Onto), C.int32_t(c.OntoZeroPoint), C.dnnl_data_type_undef),
		)
	}
	b.then(c.Activation)
	in, weights, bias, out := b.images(c.In), c.weights(b, true), b.plain(Float32, c.Out.Channels), b.images(c.Out)
	padding, settings := sizes(c.Padding[:]...), b.settings()
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_convolution_forward_primitive_desc_create(
			kernel,
			b.engine,
			C.dnnl_forward_inference,
			C.dnnl_convolution_direct,
			in,
			weights,
			bias,
			out,
			sizes(c.Stride, c.Stride),
			sizes(),
			padding,
			padding,
			settings,
		)
	})
}

// PackFilters copies a convolution's weights from Input, where they are [out, in, height, width] in Int8 or
// Float32, to a layout.
type PackFilters struct {
	Of Convolution
	To *Layout
}

func (p PackFilters) describe(b *builder) { b.reorder(p.Of.weights(b, false), p.To) }

func (b *builder) reorder(from C.dnnl_memory_desc_t, to *Layout) {
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_reorder_primitive_desc_create(kernel, from, b.engine, to.descriptor, b.engine, b.attributes)
	})
}

// MaxPool takes Input and Output.
type MaxPool struct {
	Window
	In Images
}

func (p MaxPool) describe(b *builder) {
	in, out, padding := b.images(p.In), b.images(p.Over(p.In)), sizes(p.Padding[:]...)
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_pooling_forward_primitive_desc_create(
			kernel,
			b.engine,
			C.dnnl_forward_inference,
			C.dnnl_pooling_max,
			in,
			out,
			sizes(p.Stride, p.Stride),
			sizes(p.Size[:]...),
			sizes(),
			padding,
			padding,
			b.attributes,
		)
	})
}

// Join puts the channels of up to four batches side by side. It takes each Part, one of Scales for each, and Output.
type Join struct {
	Out      Images
	Channels [4]int
}

func (j Join) describe(b *builder) {
	var parts []C.const_dnnl_memory_desc_t
	for i, part := 0, j.Out; i < len(j.Channels) && j.Channels[i] > 0; i++ {
		part.Channels = j.Channels[i]
		parts = append(parts, C.const_dnnl_memory_desc_t(b.images(part)))
		b.check(C.dnnl_primitive_attr_set_scales_mask(b.attributes, C.int(Part)+C.int(i), 0))
	}
	out := b.images(j.Out)
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_concat_primitive_desc_create(kernel, b.engine, out, C.int(len(parts)), 1, &parts[0], b.attributes)
	})
}

// Linear multiplies the rows of Input by Weights of the same type, adds a float32 Bias, and writes Output.
type Linear struct {
	Rows, Inputs, Outputs int
	In, Out               Type
	Weights               *Layout // nil lets the kernel choose
	Activation            Activation
}

func (l Linear) describe(b *builder) {
	weights := b.array(l.In, chosenByKernel, l.Inputs, l.Outputs)
	if l.Weights != nil {
		weights = l.Weights.descriptor
	}
	b.then(l.Activation)
	b.multiply(
		b.plain(l.In, l.Rows, l.Inputs),
		weights,
		b.plain(Float32, 1, l.Outputs),
		b.plain(l.Out, l.Rows, l.Outputs),
	)
}

func (b *builder) multiply(left, right, bias, out C.dnnl_memory_desc_t) {
	settings := b.settings()
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_matmul_primitive_desc_create(kernel, b.engine, left, right, bias, out, settings)
	})
}

// PackMatrix copies a linear layer's weights from Input, where they are float32 [outputs, inputs], to a layout.
type PackMatrix struct {
	Inputs, Outputs int
	To              *Layout
}

func (p PackMatrix) describe(b *builder) {
	b.reorder(b.array(Float32, transposed, p.Inputs, p.Outputs), p.To)
}

// Attention is the size of multi-head attention over float32 arrays of [batch, length, heads × width]. It takes three
// kernels, which pass on an array of [batch, heads, queries, keys].
type Attention struct {
	Batch, Heads, Queries, Keys, Width int
}

// Scores multiplies the queries, which are its Input, by the keys, which are its Weights, and scales the products.
type Scores Attention

func (a Scores) describe(b *builder) {
	b.check(C.dnnl_post_ops_append_eltwise(b.after, C.dnnl_eltwise_linear, C.float(1/math.Sqrt(float64(a.Width))), 0))
	b.multiply(b.array(Float32, C.dnnl_acbd, a.Batch, a.Heads, a.Queries, a.Width),
		b.array(Float32, C.dnnl_adbc, a.Batch, a.Heads, a.Width, a.Keys), nil,
		b.plain(Float32, a.Batch, a.Heads, a.Queries, a.Keys))
}

// Softmax turns scores into shares. Its Input may be its Output.
type Softmax Attention

func (a Softmax) describe(b *builder) {
	scores := b.plain(Float32, a.Batch*a.Heads*a.Queries, a.Keys)
	b.choose(func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t {
		return C.dnnl_softmax_forward_primitive_desc_create(kernel, b.engine, C.dnnl_forward_inference,
			C.dnnl_softmax_accurate, scores, scores, 1, b.attributes)
	})
}

// Mix multiplies the shares, which are its Input, by the values, which are its Weights.
type Mix Attention

func (a Mix) describe(b *builder) {
	b.multiply(b.plain(Float32, a.Batch, a.Heads, a.Queries, a.Keys),
		b.array(Float32, C.dnnl_acbd, a.Batch, a.Heads, a.Keys, a.Width), nil,
		b.array(Float32, C.dnnl_acbd, a.Batch, a.Heads, a.Queries, a.Width))
}
