package onednn

// #include "onednn.h"
import "C"

import (
	"sync"
	"unsafe"
)

// A Type is that of an array's elements.
type Type int

// The types that kernels compute in.
const (
	Float32  Type = C.dnnl_f32
	BFloat16 Type = C.dnnl_bf16
	Int8     Type = C.dnnl_s8
	Uint8    Type = C.dnnl_u8
)

// A Layout is the size, type and order in memory of some weights. Equal layouts are one pointer.
type Layout struct {
	descriptor C.dnnl_memory_desc_t
	Bytes      int
}

// layouts are kept for good, since a network has only a few for each layer. The key is oneDNN's serialised form.
var layouts sync.Map

// A builder describes one kernel to oneDNN. It keeps the first error; oneDNN refuses the null handles that follow one.
type builder struct {
	engine      C.dnnl_engine_t
	attributes  C.dnnl_primitive_attr_t
	after       C.dnnl_post_ops_t
	kernel      C.dnnl_primitive_desc_t
	descriptors []C.dnnl_memory_desc_t
	err         error
}

func newBuilder() (*builder, error) {
	cpu, err := engine()
	if err != nil {
		return nil, err
	}
	var attributes C.dnnl_primitive_attr_t
	var after C.dnnl_post_ops_t
	b := &builder{engine: cpu}
	b.check(C.dnnl_primitive_attr_create(&attributes))
	b.check(C.dnnl_post_ops_create(&after))
	// With scratch memory of its own, a kernel could not run on two threads at once.
	b.check(C.dnnl_primitive_attr_set_scratchpad_mode(attributes, C.dnnl_scratchpad_mode_user))
	b.attributes, b.after = attributes, after
	return b, nil
}

func (b *builder) check(status C.dnnl_status_t) {
	if b.err == nil {
		b.err = failure(status)
	}
}

func (b *builder) close() {
	for _, descriptor := range b.descriptors {
		C.dnnl_memory_desc_destroy(descriptor)
	}
	C.dnnl_primitive_desc_destroy(b.kernel)
	C.dnnl_post_ops_destroy(b.after)
	C.dnnl_primitive_attr_destroy(b.attributes)
}

// The orders in memory that arrays come in. The letters are the dimensions, from the outermost.
const (
	chosenByKernel = C.dnnl_format_tag_any
	channelsLast   = C.dnnl_acdb
	transposed     = C.dnnl_ba
)

// rowMajor is the plain order for each number of dimensions.
var rowMajor = []C.dnnl_format_tag_t{1: C.dnnl_a, C.dnnl_ab, C.dnnl_abc, C.dnnl_abcd, C.dnnl_abcde}

func (b *builder) array(elements Type, order C.dnnl_format_tag_t, shape ...int) C.dnnl_memory_desc_t {
	var descriptor C.dnnl_memory_desc_t
	b.check(C.dnnl_memory_desc_create_with_tag(&descriptor, C.int(len(shape)), sizes(shape...),
		C.dnnl_data_type_t(elements), order))
	b.descriptors = append(b.descriptors, descriptor)
	return descriptor
}

func (b *builder) plain(elements Type, shape ...int) C.dnnl_memory_desc_t {
	return b.array(elements, rowMajor[len(shape)], shape...)
}

func sizes(values ...int) *C.dnnl_dim_t {
	var all C.dnnl_dims_t
	for i, value := range values {
		all[i] = C.dnnl_dim_t(value)
	}
	return &all[0]
}

// then appends a function of each element to the kernel.
func (b *builder) then(activation Activation) {
	if activation != Identity {
		b.check(C.dnnl_post_ops_append_eltwise(b.after, C.dnnl_alg_kind_t(activation), 0, 0))
	}
}

// settings are the attributes, with all that has been appended.
func (b *builder) settings() C.dnnl_primitive_attr_t {
	b.check(C.dnnl_primitive_attr_set_post_ops(b.attributes, b.after))
	return b.attributes
}

// choose has oneDNN pick an implementation.
func (b *builder) choose(create func(kernel *C.dnnl_primitive_desc_t) C.dnnl_status_t) {
	var kernel C.dnnl_primitive_desc_t
	if b.err == nil {
		b.check(create(&kernel))
	}
	b.kernel = kernel
}

func (b *builder) compile() *Kernel {
	if b.err != nil {
		return nil
	}
	var primitive C.dnnl_primitive_t
	b.check(C.dnnl_primitive_create(&primitive, b.kernel))
	scratch := C.dnnl_primitive_desc_query_md(b.kernel, C.dnnl_query_scratchpad_md, 0)
	return &Kernel{
		primitive: primitive, Scratch: int(C.dnnl_memory_desc_get_size(scratch)),
		Weights: b.layout(C.dnnl_primitive_desc_query_md(b.kernel, C.dnnl_query_weights_md, 0)),
	}
}

func (b *builder) layout(descriptor C.const_dnnl_memory_desc_t) *Layout {
	bytes := int(C.dnnl_memory_desc_get_size(descriptor))
	if bytes == 0 {
		return nil
	}
	var size C.size_t
	b.check(C.dnnl_memory_desc_get_blob(nil, &size, descriptor))
	blob := make([]byte, size+1)
	b.check(C.dnnl_memory_desc_get_blob((*C.uint8_t)(unsafe.Pointer(&blob[0])), &size, descriptor))
	var own C.dnnl_memory_desc_t
	b.check(C.dnnl_memory_desc_clone(&own, descriptor))
	layout, known := layouts.LoadOrStore(string(blob), &Layout{own, bytes})
	if known {
		C.dnnl_memory_desc_destroy(own)
	}
	return layout.(*Layout)
}
