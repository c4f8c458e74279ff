package yunet

import (
	"fmt"
	"slices"

	"waldo/internal/model/torch"
)

// strides are the pixels between the cells of each of the network's three grids.
var strides = [3]int{8, 16, 32}

// A network is a small backbone, a feature pyramid, and for each grid, heads that describe the face at every cell.
type network struct {
	stem     *torch.Convolution
	backbone [5][]separable // each stage after the first starts by halving the size
	pyramid  [3]separable
	heads    [3]separable // the model's four for each grid, as one
}

// A separable convolution mixes the channels, then filters each one by itself.
type separable struct {
	mix, filter *torch.Convolution
}

func (c separable) forward(x torch.Tensor) torch.Tensor { return c.filter.Forward(c.mix.Forward(x)) }

func (c separable) thenReLU(x torch.Tensor) torch.Tensor { return c.filter.ThenReLU(c.mix.Forward(x)) }

func (n *network) load(s *torch.Scope, store *torch.Store, convolutions []convolutionWeights) {
	take := func() convolutionWeights {
		c := convolutions[0]
		convolutions = convolutions[1:]
		return c
	}
	tensors := func(c convolutionWeights, side int) (name string, weight, bias torch.Tensor) {
		return fmt.Sprint(len(store.Names())), s.Floats(c.weight).Reshape(len(c.bias), -1, side, side), s.Floats(c.bias)
	}
	newSeparable := func(mix, filter convolutionWeights) (c separable) {
		name, weight, bias := tensors(mix, 1)
		c.mix = store.AddConvolution(name, weight, bias, 1, false)
		c.filter = store.AddDepthwise(tensors(filter, 3))
		return c
	}
	nextSeparable := func() separable {
		mix := take()
		return newSeparable(mix, take())
	}

	name, weight, bias := tensors(take(), 3)
	// The published model takes blue first, and photos have red first.
	n.stem = store.AddConvolution(name, weight.Flip(1), bias, 2, true)
	for stage, depth := range []int{1, 4, 2, 2, 2} {
		for range depth {
			n.backbone[stage] = append(n.backbone[stage], nextSeparable())
		}
	}
	for grid := 2; grid >= 0; grid-- {
		n.pyramid[grid] = nextSeparable()
	}
	// What is left is in the order of the four heads, then of the grids, then of a separable's two parts.
	var joined [3][2]convolutionWeights
	for i, c := range convolutions {
		all := &joined[i/2%3][i%2]
		all.weight, all.bias = slices.Concat(all.weight, c.weight), slices.Concat(all.bias, c.bias)
	}
	for grid, parts := range joined {
		n.heads[grid] = newSeparable(parts[0], parts[1])
		n.heads[grid].filter.FloatResult = true
	}
}

// Where each head's numbers are among those of a cell.
const (
	classAt     = 0 // the logit of one chance that the cell has a face
	boxAt       = 1 // four numbers, in strides from the cell's corner
	objectAt    = 5 // the logit of another such chance
	landmarksAt = 6 // ten numbers, like the box's
	cellNumbers = 16
)

// A grid has what the heads say of each cell, row by row.
type grid struct {
	columns int
	cells   []float32
}

// forward takes [1, 3, height, width] with values from 0 to 255. Both sides are multiples of the largest stride.
func (n *network) forward(x torch.Tensor) (grids [3]grid) {
	s := x.Scope()
	var stages [5]torch.Tensor
	for stage, layers := range n.backbone {
		x = s.Keep(func() torch.Tensor {
			if stage == 0 {
				x = n.stem.ThenReLU(x)
			} else {
				x = x.MaxPool(2, 2, 0)
			}
			return torch.Fold(x, len(layers), func(i int, x torch.Tensor) torch.Tensor {
				return layers[i].thenReLU(x)
			})
		})
		stages[stage] = x
	}
	for i := 2; i >= 0; i-- {
		if i < 2 {
			x = stages[i+2].Add(x.Upsample())
		}
		x = n.pyramid[i].thenReLU(x)
		grids[i] = grid{x.Shape()[3], n.heads[i].forward(x).Permute(0, 2, 3, 1).Values()}
	}
	return grids
}
