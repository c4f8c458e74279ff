// Gpucheck compares BERT's encoder on a GPU with the CPU, and times its training step. Its weights are
// random, so it needs no network.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"waldo/internal/model/bert"
	"waldo/internal/model/torch"
	"waldo/internal/servers/parallel"
)

const sequences, length = 32, 32

func main() {
	steps := flag.Int("steps", 30, "steps to time")
	device := flag.String("device", "cuda", "cuda, cuda:N, or cpu to try the check itself")
	flag.Parse()
	if err := torch.ChooseDevice(*device); err != nil {
		log.Fatal(err)
	}
	if err := torch.BestDevice().Check(); err != nil {
		log.Fatal(err)
	}
	options := torch.Options{Device: torch.BestDevice(), Threads: parallel.Cores(), Training: true}
	var outputs [2][]float32
	for i, device := range []torch.Device{torch.CPU, options.Device} {
		train(torch.Options{Device: device, Threads: options.Threads, Training: true}, 2, 0, 3,
			func(last torch.Tensor) { outputs[i] = last.Values() })
	}
	var difference float32
	for i, value := range outputs[0] {
		difference = max(difference, value-outputs[1][i], outputs[1][i]-value)
	}
	fmt.Printf("after two steps, %s differs from cpu by at most %.2g\n", options.Device, difference)

	options.Mixed = true
	var times []time.Time
	train(options, bert.Depth, 0.1, *steps+2, func(torch.Tensor) { times = append(times, time.Now()) })
	rate := float64(*steps*sequences) / times[len(times)-1].Sub(times[1]).Seconds()
	fmt.Printf("waldo on %s: %.1f samples a second\n", options.Device, rate)
	if !(difference < 1e-2) {
		log.Fatal("the devices disagree")
	}
}

func normal(s *torch.Scope, seed int, scale float64, shape ...int) torch.Tensor {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	values := make([]float32, shape[0]*shape[1])
	for i := range values {
		values[i] = float32(scale * random.NormFloat64())
	}
	return s.Floats(values, shape...)
}

func train(options torch.Options, layers int, dropout float64, steps int, each func(output torch.Tensor)) {
	var store torch.Store
	weights := func(s *torch.Scope, name string) (torch.Tensor, bool) { //nolint:unparam // It is a torch.Source.
		shape := bert.Shape(name)
		if len(shape) == 2 {
			return normal(s, len(store.Names()), 0.02, shape...), true
		} else if strings.HasSuffix(name, "weight") {
			return s.Zeros(shape...).Shift(1), true
		}
		return s.Zeros(shape...), true
	}
	err := torch.Run(options, func(s *torch.Scope) {
		defer store.Close()
		encoder := bert.NewEncoder(layers, dropout)
		store.Load(s, weights, "", &encoder)
		optimizer := torch.AdamW{Beta1: 0.9, Beta2: 0.98, Epsilon: 1e-6, MaxNorm: 5}
		defer optimizer.State.Close()
		for _, name := range store.Names() {
			optimizer.Train(s, name, store.Param(name), 1, 0.01, torch.NoTensors)
		}
		rows := make([]int, sequences*length)
		for i := range rows {
			rows[i] = i
		}
		input := normal(s, 0, 1, len(rows), bert.Width)
		for step := 1; step <= steps; step++ {
			s.Discard(func() {
				output := encoder.Forward(input, slices.Repeat([]int{length}, sequences), rows)
				output.Mul(input).Sum().Scale(1e-4).Backward()
				optimizer.Step(s, step, 1e-5)
				each(output)
			})
		}
	})
	if err != nil {
		log.Fatal(err)
	}
}
