package onednn

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outsideGo gives room for some floats in memory that Go does not own, and its address.
func outsideGo(t *testing.T, count int) ([]float32, unsafe.Pointer) {
	t.Helper()
	pages, err := syscall.Mmap(
		-1,
		0,
		4*count,
		syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON,
	)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, syscall.Munmap(pages)) })
	address := unsafe.Pointer(&pages[0])
	return unsafe.Slice((*float32)(address), count), address
}

func TestAKernelIsCompiledOnceAndComputes(t *testing.T) {
	pool := MaxPool{Window: Window{Size: [2]int{2, 2}, Stride: 2}, In: Images{Float32, 1, 1, 2, 4}}
	kernel, err := Compile(pool, 1)
	require.NoError(t, err)
	again, err := Compile(pool, 1)
	require.NoError(t, err)
	assert.Same(t, kernel, again)

	in, input := outsideGo(t, 8)
	out, output := outsideGo(t, 2)
	_, scratch := outsideGo(t, kernel.Scratch/4+1)
	copy(in, []float32{1, 5, -2, -7, 3, 4, -3, -1})
	require.NoError(t, kernel.Run(
		Argument{
			Role: Input,
			Data: input,
		},
		Argument{Role: Output, Data: output},
		Argument{Role: Scratch, Data: scratch},
	))
	assert.Equal(t, []float32{5, -1}, out)
}

func TestAnImpossibleOperationIsAnError(t *testing.T) {
	_, err := Compile(Linear{Rows: -1, Inputs: 4, Outputs: 4, In: Float32, Out: Float32}, 1)
	assert.ErrorContains(t, err, "oneDNN: ")
}
