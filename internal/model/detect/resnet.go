package detect

import (
	_ "embed"
	"fmt"

	"waldo/internal/model/torch"
)

//go:embed ranges.json
var ranges []byte

// resnet is ResNet-50 without its classifier.
type resnet struct {
	stem   *torch.Convolution
	blocks []bottleneck
}

type bottleneck struct {
	reduce, spread, expand *torch.Convolution
	project                *torch.Convolution // nil where the shortcut keeps its shape
}

func loadResNet(s *torch.Scope, store *torch.Store, weights torch.Source, prefix string) resnet {
	load := func(name, norm string, stride int) *torch.Convolution {
		return store.LoadConvolution(s, weights, prefix+name, prefix+norm, stride)
	}
	r := resnet{stem: load("conv1", "bn1", 2)}
	for stage, depth := range []int{3, 4, 6, 3} {
		for i := range depth {
			at := fmt.Sprintf("layer%d.%d.", stage+1, i)
			stride := 1
			if i == 0 && stage > 0 {
				stride = 2
			}
			b := bottleneck{
				reduce: load(at+"conv1", at+"bn1", 1),
				spread: load(at+"conv2", at+"bn2", stride),
				expand: load(at+"conv3", at+"bn3", 1),
			}
			if i == 0 {
				b.project = load(at+"downsample.0", at+"downsample.1", stride)
			}
			r.blocks = append(r.blocks, b)
		}
	}
	r.blocks[len(r.blocks)-1].expand.FloatResult = true
	store.Quantize(s, ranges)
	return r
}

// forward maps [photos, 3, height, width] to [photos, 2048, height/32, width/32].
func (r *resnet) forward(x torch.Tensor) torch.Tensor {
	x = x.Scope().Keep(func() torch.Tensor { return r.stem.ThenReLU(x).MaxPool(3, 2, 1) })
	return torch.Fold(x, len(r.blocks), func(i int, x torch.Tensor) torch.Tensor { return r.blocks[i].forward(x) })
}

func (b *bottleneck) forward(x torch.Tensor) torch.Tensor {
	inner := b.spread.ThenReLU(b.reduce.ThenReLU(x))
	if b.project != nil {
		x = b.project.Forward(x)
	}
	return b.expand.Onto(x, inner)
}
