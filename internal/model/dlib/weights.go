package dlib

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"waldo/internal/model/torch"
	"waldo/internal/native"
)

// layers reads the parameters in one of dlib's network files, from the input on. It knows the two files that set-up
// installs, not the whole format.
type layers struct {
	rest  []byte
	store *torch.Store
	scope *torch.Scope
}

func readNetwork(name string, options torch.Options, store *torch.Store, build func(*layers)) error {
	content, err := os.ReadFile(filepath.Join(native.DataDir(), name))
	if err != nil {
		return err
	}
	if err := torch.Run(options, func(s *torch.Scope) { build(&layers{content, store, s}) }); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return nil
}

// seek goes to the next layer of a kind.
func (l *layers) seek(kind string) {
	_, l.rest, _ = bytes.Cut(l.rest, append([]byte{1, byte(len(kind))}, kind...))
}

// An integer is a count of bytes, and those bytes.
func (l *layers) integer() int {
	var value [8]byte
	size := int(l.rest[0])
	copy(value[:], l.rest[1:1+size])
	l.rest = l.rest[1+size:]
	return int(binary.LittleEndian.Uint64(value[:]))
}

// A shape is a version and four sizes.
func (l *layers) shape() (count int) {
	l.integer()
	return l.integer() * l.integer() * l.integer() * l.integer()
}

func (l *layers) floats() []float32 {
	values := make([]float32, l.shape())
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(l.rest[4*i:]))
	}
	l.rest = l.rest[4*len(values):]
	return values
}

// A norm reads what follows a convolution, as a factor and an offset for each channel.
type norm func(l *layers) (factors, offsets []float32)

func affine(l *layers) (factors, offsets []float32) {
	l.seek("affine_")
	values := l.floats()
	return values[:len(values)/2], values[len(values)/2:]
}

func batchNorm(l *layers) (factors, offsets []float32) {
	const epsilon = 1e-4
	l.seek("bn_con2")
	values := l.floats()
	factors, offsets = values[:len(values)/2], values[len(values)/2:]
	_, _, _, _ = l.shape(), l.shape(), l.floats(), l.floats()
	means, variances := l.floats(), l.floats()
	for i := range factors {
		factors[i] /= float32(math.Sqrt(float64(variances[i]) + epsilon))
		offsets[i] -= means[i] * factors[i]
	}
	return factors, offsets
}

// convolution reads a square convolution, and folds in the norm after it, if any.
func (l *layers) convolution(channels, side, stride int, after norm) (c *torch.Convolution) {
	l.seek("con_4")
	values, s := l.floats(), l.scope
	weights, biases := values[:len(values)-channels], values[len(values)-channels:]
	s.Discard(func() {
		weight, bias := s.Floats(weights).Reshape(channels, -1, side, side), s.Floats(biases)
		if after != nil {
			factors, offsets := after(l)
			weight = weight.Mul(s.Floats(factors, channels, 1, 1, 1))
			bias = bias.Mul(s.Floats(factors)).Add(s.Floats(offsets))
		}
		// dlib pads only the convolutions that keep their input's size.
		c = l.store.AddConvolution(fmt.Sprint(len(l.store.Names())), weight, bias, stride, stride == 1)
	})
	return c
}

// input scales pixels as both networks expect, and leaves the channels last in memory.
func input(s *torch.Scope, pixels []byte, count, height, width int) torch.Tensor {
	mean := s.Floats([]float32{122.782, 117.001, 104.298})
	return s.Bytes(pixels, count, height, width, 3).Sub(mean).Scale(1.0/256).Permute(0, 3, 1, 2)
}
