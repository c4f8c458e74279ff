package trainer

import (
	"runtime"
	"slices"

	"waldo/internal/model/torch"
)

// A Precision is what a step rounds the factors of its large products to. Weights, validation and scoring are always
// in float32, so a run can go on in another precision than it began in.
type Precision string

// The precisions of training.
const (
	Float32  Precision = "float32"
	BFloat16 Precision = "bfloat16"
	Int8     Precision = "int8"
)

// A machine is what a run's precision depends on.
type machine struct {
	gpu, x86 bool
}

func thisMachine(device torch.Device) machine {
	return machine{gpu: device != torch.CPU, x86: runtime.GOARCH == "amd64"}
}

func (c Config) precision(on machine) Precision {
	switch {
	case c.Float32 || c.Layers == 0: // Without BERT's layers there is no large product.
		return Float32
	case on.gpu:
		return BFloat16
	case on.x86 && (c.Int8 || c.Int8ByDefault):
		return Int8
	default:
		return Float32
	}
}

func (r *Record) notePrecision(p Precision) {
	if !slices.Contains(r.Precisions, p) {
		r.Precisions = append(r.Precisions, p)
	}
}
