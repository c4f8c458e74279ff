package torch

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// AdamW is Adam with decoupled weight decay and gradient clipping.
type AdamW struct {
	Beta1, Beta2, Epsilon float64
	MaxNorm               float64 // gradients are scaled down to this joint norm

	// State holds the running moments; saving it lets training resume exactly.
	State Store

	weights, means, variances []Param
	rateScales, decays        []float64
}

// Train makes a parameter trainable, at rateScale times the learning rate. Its moments come from saved where that has
// them, and start at zero otherwise.
func (o *AdamW) Train(s *Scope, name string, p Param, rateScale, decay float64, saved Source) {
	s.Discard(func() {
		// What a source gives may be read-only.
		p.replace(s.Use(p).unary(libtch.AtgDetach).Scale(1))
		s.op(func(result out) { libtch.AtgSetRequiresGrad(result, p.c(), 1) })
		source := saved.Or(func(s *Scope, _ string) (Tensor, bool) { return s.Zeros(s.Use(p).Shape()...), true })
		moment := func(name string) Param { return o.State.Add(name, source.MustRead(s, name).Scale(1)) }
		o.weights = append(o.weights, p)
		o.means = append(o.means, moment("adamw.mean."+name))
		o.variances = append(o.variances, moment("adamw.variance."+name))
		o.rateScales, o.decays = append(o.rateScales, rateScale), append(o.decays, decay)
	})
}

// Step applies and clears the gradients; steps count from 1. It returns their norm before clipping. If that is not
// finite, no parameter changes.
func (o *AdamW) Step(s *Scope, step int, rate float64) float64 {
	if len(o.weights) == 0 {
		fail("the optimizer has nothing to train")
	}
	s.autocast(false)
	defer s.autocast(s.options.Mixed)
	rates := make([]C.double, len(o.rateScales))
	for i, rateScale := range o.rateScales {
		rates[i] = C.double(rateScale * rate)
	}
	norm := C.waldo_adamw(pointers(o.weights), pointers(o.means), pointers(o.variances),
		&rates[0], (*C.double)(&o.decays[0]), C.int(len(o.weights)), C.int64_t(step),
		C.double(o.Beta1), C.double(o.Beta2), C.double(o.Epsilon), C.double(o.MaxNorm))
	check()
	return float64(norm)
}

func pointers(params []Param) *unsafe.Pointer {
	raw := make([]unsafe.Pointer, len(params))
	for i, p := range params {
		raw[i] = p.raw()
	}
	return &raw[0]
}
