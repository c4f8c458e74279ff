// Package trainer trains and scores the model that links masked names to boxes.
package trainer

import (
	"cmp"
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

// The choices that users have.
var (
	Presets       = []string{"small", "base", "paper"}
	Heads         = []string{"guided", "paper"}
	Ablations     = []string{Visual, Spatial, Text, Intra, Inter, Null, Pretraining}
	Augmentations = []string{Flip, Translate, Colour}
)

// A Request is what a user asks of a run. Zero values take the preset's.
type Request struct {
	Preset    string   `json:"preset"`
	Head      string   `json:"head,omitempty"`
	Steps     int      `json:"steps,omitempty"`
	Seed      uint64   `json:"seed,omitempty"`
	Without   []string `json:"without,omitempty"`
	Augment   []string `json:"augment,omitempty"`
	Transport bool     `json:"transport,omitempty"` // add the optimal-transport loss
	Float32   bool     `json:"float32,omitempty"`   // round no matrix product
	UNITER    string   `json:"uniter,omitempty"`    // the path of a checkpoint to start from, in place of BERT
}

// Check refuses a request that cannot be trained.
func (r Request) Check() error {
	err := cmp.Or(CheckChoice("preset", Presets, r.Preset), CheckChoice("head", Heads, strings.Fields(r.Head)...),
		CheckChoice("without", Ablations, r.Without...), CheckChoice("augment", Augmentations, r.Augment...))
	switch {
	case err != nil:
		return err
	case r.Steps < 0:
		return fmt.Errorf("--steps %d is negative", r.Steps)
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
	add(r.Seed > 0, "seed", r.Seed)
	add(len(r.Without) > 0, "no-", strings.Join(r.Without, "-"))
	add(len(r.Augment) > 0, strings.Join(r.Augment, "-"))
	add(r.Transport, transport)
	add(r.Float32, "float32")
	add(r.UNITER != "", "uniter")
	return strings.Join(words, "-")
}

func (r Request) uses(part string) bool { return !slices.Contains(r.Without, part) }

// A Config is every setting of a run.
type Config struct {
	Request
	Layers        int     `json:"layers"`
	BatchTokens   int     `json:"batch_tokens"` // words and boxes in one forward pass
	Accumulate    int     `json:"accumulate"`   // passes in one step
	Rate          float64 `json:"rate"`
	NewRateScale  float64 `json:"fresh_pace"` // multiplies the rate for weights that BERT does not supply
	WarmupShare   float64 `json:"warmup_share"`
	Dropout       float64 `json:"dropout"`
	BoxNoise      float64 `json:"box_noise"` // the spread of each edge in training, as a share of the box
	ValidateEvery int     `json:"validate_every"`
	TrainWords    bool    `json:"train_words"`
	// Shortcut adds each box's embedding to its output. Without it, twelve layers that have never seen a box often give
	// all boxes one vector in the first steps, and then learn little for a long time.
	Shortcut bool `json:"shortcut"`
	// PaperBatches draws one of the paper's two tasks for each step, and leaves out samples past its size limits.
	PaperBatches bool `json:"paper_batches"`
}

// guided reports whether the model has the learned temperature, the ranks and the left-to-right prior.
func (c Config) guided() bool { return c.Head != "paper" }

// Configure completes a request for a training split of the given size.
func Configure(r Request, samples int) Config {
	// A caption and its boxes come to about this many tokens.
	const tokensPerSample = 32
	c := Config{Request: r, Layers: bert.Depth, Accumulate: 1, WarmupShare: 0.1, Dropout: 0.1, NewRateScale: 10}
	steps := func(epochs, least, most int) int {
		return min(max(epochs*samples*tokensPerSample/(c.BatchTokens*c.Accumulate), least), most)
	}
	head, defaultSteps := "guided", 0
	switch r.Preset {
	case "small":
		c.Layers, c.BatchTokens, c.Rate, c.NewRateScale = 2, 512, 2e-4, 4
		defaultSteps = steps(20, 20, 800)
	case "base":
		c.BatchTokens, c.Rate, c.TrainWords = 1024, 5e-5, true
		defaultSteps = steps(10, 20, 50_000)
	default:
		c.BatchTokens, c.Accumulate, c.Rate, c.NewRateScale, c.WarmupShare = 1024, 6, 5e-5, 1, 0.2
		c.TrainWords, c.PaperBatches, c.ValidateEvery = true, true, 500
		head, defaultSteps = "paper", 50_000
	}
	if c.Head == "" {
		c.Head = head
	}
	if c.guided() {
		c.BoxNoise, c.Shortcut = 0.08, c.Layers == bert.Depth
	}
	if c.Steps == 0 {
		c.Steps = defaultSteps
	}
	if c.ValidateEvery == 0 {
		c.ValidateEvery = min(max(c.Steps/6, 20), 1000)
	}
	return c
}

// learningRate rises in a line through the warm-up, then falls in a line to nothing. Steps count from 1.
func (c Config) learningRate(step int) float64 {
	warmup := max(c.WarmupShare*float64(c.Steps), 1)
	return c.Rate * min(float64(step)/warmup, float64(c.Steps+1-step)/(float64(c.Steps+1)-warmup))
}
