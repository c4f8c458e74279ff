package torch

import (
	"github.com/sugarme/gotch/libtch"

	"waldo/internal/model/onednn"
)

// kinds has the element type of tensors for each of oneDNN's.
var kinds = map[onednn.Type]kind{
	onednn.Float32: kindFloat32, onednn.BFloat16: kindBFloat16, onednn.Uint8: kindUint8, onednn.Int8: kindInt8,
}

func (s *Scope) compile(operation onednn.Operation) *onednn.Kernel {
	kernel, err := onednn.Compile(operation, max(s.options.Threads, 1))
	if err != nil {
		fail("%w", err)
	}
	return kernel
}

func (s *Scope) execute(kernel *onednn.Kernel, arguments ...onednn.Argument) {
	s.Discard(func() {
		if kernel.Scratch > 0 {
			arguments = append(arguments, s.empty(kindUint8, kernel.Scratch).serve(onednn.Scratch))
		}
		if err := kernel.Run(arguments...); err != nil {
			fail("%w", err)
		}
	})
}

// serve lends a tensor's memory to a kernel, which assumes that it has no gaps.
func (t Tensor) serve(role onednn.Role) onednn.Argument {
	return onednn.Argument{Role: role, Data: libtch.AtDataPtr(t.c())}
}

// factors lends a kernel the scales of one of its arguments.
func (s *Scope) factors(of onednn.Role, values ...float32) onednn.Argument {
	argument := s.Floats(values).serve(of.Scales())
	argument.Count = len(values)
	return argument
}

// pack gives weights in the layout that a kernel wants.
func (s *Scope) pack(weights Tensor, operation onednn.Operation, to *onednn.Layout) Tensor {
	packed := s.empty(kindUint8, to.Bytes)
	s.execute(s.compile(operation), weights.contiguous().serve(onednn.Input), packed.serve(onednn.Output))
	return packed
}

func (s *Scope) empty(k kind, shape ...int) Tensor {
	return s.op(func(o out) { libtch.AtgEmpty(o, longs(shape), len(shape), int32(k), CPU.gotchIndex()) })
}

func (t Tensor) contiguous() Tensor { return t.unary(libtch.AtgContiguous) }

// images describes a batch of [count, channels, height, width], and lends it with its channels last.
func (t Tensor) images(role onednn.Role) (onednn.Images, onednn.Argument) {
	shape, elements := t.Shape(), onednn.Float32
	switch {
	case t.isQuantized():
		elements = onednn.Uint8
	case kind(libtch.AtScalarType(t.c())) == kindBFloat16:
		elements = onednn.BFloat16
	}
	return onednn.Images{Type: elements, Count: shape[0], Channels: shape[1], Height: shape[2], Width: shape[3]},
		t.as(kinds[elements]).Permute(0, 2, 3, 1).contiguous().serve(role)
}

// newImages has room for a batch, with its channels last.
func (s *Scope) newImages(m onednn.Images, q quantization) Tensor {
	t := s.empty(kinds[m.Type], m.Count, m.Height, m.Width, m.Channels).Permute(0, 3, 1, 2)
	t.quantization = q
	return t
}
