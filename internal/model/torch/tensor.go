package torch

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// kind is libtorch's number for an element type.
type kind int32

const (
	kindUint8    kind = 0
	kindInt8     kind = 1
	kindInt32    kind = 3
	kindInt64    kind = 4
	kindFloat16  kind = 5
	kindFloat32  kind = 6
	kindBFloat16 kind = 15
)

var elementSize = map[kind]int{kindUint8: 1, kindInt64: 8, kindFloat16: 2, kindFloat32: 4, kindBFloat16: 2}

type handle struct{ pointer libtch.Ctensor }

func (h *handle) c() libtch.Ctensor {
	if h == nil || h.pointer == nil {
		fail("a tensor was used after it was freed, or never set")
	}
	return h.pointer
}

func (h *handle) raw() unsafe.Pointer { return unsafe.Pointer(h.c()) }

func (h *handle) free() {
	if h.pointer != nil {
		libtch.AtFree(h.pointer)
		h.pointer = nil
	}
}

// A Tensor is valid until its scope frees it; using it later is an error, not a crash.
type Tensor struct {
	*handle
	scope *Scope
	quantization
}

// Scope is the scope that owns the tensor and the results of its operations.
func (t Tensor) Scope() *Scope { return t.scope }

// Floats copies values into a float32 tensor. Without a shape it is a vector.
func (s *Scope) Floats(values []float32, shape ...int) Tensor {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	return s.fromBytes(bytesOf(values), kindFloat32, shape)
}

// Halves reads little-endian float16 values into a float32 tensor.
func (s *Scope) Halves(data []byte, shape ...int) Tensor {
	return s.fromBytes(data, kindFloat16, shape).Float()
}

// Bytes reads values from 0 to 255 into a float32 tensor.
func (s *Scope) Bytes(data []byte, shape ...int) Tensor {
	return s.fromBytes(data, kindUint8, shape).Float()
}

// Indices copies positions into a vector that selects rows.
func (s *Scope) Indices(positions []int) Tensor {
	return s.fromBytes(bytesOf(positions), kindInt64, []int{len(positions)})
}

// Zeros is a float32 tensor of zeros.
func (s *Scope) Zeros(shape ...int) Tensor {
	return s.op(func(out *libtch.Ctensor) {
		libtch.AtgZeros(out, longs(shape), len(shape), int32(kindFloat32), s.options.Device.gotchIndex())
	})
}

func (s *Scope) fromBytes(data []byte, k kind, shape []int) Tensor {
	if len(data) != product(shape)*elementSize[k] {
		fail("%d bytes do not fill the shape %v", len(data), shape)
	}
	// gotch reads the first dimension even of a scalar.
	dimensions := append(longs(shape), 1)
	start := unsafe.Pointer(unsafe.SliceData(data))
	t := s.own(libtch.AtTensorOfData(start, dimensions, uint(len(shape)), uint(elementSize[k]), int(k)))
	if s.options.Device == CPU {
		return t
	}
	return s.op(func(out *libtch.Ctensor) { libtch.AtgTo(out, t.c(), s.options.Device.gotchIndex()) })
}

// Shape is the size of each dimension.
func (t Tensor) Shape() []int {
	shape := make([]int, libtch.AtDim(t.c()))
	if len(shape) > 0 {
		libtch.AtShape(t.c(), unsafe.Pointer(&shape[0]))
	}
	return shape
}

// Values copies the elements out, in row-major order.
func (t Tensor) Values() []float32 {
	values := make([]float32, product(t.Shape()))
	t.copyTo(bytesOf(values), kindFloat32)
	return values
}

// Halves copies the elements out as little-endian float16.
func (t Tensor) Halves() []byte {
	data := make([]byte, 2*product(t.Shape()))
	t.copyTo(data, kindFloat16)
	return data
}

func (t Tensor) copyTo(data []byte, k kind) {
	if len(data) == 0 {
		return
	}
	t.scope.Discard(func() {
		size := elementSize[k]
		libtch.AtCopyData(t.as(k).c(), unsafe.Pointer(&data[0]), uint(len(data)/size), uint(size))
		check()
	})
}

// Backward adds the gradient of a scalar to every trainable parameter that it depends on.
func (t Tensor) Backward() {
	// Gradients take their types from the forward pass; autocast must not cast them again.
	t.scope.autocast(false)
	defer t.scope.autocast(t.scope.options.Mixed)
	libtch.AtBackward(t.c(), 0, 0)
	check()
}

func bytesOf[T float32 | int](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

func longs(values []int) []int64 {
	result := make([]int64, len(values), len(values)+1)
	for i, value := range values {
		result[i] = int64(value)
	}
	return result
}

func product(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}
