package torch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/nlpodyssey/safetensors"
)

// Weights are the tensors of a safetensors file.
type Weights struct {
	Metadata map[string]string
	tensors  safetensors.SafeTensors
	mapping  []byte
}

// OpenWeights maps a safetensors file into memory until Close.
func OpenWeights(path string) (*Weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	w := &Weights{}
	w.mapping, err = syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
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

// Close releases the file. Tensors that were read from it are copies, and stay valid.
func (w *Weights) Close() error { return syscall.Munmap(w.mapping) }

var floatKinds = map[safetensors.DType]kind{
	safetensors.F32: kindFloat32, safetensors.F16: kindFloat16, safetensors.BF16: kindBFloat16,
}

// Read is a [Source] of float32 tensors.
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
	return s.fromBytes(view.Data(), k, shape).Float(), true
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
