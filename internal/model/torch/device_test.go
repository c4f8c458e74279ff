package torch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMissingGPUIsAnErrorUnlessTheCPUWasChosen(t *testing.T) {
	if BestDevice() != CPU {
		t.Skip("this test needs a build without CUDA")
	}
	actual := builtForCUDA
	t.Cleanup(func() {
		builtForCUDA = actual
		chosen.Store(nil)
	})
	runOn := func(name string) error {
		require.NoError(t, ChooseDevice(name))
		return Run(Options{Device: BestDevice()}, func(s *Scope) { s.Zeros(1) })
	}
	assert.NoError(t, runOn("auto"))
	assert.ErrorContains(t, runOn("cuda"), "built without CUDA")

	builtForCUDA = func() bool { return true }
	assert.ErrorIs(t, runOn("auto"), ErrNoGPU)
	assert.ErrorContains(t, runOn("cuda:1"), "cuda:1: this CUDA build finds 0")
	assert.NoError(t, runOn("cpu"))

	for _, name := range []string{"", "gpu", "1", "cuda:", "cuda:-1", "cuda:999"} {
		assert.Error(t, ChooseDevice(name), name)
	}
}
