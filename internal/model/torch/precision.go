package torch

import (
	"fmt"
	"sync/atomic"

	"waldo/internal/model/onednn"
)

// exact is set if the process was told not to round.
var exact atomic.Bool

// ChoosePrecision sets how the process's pretrained models compute: auto or float32.
func ChoosePrecision(name string) error {
	if name != "auto" && name != "float32" {
		return fmt.Errorf("--precision %q is neither auto nor float32", name)
	}
	exact.Store(name == "float32")
	return nil
}

// Frozen gives the options of a pretrained model that only runs forward. Unless float32 was chosen, a CPU convolves in
// 8 bits, and multiplies matrices in bfloat16 if it has the instructions.
func Frozen() Options {
	device := BestDevice()
	return Options{Device: device, Mixed: device == CPU && !exact.Load()}
}

// floatType is what a frozen layer that is not quantized computes in.
func (s *Scope) floatType() onednn.Type {
	if s.options.Mixed && s.options.Device == CPU && onednn.HasBFloat16() {
		return onednn.BFloat16
	}
	return onednn.Float32
}

// Rounded converts an image batch to that type. Convolutions keep it, up to one with a FloatResult.
func (t Tensor) Rounded() Tensor { return t.as(kinds[t.scope.floatType()]) }

// ConvolutionPrecision names the numbers that a [Frozen] model's quantized convolutions compute in.
func ConvolutionPrecision() string {
	if Frozen().Mixed {
		return "int8"
	}
	return "float32"
}

// LinearPrecision names the numbers that a [Frozen] model's other layers compute in.
func LinearPrecision() string {
	if Frozen().Mixed && onednn.HasBFloat16() {
		return "bfloat16"
	}
	return "float32"
}
