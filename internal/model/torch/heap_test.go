package torch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

func TestTensorsOfAnySizeAndLifeKeepTheirValues(t *testing.T) {
	var group sync.WaitGroup
	for seed := range uint64(3) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			stores, marks := make([]Store, 12), make([]float32, 12)
			assert.NoError(t, Run(Options{}, func(s *Scope) {
				for turn := range 300 {
					i := random.IntN(len(stores))
					s.Discard(func() {
						if marks[i] != 0 {
							values := s.Use(stores[i].Param("kept")).Values()
							assert.Equal(t, [2]float32{marks[i], marks[i]},
								[2]float32{slices.Min(values), slices.Max(values)})
						}
						stores[i].Close()
						marks[i] = float32(1 + turn + 1000*int(seed))
						stores[i].Add("kept", s.Zeros(1+random.IntN(100_000)).Shift(float64(marks[i])))
					})
				}
			}))
		})
	}
	group.Wait()
}

func TestClosingAStoreGivesItsMemoryBack(t *testing.T) {
	resident := func() (megabytes int) {
		var size, pages int
		_, err := fmt.Sscan(string(testenv.Read(t, "/proc/self/statm")), &size, &pages)
		require.NoError(t, err)
		return pages * os.Getpagesize() >> 20
	}
	var store Store
	require.NoError(t, Run(Options{}, func(s *Scope) { store.Add("200 MiB", s.Zeros(50<<20)) }))
	before := resident()
	store.Close()
	assert.Less(t, resident(), before-190)
}
