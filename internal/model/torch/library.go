package torch

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
// #include <stdlib.h>
// static const char *load(const char *name) { return dlopen(name, RTLD_LAZY | RTLD_GLOBAL) ? NULL : dlerror(); }
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"waldo/internal/servers/parallel"
)

// bridge is the file name of the library that holds gotch's C++ and ours; the Makefile sets it.
var bridge string

// Load opens libtorch. That takes a fifth of a second, so a command that needs no model never does it.
var Load = sync.OnceValue(func() error {
	if runtime.GOARCH == "amd64" && !cpu.X86.HasAVX2 {
		return errors.New("the models need a CPU with AVX2, and this one lacks it")
	}
	parallel.ExpectLongNativeCalls()
	name := C.CString(bridge)
	defer C.free(unsafe.Pointer(name))
	if problem := C.load(name); problem != nil {
		return fmt.Errorf("load libtorch: %s; build or install waldo again", C.GoString(problem))
	}
	return nil
})
