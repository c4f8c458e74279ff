package trainer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"waldo/internal/dataset"
	"waldo/internal/model/bert"
	"waldo/internal/model/detect"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

func withStartingWeights(ctx context.Context, from hub.Hub, c Config, use func(torch.Source) error) error {
	if !c.uses(Pretraining) {
		return use(fresh(c))
	}
	if c.UNITER != "" {
		checkpoint, err := torch.ReadPickle(c.UNITER)
		if err == nil {
			err = use(pretrained(checkpoint, "uniter.").Or(fresh(c)))
		}
		if err != nil {
			return fmt.Errorf("%w from the UNITER checkpoint: %w", ErrUntrainable, err)
		}
		return nil
	}
	path, err := from.Path(ctx, hub.BERT, hub.Weights)
	if err != nil {
		return err
	}
	weights, err := torch.OpenWeights(path)
	if err != nil {
		return err
	}
	defer weights.Close()
	return use(pretrained(weights.Read, "bert.").Or(fresh(c)))
}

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
		spread := 0.02
		// The correction's layers are narrow, and have no norms between them.
		if strings.HasPrefix(name, correctionPrefix) && shape[1] < bert.Width {
			spread = 0.1
		}
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(spread * random.NormFloat64())
		}
		return s.Floats(values, shape...), true
	}
}

func constantStart(name string) (value float32, ok bool) {
	if layer, found := correctionLayer(name); found {
		return 0, strings.HasSuffix(name, ".bias") || slices.Contains(lastLayers, layer)
	}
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

const correctionPrefix = "correction."

// correctionLayer is the layer of the correction that a tensor belongs to.
func correctionLayer(name string) (layer string, found bool) {
	name, found = strings.CutPrefix(name, correctionPrefix)
	_, name, _ = strings.Cut(name, ".") // the member's number
	return strings.TrimSuffix(strings.TrimSuffix(name, ".weight"), ".bias"), found
}

func shapeOf(name string) []int {
	if layer, found := correctionLayer(name); found && strings.HasSuffix(name, ".bias") {
		return correctionShapes[layer][:1]
	} else if found {
		return correctionShapes[layer]
	}
	for part, shape := range ownShapes {
		if strings.Contains(name, part) && strings.HasSuffix(name, ".bias") {
			return shape[:1]
		} else if strings.Contains(name, part) {
			return shape
		}
	}
	return bert.Shape(name)
}

// newOptimizer trains all but the null name, which is constant, and what the preset spares of BERT.
func newOptimizer(s *torch.Scope, l *Linker, saved torch.Source) *torch.AdamW {
	c := l.Record.Config
	o := &torch.AdamW{Beta1: 0.9, Beta2: 0.98, Epsilon: 1e-6, MaxNorm: 5}
	for _, name := range l.store.Names() {
		spared := strings.Contains(name, "word_embeddings") && !c.TrainWords || inBERT(name) && c.Layers == 0
		if name == "null_name" || spared {
			continue
		}
		p := l.store.Param(name)
		rateScale, decay := 1.0, 0.01
		if !inBERT(name) {
			rateScale = c.NewRateScale
		}
		if layer, found := correctionLayer(name); found {
			decay = correctionDecay
			if layer == "gates" && strings.HasSuffix(name, ".bias") {
				rateScale *= gateRateScale
			}
		}
		// Biases, norms and the guide's scalars.
		if len(s.Use(p).Shape()) == 1 {
			decay = 0
		}
		o.Train(s, name, p, rateScale, decay, saved)
	}
	return o
}
