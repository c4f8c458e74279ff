// Package torch is the only door to gotch and libtorch.
//
// Tensors exist only inside [Run], which works on one locked thread (libtorch keeps gradient mode and errors
// per thread), turns any failed operation into the returned error, and frees every tensor on the way out. What must
// outlive a scope is a [Param], owned by a [Store].
package torch

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// Options say how a scope computes.
type Options struct {
	Device   Device
	Threads  int  // CPU threads for each operation; zero means one
	Training bool // record gradients and apply dropout
	// Mixed rounds the factors of large products: to bfloat16 on a GPU, and to 8-bit integers on a CPU. Layers that are
	// frozen in such a scope use bfloat16 on a CPU that has it, and float32 on any other.
	Mixed bool
}

// A Scope owns tensors. Only the function given to [Run] may use it.
type Scope struct {
	options Options
	owned   []*handle
}

// failure carries an error from an operation up to Run.
type failure struct{ error }

func fail(format string, arguments ...any) {
	panic(failure{fmt.Errorf("torch: "+format, arguments...)})
}

// Run calls compute in a new scope.
func Run(options Options, compute func(*Scope)) error {
	if err := options.Device.Check(); err != nil {
		return err
	}
	var outcome any
	onModelThread(func() {
		s := &Scope{options: options}
		defer func() {
			s.freeFrom(0)
			s.autocast(false)
			outcome = recover()
		}()
		C.waldo_set_threads(C.int(max(options.Threads, 1)))
		libtch.AtGradSetEnabled(bit(options.Training))
		s.autocast(options.Mixed)
		compute(s)
	})
	switch problem := outcome.(type) {
	case nil:
		return nil
	case failure:
		return options.Device.blame(problem.error)
	default:
		return fmt.Errorf("torch: panic in a scope: %v", problem)
	}
}

// Keep frees every tensor that compute makes, except the one that it returns.
func (s *Scope) Keep(compute func() Tensor) Tensor {
	mark := len(s.owned)
	return s.keepOnly(compute(), mark)
}

// keepOnly frees every tensor that was made since a mark, except one.
func (s *Scope) keepOnly(t Tensor, mark int) Tensor {
	clone := libtch.AtShallowClone(t.c())
	s.freeFrom(mark)
	t.handle = s.own(clone).handle
	return t
}

// Fold passes x through step count times, holding only the latest result.
func Fold(x Tensor, count int, step func(i int, x Tensor) Tensor) Tensor {
	s := x.scope
	mark := len(s.owned)
	for i := range count {
		x = s.keepOnly(step(i, x), mark)
	}
	return x
}

// Discard frees every tensor that compute makes.
func (s *Scope) Discard(compute func()) {
	mark := len(s.owned)
	compute()
	s.freeFrom(mark)
}

// Seed sets the process's generator, which dropout draws from.
func (s *Scope) Seed(seed int64) { C.waldo_seed(C.int64_t(seed)) }

func (s *Scope) autocast(enabled bool) {
	C.waldo_set_autocast(C.int(bit(enabled && s.options.Device != CPU)))
}

func (s *Scope) freeFrom(mark int) {
	for _, h := range s.owned[mark:] {
		h.free()
	}
	s.owned = s.owned[:mark]
}

// own takes the result of the libtorch call just made, or raises that call's error.
func (s *Scope) own(c libtch.Ctensor) Tensor {
	check()
	h := &handle{c}
	s.owned = append(s.owned, h)
	return Tensor{handle: h, scope: s}
}

func (s *Scope) ownRaw(c unsafe.Pointer) Tensor { return s.own(libtch.Ctensor(c)) }

func (s *Scope) op(call func(out *libtch.Ctensor)) Tensor {
	var out libtch.Ctensor
	call(&out)
	return s.own(out)
}

func check() {
	message := unsafe.Pointer(libtch.GetAndResetLastErr())
	if message == nil {
		return
	}
	defer C.free(message)
	cause, _, _ := strings.Cut(C.GoString((*C.char)(message)), "\nException raised from")
	fail("%s", cause)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
