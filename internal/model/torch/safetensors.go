package torch

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
	"github.com/sugarme/gotch/libtch"
)

// Weights are the tensors of a safetensors file.
type Weights struct {
	Metadata map[string]string
	tensors  safetensors.SafeTensors
	file     *os.File
	mapping  []byte
}

// OpenWeights maps a safetensors file into memory until Close.
func OpenWeights(path string) (*Weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	w := &Weights{file: file}
	info, err := file.Stat()
	if err == nil {
		w.mapping, err = syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("map %s: %w", path, err), file.Close())
	}
	_, header, err := safetensors.ReadMetadata(w.mapping)
	if err == nil {
		w.Metadata = header.Metadata()
		w.tensors, err = safetensors.Deserialize(w.mapping)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a whole safetensors file: %w", path, err), w.Close())
	}
	return w, nil
}

// Close releases the file. Tensors that were read from it stay valid.
func (w *Weights) Close() error { return errors.Join(syscall.Munmap(w.mapping), w.file.Close()) }

var floatKinds = map[safetensors.DType]kind{
	safetensors.F32: kindFloat32, safetensors.F16: kindFloat16, safetensors.BF16: kindBFloat16,
}

// Read is a [Source] of float32 tensors. Where it can it gives the pages of the file itself, which cannot be written.
func (w *Weights) Read(s *Scope, name string) (Tensor, bool) {
	view, ok := w.tensors.Tensor(name)
	if !ok {
		return Tensor{}, false
	}
	k, ok := floatKinds[view.DType()]
	if !ok {
		fail("the tensor %q holds %s, not floating-point numbers", name, view.DType())
	}
	var shape []int
	for _, size := range view.Shape() {
		shape = append(shape, int(size))
	}
	data := view.Data()
	start := uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(&w.mapping[0]))
	if s.options.Device != CPU || len(data) == 0 || start%4 != 0 {
		return s.fromBytes(data, k, shape).Float(), true
	}
	pages := s.ownRaw(C.waldo_map(C.int(w.file.Fd()), C.int64_t(start), C.int64_t(len(data))))
	return s.op(func(o out) { libtch.AtgViewDtype(o, pages.c(), int32(k)) }).Reshape(shape...).Float(), true
}

// WriteWeights saves the stores' parameters as one safetensors file, copying one tensor at a time.
func WriteWeights(s *Scope, to io.Writer, metadata map[string]string, stores ...*Store) error {
	views := map[string]tensorView{}
	for _, store := range stores {
		for name, p := range store.params {
			views[name] = tensorView{s.Use(p)}
		}
	}
	return safetensors.SerializeToWriter(views, metadata, to)
}

type tensorView struct{ tensor Tensor }

func (tensorView) DType() safetensors.DType { return safetensors.F32 }
func (v tensorView) Data() []byte           { return bytesOf(v.tensor.Values()) }
func (v tensorView) DataLen() uint64        { return uint64(4 * product(v.tensor.Shape())) }

func (v tensorView) Shape() []uint64 {
	shape := []uint64{}
	for _, size := range v.tensor.Shape() {
		shape = append(shape, uint64(size))
	}
	return shape
}

// WithWeights runs a scope that reads from a safetensors file.
func WithWeights(path string, options Options, compute func(*Scope, Source)) error {
	weights, err := OpenWeights(path)
	if err != nil {
		return err
	}
	return errors.Join(Run(options, func(s *Scope) { compute(s, weights.Read) }), weights.Close())
}
