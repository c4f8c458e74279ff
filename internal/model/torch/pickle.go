package torch

import (
	"fmt"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/sugarme/gotch/libtch"
)

// ReadPickle reads the tensors of a file that torch.save wrote. It runs none of the file's code.
func ReadPickle(path string) (Source, error) {
	content, err := pytorch.Load(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a PyTorch checkpoint: %w", path, err)
	}
	var get func(key any) (any, bool)
	switch dictionary := content.(type) {
	case *types.OrderedDict:
		get = dictionary.Get
	case *types.Dict:
		get = dictionary.Get
	default:
		return nil, fmt.Errorf("%s holds a %T, not tensors by name", path, content)
	}
	return func(s *Scope, name string) (Tensor, bool) {
		value, _ := get(name)
		t, ok := value.(*pytorch.Tensor)
		if !ok {
			return Tensor{}, false
		}
		var values []float32
		switch storage := t.Source.(type) {
		case *pytorch.FloatStorage:
			values = storage.Data
		case *pytorch.HalfStorage:
			values = storage.Data
		default:
			fail("the tensor %q is neither float32 nor float16", name)
		}
		// Weights that were converted from another layout are often saved as permuted views.
		span := 1
		for i, stride := range t.Stride {
			span += (t.Size[i] - 1) * stride
		}
		stored := s.Floats(values[t.StorageOffset:][:span])
		view := s.op(func(o out) {
			libtch.AtgAsStrided(o, stored.c(), longs(t.Size), len(t.Size), longs(t.Stride), len(t.Stride), 0, 0)
		})
		return view.unary(libtch.AtgContiguous), true
	}, nil
}
