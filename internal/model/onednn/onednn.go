// Package onednn runs the layers of frozen networks on a CPU, with kernels that oneDNN compiles for each size of input.
//
// libtorch has oneDNN inside it too, but looks each kernel up again for every call, and a network of small layers then
// spends much of its time on that. This package knows nothing of tensors: it is given addresses.
package onednn

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
// #include "onednn.h"
// static const char *load(void) { return dlopen("libdnnl.so.3", RTLD_LAZY | RTLD_GLOBAL) ? NULL : dlerror(); }
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	lru "github.com/hashicorp/golang-lru/v2"
)

// engine opens the library, which a command that needs no model never does.
var engine = sync.OnceValues(func() (C.dnnl_engine_t, error) {
	if problem := C.load(); problem != nil {
		return nil, fmt.Errorf("load oneDNN: %s; build or install waldo again", C.GoString(problem))
	}
	// The kernels are kept here, under keys that are quicker to look up.
	C.dnnl_set_primitive_cache_capacity(0)
	var cpu C.dnnl_engine_t
	err := failure(C.dnnl_engine_create(&cpu, C.dnnl_cpu, 0))
	return cpu, err
})

func failure(status C.dnnl_status_t) error {
	if status == C.dnnl_success {
		return nil
	}
	return fmt.Errorf("oneDNN: %s", C.GoString(C.dnnl_status2str(status)))
}

// HasBFloat16 reports whether oneDNN multiplies bfloat16 with the CPU's own instructions for that.
var HasBFloat16 = sync.OnceValue(func() bool {
	_, err := engine()
	const wanted = C.dnnl_cpu_isa_avx512_core_bf16
	return err == nil && C.dnnl_get_effective_cpu_isa()&wanted == wanted
})

// An Operation describes a kernel. It must be comparable.
type Operation interface {
	describe(b *builder)
}

// A Kernel is a compiled operation. It is safe for concurrent use.
type Kernel struct {
	primitive C.dnnl_primitive_t
	// Weights is the order in which the kernel wants its weights, if it has any.
	Weights *Layout
	// Scratch is how many bytes each run needs for itself.
	Scratch int
}

type kernelKey struct {
	operation Operation
	threads   int
}

// mostKernels holds the mining networks at some twenty shapes of photo, and bounds the memory that they take.
const mostKernels = 2048

var kernels, _ = lru.New[kernelKey, *Kernel](mostKernels)

// Compile gives the kernel of an operation, for the number of OpenMP threads that the calling thread is set to.
func Compile(operation Operation, threads int) (*Kernel, error) {
	key := kernelKey{operation, threads}
	if kernel, ok := kernels.Get(key); ok {
		return kernel, nil
	}
	b, err := newBuilder()
	if err != nil {
		return nil, err
	}
	defer b.close()
	operation.describe(b)
	kernel := b.compile()
	if b.err != nil {
		return nil, fmt.Errorf("%T%+[1]v: %w", operation, b.err)
	}
	runtime.AddCleanup(kernel, func(p C.dnnl_primitive_t) { C.dnnl_primitive_destroy(p) }, kernel.primitive)
	kernels.Add(key, kernel)
	return kernel, nil
}

// A Role says what an argument is to its kernel.
type Role int

// The roles of arguments.
const (
	Input   Role = C.DNNL_ARG_SRC
	Weights Role = C.DNNL_ARG_WEIGHTS
	Bias    Role = C.DNNL_ARG_BIAS
	Output  Role = C.DNNL_ARG_DST
	Scratch Role = C.DNNL_ARG_SCRATCHPAD
	// Part is the first of the inputs that are joined. The others count on from it.
	Part Role = C.DNNL_ARG_MULTIPLE_SRC
)

// Scales is the role of the float32 factors of another argument.
func (r Role) Scales() Role { return C.DNNL_ARG_ATTR_SCALES | r }

// ZeroPoint is the role of the int32 value that stands for zero in another argument.
func (r Role) ZeroPoint() Role { return C.DNNL_ARG_ATTR_ZERO_POINTS | r }

// An Argument is memory that Go does not own.
type Argument struct {
	Role Role
	Data unsafe.Pointer
	// Count is the number of scales or zero points. The kernel knows the size of every other argument.
	Count int
}

// Run computes on the calling thread.
func (k *Kernel) Run(arguments ...Argument) error {
	defer runtime.KeepAlive(k)
	given := make([]C.waldo_argument, len(arguments))
	for i, a := range arguments {
		given[i] = C.waldo_argument{role: C.int(a.Role), data: a.Data, count: C.int64_t(a.Count)}
	}
	cpu, _ := engine()
	return failure(C.waldo_execute(cpu, k.primitive, &given[0], C.int(len(given))))
}
