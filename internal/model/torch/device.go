package torch

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/sugarme/gotch/libtch"
)

// Device is where tensors live. The zero value is the CPU, and CUDA+n is GPU number n.
type Device int

// The devices that waldo runs on.
const (
	CPU Device = iota
	CUDA
)

// ErrNoGPU marks a process that should compute on a GPU, and has none.
var ErrNoGPU = errors.New("no such GPU")

// chosen is the device that the process was told to use, or nil.
var chosen atomic.Pointer[Device]

// ChooseDevice sets the process's device: auto, cpu, cuda or cuda:N. It does not load libtorch.
func ChooseDevice(name string) error {
	number, numbered := strings.CutPrefix(name, "cuda:")
	index, err := strconv.ParseUint(number, 10, 6)
	switch {
	case name == "auto":
		chosen.Store(nil)
	case name == "cpu":
		chosen.Store(new(CPU))
	case name == "cuda":
		chosen.Store(new(CUDA))
	case numbered && err == nil:
		chosen.Store(new(CUDA + Device(index)))
	default:
		return fmt.Errorf("--device %q is not auto, cpu, cuda, or a GPU's number as in cuda:1", name)
	}
	return nil
}

// BestDevice is the chosen device. Without a choice it is CUDA if libtorch was built for that, even on a machine with
// no GPU: [Run] then fails, where falling back would hide a broken driver behind a slow CPU.
func BestDevice() Device {
	if device := chosen.Load(); device != nil {
		return *device
	}
	if Load() == nil && builtForCUDA() {
		return CUDA
	}
	return CPU
}

// builtForCUDA is a variable so that tests can stand in for a CUDA build.
var builtForCUDA = func() bool { return C.waldo_built_for_cuda() != 0 }

// Check loads libtorch, and fails if it cannot reach the device.
func (d Device) Check() error {
	if err := Load(); err != nil || d == CPU {
		return err
	}
	if !builtForCUDA() {
		return fmt.Errorf("%w as %s: this waldo was built without CUDA; run `make cuda`, or pass --device cpu",
			ErrNoGPU, d)
	}
	if count := libtch.AtcCudaDeviceCount(); d.gotchIndex() >= count {
		return fmt.Errorf("%w as %s: this CUDA build finds %d; check the driver with nvidia-smi, or pass --device cpu",
			ErrNoGPU, d, count)
	}
	return nil
}

func (d Device) String() string {
	if d == CPU {
		return "cpu"
	}
	return fmt.Sprint("cuda:", d.gotchIndex())
}

// gotchIndex is gotch's numbering: -1 for the CPU, then the GPUs from 0.
func (d Device) gotchIndex() int32 { return int32(d) - 1 }

// ErrGPU marks an operation that failed on a GPU. It may be out of memory or broken, whatever the input was.
var ErrGPU = errors.New("the GPU failed")

func (d Device) blame(err error) error {
	if d == CPU {
		return err
	}
	return fmt.Errorf("%w: %w", ErrGPU, err)
}
