// Package trainer trains and scores the model that links masked names to boxes.
package trainer

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"waldo/internal/model/bert"
)

// The parts that a run can do without.
const (
	Visual      = "visual"
	Spatial     = "spatial"
	Text        = "text"
	Intra       = "intra"
	Inter       = "inter"
	Null        = "null"
	Pretraining = "pretraining"
)

// The ways in which training samples can be varied.
const (
	Flip      = "flip"
	Translate = "translate"
	Colour    = "colour"
)

// The networks that a run can train.
const (
	Correction = "correction" // adds to the built-in model
	Guided     = "guided"     // the paper's, with help for starting from BERT alone
	Paper      = "paper"
)

// The choices that users have.
var (
	Presets       = []string{"small", "base", "paper"}
	Heads         = []string{Correction, Guided, Paper}
	Ablations     = []string{Visual, Spatial, Text, Intra, Inter, Null, Pretraining}
	Augmentations = []string{Flip, Translate, Colour}
)

// A Request is what a user asks of a run. Zero values take the preset's.
type Request struct {
	Preset    string   `json:"preset"`
	Head      string   `json:"head,omitempty"`
	Steps     int      `json:"steps,omitempty"`
	Epochs    int      `json:"epochs,omitempty"`
	Batch     int      `json:"batch,omitempty"` // samples in a step, in place of a number of tokens
	Rate      float64  `json:"rate,omitempty"`
	Seed      uint64   `json:"seed,omitempty"`
	Without   []string `json:"without,omitempty"`
	Augment   []string `json:"augment,omitempty"`
	Transport bool     `json:"transport,omitempty"` // add the optimal-transport loss
	Float32   bool     `json:"float32,omitempty"`   // round no matrix product
	UNITER    string   `json:"uniter,omitempty"`    // the path of a checkpoint to start from, in place of BERT
	Int8      bool     `json:"int8,omitempty"`      // on any x86 CPU, round large matrix products to 8-bit integers
	// FromModel names a trained model to start from: NAME/RUN, an absolute path or an s3:// address.
	FromModel string `json:"from_model,omitempty"`
}

const mostEpochs, mostBatch = 10_000, 65_536

// Check refuses a request that cannot be trained.
func (r Request) Check() error {
	err := cmp.Or(CheckChoice("preset", Presets, r.Preset), CheckChoice("head", Heads, strings.Fields(r.Head)...),
		CheckChoice("without", Ablations, r.Without...), CheckChoice("augment", Augmentations, r.Augment...))
	switch {
	case err != nil:
		return err
	case min(r.Steps, r.Epochs, r.Batch) < 0:
		return errors.New("--steps, --epochs and --batch cannot be negative")
	case r.Epochs > mostEpochs || r.Batch > mostBatch:
		return fmt.Errorf("--epochs can be at most %d, and --batch %d", mostEpochs, mostBatch)
	case r.Steps > 0 && r.Epochs > 0:
		return errors.New("give either --steps or --epochs")
	case !(r.Rate >= 0 && r.Rate <= 1):
		return fmt.Errorf("--rate %g is not between 0 and 1", r.Rate)
	case r.Float32 && r.Int8:
		return errors.New("--float32 and --int8 contradict each other")
	case r.FromModel != "" && r.UNITER != "":
		return errors.New("give either --from-model or --uniter")
	case r.Head == Correction && r.needsTransformer():
		return fmt.Errorf(
			"--head %s can be --without %s; the other ablations, --transport and --uniter need --head %s or %s",
			Correction,
			Visual,
			Guided,
			Paper,
		)
	case !r.uses(Visual) && !r.uses(Spatial):
		return fmt.Errorf("--without both %s and %s leaves nothing to tell boxes apart", Visual, Spatial)
	case !r.uses(Intra) && !r.uses(Inter) && !r.uses(Null):
		return fmt.Errorf("--without %s, %s and %s leaves no loss to train on", Intra, Inter, Null)
	case r.UNITER != "" && !r.uses(Pretraining):
		return fmt.Errorf("--uniter and --without %s contradict each other", Pretraining)
	}
	return nil
}

// CheckChoice refuses a flag's values unless each is one of its choices.
func CheckChoice(flag string, choices []string, values ...string) error {
	for _, value := range values {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("--%s %q is not one of %s", flag, value, strings.Join(choices, ", "))
		}
	}
	return nil
}

// Label tells a request from any other in a few words.
func (r Request) Label() string {
	words := []string{r.Preset}
	add := func(wanted bool, word ...any) {
		if wanted {
			words = append(words, fmt.Sprint(word...))
		}
	}
	add(r.Head != "", r.Head, "-head")
	add(r.Steps > 0, r.Steps, "steps")
	add(r.Epochs > 0, r.Epochs, "epochs")
	add(r.Batch > 0, "batch", r.Batch)
	add(r.Rate > 0, "rate", strings.ReplaceAll(fmt.Sprintf("%g", r.Rate), ".", "_"))
	add(r.Seed > 0, "seed", r.Seed)
	add(len(r.Without) > 0, "no-", strings.Join(r.Without, "-"))
	add(len(r.Augment) > 0, strings.Join(r.Augment, "-"))
	add(r.Transport, transport)
	add(r.Float32, "float32")
	add(r.Int8, "int8")
	add(r.FromModel != "", fmt.Sprintf("from-%.3x", sha256.Sum256([]byte(r.FromModel))))
	add(r.UNITER != "", "uniter")
	return strings.Join(words, "-")
}

func (r Request) uses(part string) bool { return !slices.Contains(r.Without, part) }

// needsTransformer reports whether a request speaks of parts that only the paper's model has.
func (r Request) needsTransformer() bool {
	return r.Transport || r.UNITER != "" ||
		slices.ContainsFunc(r.Without, func(part string) bool { return part != Visual })
}

// A Config is every setting of a run.
type Config struct {
	Request
	Layers        int     `json:"layers"`
	BatchTokens   int     `json:"batch_tokens"` // words and boxes in one forward pass
	Accumulate    int     `json:"accumulate"`   // passes in one step
	NewRateScale  float64 `json:"fresh_pace"`   // multiplies the rate for weights that BERT does not supply
	WarmupShare   float64 `json:"warmup_share"`
	Dropout       float64 `json:"dropout"`
	BoxNoise      float64 `json:"box_noise"` // the spread of each edge in training, as a share of the box
	ValidateEvery int     `json:"validate_every"`
	TrainWords    bool    `json:"train_words"`
	// Shortcut adds each box's embedding to its output. Without it, twelve layers that have never seen a box often give
	// all boxes one vector in the first steps, and then learn little for a long time.
	Shortcut bool `json:"shortcut"`
	// Layout marks a correction that compares boxes by [layoutFeatures], reads the phrases' embeddings, and is trained
	// on mirrored boxes too. The first corrections lack it.
	Layout bool `json:"layout,omitempty"`
	// PaperBatches draws one of the paper's two tasks for each step, and leaves out samples past its size limits.
	PaperBatches bool `json:"paper_batches"`
	// Int8ByDefault marks a head that is known to score as well with 8-bit products. Runs that an earlier waldo began
	// lack it, and go on in float32.
	Int8ByDefault bool `json:"int8_by_default,omitempty"`
}

// guided reports whether the model has the learned temperature, the ranks and the left-to-right prior.
func (c Config) guided() bool { return c.Head == Guided }

func (c Config) corrects() bool { return c.Head == Correction }

// needs are what the model takes from images.
func (c Config) needs() needs {
	embeddings := c.corrects() && c.uses(Visual)
	return needs{detector: !c.corrects() && c.uses(Visual), described: embeddings, undescribed: embeddings}
}

// head is the one that was asked for, or else the preset's.
func (r Request) head() string {
	switch {
	case r.Head != "":
		return r.Head
	case r.Preset == "paper":
		return Paper
	case r.needsTransformer():
		return Guided
	}
	return Correction
}

// Configure completes a request for the given number of training samples.
func Configure(r Request, samples int) Config {
	// A caption and its boxes come to about this many tokens.
	const tokensPerSample = 32
	c := Config{Request: r, Layers: bert.Depth, BatchTokens: 1024, Accumulate: 1, WarmupShare: 0.1, Dropout: 0.1}
	c.Head = r.head()
	var rate float64
	var epochs, leastSteps, mostSteps int
	switch {
	case r.Preset == "small" && c.corrects():
		c.Layers, c.BatchTokens, c.NewRateScale, rate = 0, 2048, 1, 3e-3
		c.Batch = cmp.Or(c.Batch, 64)
		epochs, leastSteps, mostSteps = 7, 100, 20_000
	case r.Preset == "small":
		c.Layers, c.BatchTokens, c.NewRateScale, rate = 2, 512, 4, 2e-4
		epochs, leastSteps, mostSteps = 20, 20, 800
	case r.Preset == "base" && c.corrects():
		c.NewRateScale, rate = 40, 5e-5
		c.Batch = cmp.Or(c.Batch, 32)
		epochs, leastSteps, mostSteps = 4, 20, 50_000
	case r.Preset == "base":
		c.NewRateScale, c.TrainWords, rate = 10, true, 5e-5
		epochs, leastSteps, mostSteps = 10, 20, 50_000
	default:
		c.Accumulate, c.NewRateScale, c.WarmupShare, rate = 6, 1, 0.2, 5e-5
		c.TrainWords, c.PaperBatches, c.ValidateEvery = true, true, 500
		leastSteps, mostSteps = 50_000, 50_000
	}
	c.Rate = cmp.Or(c.Rate, rate)
	if c.corrects() {
		c.BoxNoise, c.Layout = 0.03, true
	}
	if c.guided() {
		c.BoxNoise, c.Shortcut = 0.08, c.Layers == bert.Depth
		c.Int8ByDefault = true
	}

	perStep := c.BatchTokens * c.Accumulate / tokensPerSample
	if c.Batch > 0 {
		// A large batch takes several passes, so that memory stays the same.
		perStep, c.Accumulate = c.Batch, ceilDivide(c.Batch*tokensPerSample, c.BatchTokens)
	}
	switch {
	case c.Epochs > 0:
		c.Steps = max(c.Epochs*ceilDivide(samples, perStep), 1)
	case c.Steps == 0:
		c.Steps = min(max(epochs*samples/perStep, leastSteps), mostSteps)
	}
	if c.ValidateEvery == 0 {
		c.ValidateEvery = min(max(c.Steps/6, 20), 1000)
	}
	return c
}

func ceilDivide(a, b int) int { return (a + b - 1) / b }

// learningRate rises in a line through the warm-up, then falls in a line to nothing. Steps count from 1.
func (c Config) learningRate(step int) float64 {
	warmup := max(c.WarmupShare*float64(c.Steps), 1)
	return c.Rate * min(float64(step)/warmup, float64(c.Steps+1-step)/(float64(c.Steps+1)-warmup))
}
