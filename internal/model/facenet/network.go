package facenet

import (
	"fmt"

	"waldo/internal/model/torch"
)

// A network is Inception-ResNet-v1 (Szegedy et al., 2016) without its classifier.
type network struct {
	layers          []layer
	project, offset torch.Param
}

// A layer maps one image batch to another.
type layer func(torch.Tensor) torch.Tensor

func sequence(layers ...layer) layer {
	return func(x torch.Tensor) torch.Tensor {
		return torch.Fold(x, len(layers), func(i int, x torch.Tensor) torch.Tensor { return layers[i](x) })
	}
}

// parallel joins the channels of several branches.
func parallel(branches ...layer) layer {
	return func(x torch.Tensor) torch.Tensor {
		outputs := make([]torch.Tensor, len(branches))
		for i, branch := range branches {
			outputs[i] = branch(x)
		}
		return torch.JoinChannels(outputs...)
	}
}

func maxPool(x torch.Tensor) torch.Tensor { return x.MaxPool(3, 2, 0) }

// load builds the network from tensors with the names that facenet-pytorch gives them.
func (n *network) load(l loader) {
	n.layers = []layer{
		l.unpadded("conv2d_1a", 2), l.unpadded("conv2d_2a", 1), l.padded("conv2d_2b"), maxPool,
		l.padded("conv2d_3b"), l.unpadded("conv2d_4a", 1), l.unpadded("conv2d_4b", 2),
	}
	for i := range 5 {
		n.layers = append(n.layers, l.residual(fmt.Sprint("repeat_1.", i), 0.17, true, 1, 2, 3))
	}
	n.layers = append(n.layers, l.reduction("mixed_6a", 1, 3))
	for i := range 10 {
		n.layers = append(n.layers, l.residual(fmt.Sprint("repeat_2.", i), 0.1, true, 1, 3))
	}
	n.layers = append(n.layers, l.reduction("mixed_7a", 2, 2, 3))
	for i := range 5 {
		n.layers = append(n.layers, l.residual(fmt.Sprint("repeat_3.", i), 0.2, true, 1, 3))
	}
	n.layers = append(n.layers, l.residual("block8", 1, false, 1, 3))

	factor, offset := l.batchNorm("last_bn")
	n.project = l.store.Add("project", l.read("last_linear.weight").Transpose().Mul(factor))
	n.offset = l.store.Add("offset", offset)
}

// forward maps [faces, 3, Side, Side] to a row for each face, which is not yet of length one.
func (n *network) forward(x torch.Tensor) torch.Tensor {
	s := x.Scope()
	x = sequence(n.layers...)(x)
	shape := x.Shape()
	mean := x.SumAlong(2).SumAlong(3).Reshape(shape[0], -1).Scale(1 / float64(shape[2]*shape[3]))
	return mean.MatMul(s.Use(n.project)).Add(s.Use(n.offset))
}

// A loader makes layers from a checkpoint.
type loader struct {
	scope   *torch.Scope
	store   *torch.Store
	weights torch.Source
}

func (l loader) read(name string) torch.Tensor { return l.weights.MustRead(l.scope, name) }

func (l loader) batchNorm(name string) (factor, offset torch.Tensor) {
	const epsilon = 1e-3
	factor = l.read(name + ".weight").Mul(l.read(name + ".running_var").Shift(epsilon).Rsqrt())
	return factor, l.read(name + ".bias").Sub(l.read(name + ".running_mean").Mul(factor))
}

// normalised reads a convolution's weights, with the batch norm after it folded in.
func (l loader) normalised(name string) (weight, bias torch.Tensor) {
	factor, offset := l.batchNorm(name + ".bn")
	return l.read(name + ".conv.weight").Mul(factor.Reshape(-1, 1, 1, 1)), offset
}

func (l loader) unpadded(name string, stride int) layer {
	weight, bias := l.normalised(name)
	return l.store.AddConvolution(name, weight, bias, stride, false).ThenReLU
}

// padded is a convolution that keeps the size. Its filter may be a single row or column.
func (l loader) padded(name string) layer {
	weight, bias := l.normalised(name)
	return l.store.AddConvolution(name, weight, bias, 1, true).ThenReLU
}

// branches reads a block's chains of convolutions, given the length of each. The last of a chain may halve the size.
func (l loader) branches(block string, halve bool, lengths []int) []layer {
	var branches []layer
	for branch, length := range lengths {
		chain := make([]layer, length)
		for i := range chain {
			name := fmt.Sprintf("%s.branch%d", block, branch)
			if length > 1 {
				name += fmt.Sprint(".", i)
			}
			if halve && i == length-1 {
				chain[i] = l.unpadded(name, 2)
			} else {
				chain[i] = l.padded(name)
			}
		}
		branches = append(branches, sequence(chain...))
	}
	return branches
}

func (l loader) reduction(block string, lengths ...int) layer {
	return parallel(append(l.branches(block, true, lengths), maxPool)...)
}

// residual adds a mix of a block's branches, times a scale, to its input.
func (l loader) residual(block string, scale float64, relu bool, lengths ...int) layer {
	branches := parallel(l.branches(block, false, lengths)...)
	weight, bias := l.read(block+".conv2d.weight").Scale(scale), l.read(block+".conv2d.bias").Scale(scale)
	mix := l.store.AddConvolution(block, weight, bias, 1, false)
	if relu {
		return func(x torch.Tensor) torch.Tensor { return mix.Onto(x, branches(x)) }
	}
	mix.FloatResult = true
	return func(x torch.Tensor) torch.Tensor { return x.Float().Add(mix.Forward(branches(x))) }
}
