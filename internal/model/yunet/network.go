package yunet

import (
	"fmt"

	"waldo/internal/model/torch"
)

// strides are the pixels between the cells of each of the network's three grids.
var strides = [3]int{8, 16, 32}

// A network is a small backbone, a feature pyramid, and for each grid, heads that describe the face at every cell.
type network struct {
	stem     *torch.Convolution
	backbone [5][]separable // each stage after the first starts by halving the size
	pyramid  [3]separable

	class, box, object, landmarks [3]separable
}

// A separable convolution mixes the channels, then filters each one by itself.
type separable struct {
	mix, filter *torch.Convolution
}

func (c separable) forward(x torch.Tensor) torch.Tensor { return c.filter.Forward(c.mix.Forward(x)) }

func (c separable) thenReLU(x torch.Tensor) torch.Tensor { return c.filter.ThenReLU(c.mix.Forward(x)) }

func (n *network) load(s *torch.Scope, store *torch.Store, convolutions []convolutionWeights) {
	next := func(side int) (name string, weight, bias torch.Tensor) {
		c := convolutions[0]
		convolutions = convolutions[1:]
		return fmt.Sprint(len(convolutions)), s.Floats(c.weight).Reshape(len(c.bias), -1, side, side), s.Floats(c.bias)
	}
	nextSeparable := func() separable {
		name, weight, bias := next(1)
		mix := store.AddConvolution(name, weight, bias, 1, false)
		name, weight, bias = next(3)
		return separable{mix, store.AddDepthwise(name, weight, bias)}
	}

	name, weight, bias := next(3)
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
	for _, head := range []*[3]separable{&n.class, &n.box, &n.object, &n.landmarks} {
		for grid := range head {
			head[grid] = nextSeparable()
		}
	}
}

// A grid has what the heads say of each cell, row by row.
type grid struct {
	columns        int
	class, object  []float32 // two chances that the cell has a face
	box, landmarks []float32 // four and ten numbers a cell, in strides from its corner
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
	cells := func(t torch.Tensor) []float32 { return t.Permute(0, 2, 3, 1).Values() }
	for i := 2; i >= 0; i-- {
		if i < 2 {
			x = stages[i+2].Add(x.Upsample())
		}
		x = n.pyramid[i].thenReLU(x)
		grids[i] = grid{
			columns: x.Shape()[3],
			class:   cells(n.class[i].forward(x).Sigmoid()), object: cells(n.object[i].forward(x).Sigmoid()),
			box: cells(n.box[i].forward(x)), landmarks: cells(n.landmarks[i].forward(x)),
		}
	}
	return grids
}
