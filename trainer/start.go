package trainer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"waldo/internal/dataset"
	"waldo/internal/model/bert"
	"waldo/internal/model/detect"
	"waldo/internal/model/torch"
)

// inBERT reports whether BERT has a tensor of this name.
func inBERT(name string) bool {
	return strings.HasPrefix(name, "embeddings.") || strings.HasPrefix(name, "encoder.")
}

// pretrained reads a model's tensors from BERT's or UNITER's, which keep them under a prefix.
func pretrained(checkpoint torch.Source, prefix string) torch.Source {
	return func(s *torch.Scope, name string) (torch.Tensor, bool) {
		// UNITER's features came from another backbone.
		if strings.Contains(name, "img_linear") {
			return torch.Tensor{}, false
		}
		return bert.Checkpoint(checkpoint)(s, prefix+name)
	}
}

// fresh makes starting values for the tensors that no checkpoint gives. With pretraining, BERT's are not among them,
// so that a checkpoint which lacks one is an error.
func fresh(c Config) torch.Source {
	return func(s *torch.Scope, name string) (torch.Tensor, bool) {
		if inBERT(name) && c.uses(Pretraining) {
			return torch.Tensor{}, false
		}
		shape := shapeOf(name)
		count := shape[0] * slices.Concat(shape, []int{1})[1]
		if value, ok := constantStart(name); ok {
			return s.Floats(slices.Repeat([]float32{value}, count), shape...), true
		}
		random := rand.New(rand.NewPCG(c.Seed, dataset.Rank(0, name)))
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(0.02 * random.NormFloat64())
		}
		return s.Floats(values, shape...), true
	}
}

func constantStart(name string) (value float32, ok bool) {
	switch {
	case name == "guide.log_scale":
		return float32(math.Log(10)), true
	case name == "guide.prior":
		return 0.3, true
	case name == "guide.pictured.bias":
		return 2, true
	case name == "guide.turn.weight", name == "guide.pictured.weight", strings.HasSuffix(name, ".bias"):
		return 0, true
	default:
		return 1, strings.Contains(strings.ToLower(name), "norm")
	}
}

// ownShapes are those of the weights that BERT does not have, by a part of their names.
var ownShapes = map[string][]int{
	"img_linear":      {bert.Width, detect.FeatureWidth},
	"pos_linear":      {bert.Width, spatialWidth},
	"standing_linear": {bert.Width, ranksWidth},
	"layer_norm":      {bert.Width},
	"null_name":       {bert.Width},
	"guide.turn":      {mentionRanks, bert.Width},
	"guide.pictured":  {1, bert.Width},
	"guide.log_scale": {1},
	"guide.prior":     {1},
}

func shapeOf(name string) []int {
	for part, shape := range ownShapes {
		if strings.Contains(name, part) && strings.HasSuffix(name, ".bias") {
			return shape[:1]
		} else if strings.Contains(name, part) {
			return shape
		}
	}
	return bert.Shape(name)
}

// newOptimizer trains all but the null name, which is constant, and the word table where the preset spares it.
func newOptimizer(s *torch.Scope, m *model, saved torch.Source) *torch.AdamW {
	o := &torch.AdamW{Beta1: 0.9, Beta2: 0.98, Epsilon: 1e-6, MaxNorm: 5}
	for _, name := range m.store.Names() {
		if name == "null_name" || strings.Contains(name, "word_embeddings") && !m.config.TrainWords {
			continue
		}
		p := m.store.Param(name)
		rateScale, decay := 1.0, 0.01
		if !inBERT(name) {
			rateScale = m.config.NewRateScale
		}
		// Biases, norms and the guide's scalars.
		if len(s.Use(p).Shape()) == 1 {
			decay = 0
		}
		o.Train(s, name, p, rateScale, decay, saved)
	}
	return o
}
