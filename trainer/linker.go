package trainer

import (
	"context"
	"fmt"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/bert"
	"waldo/internal/model/detect"
	"waldo/internal/model/hub"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/trainer/builtin"
)

// A Linker is a model that predicts links. It is safe for concurrent use.
type Linker struct {
	Record Record
	// A trained model has one of these networks, and the built-in model has neither.
	model      *model
	correction *correction

	store     torch.Store
	tokenizer *bert.Tokenizer
	options   torch.Options
}

// Builtin is the model that needs no training.
func Builtin() *Linker { return &Linker{} }

// Open loads the best model of a run. It gives fs.ErrNotExist if the run has saved none.
func Open(ctx context.Context, from Checkpoints, models hub.Hub) (*Linker, error) {
	path, err := from.Fetch(ctx, ModelFile)
	if err != nil {
		return nil, err
	}
	return OpenFile(ctx, path, models)
}

// OpenFile loads a model, whose file may then be deleted.
func OpenFile(ctx context.Context, path string, models hub.Hub) (linker *Linker, err error) {
	err = readCheckpointFile(path, ModelFile, func(record Record, weights torch.Source) error {
		linker, err = newLinker(ctx, models, record, weights)
		return err
	})
	return linker, err
}

func newLinker(ctx context.Context, models hub.Hub, record Record, weights torch.Source) (*Linker, error) {
	if err := record.checkInputs(); err != nil {
		return nil, err
	}
	vocabulary, err := models.Path(ctx, hub.BERT, hub.Vocabulary)
	if err != nil {
		return nil, err
	}
	l := &Linker{Record: record, options: computeOptions()}
	l.tokenizer, err = bert.ReadTokenizer(vocabulary)
	if err != nil {
		return nil, err
	}
	var network any
	if record.Config.corrects() {
		l.correction = newCorrection(record)
		network = l.correction
	} else {
		l.model = newModel(record.Config)
		network = l.model
	}
	if err := torch.Run(l.options, func(s *torch.Scope) { l.store.Load(s, weights, "", network) }); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// checkInputs refuses a correction of evidence that this waldo cannot give.
func (r Record) checkInputs() error {
	if r.Config.corrects() && (r.Builtin > builtin.Version || r.Features != siglip.Version) {
		return fmt.Errorf("%w: the model corrects version %d of %s on %q, and this waldo has version %d on %q; "+
			"train it again", ErrUntrainable, r.Builtin, builtin.Name, r.Features, builtin.Version, siglip.Version)
	}
	return nil
}

// Close frees the weights.
func (l *Linker) Close() { l.store.Close() }

func (l *Linker) needs() needs {
	if l.model == nil && l.correction == nil {
		return needs{described: true}
	}
	return l.Record.Config.needs()
}

// Input completes a new photo's sample with whatever the model takes from its image.
func (l *Linker) Input(ctx context.Context, extract Extractor, image *photo.Image, s dataset.Sample) (*Input, error) {
	if l.needs().detector && l.Record.Features != detect.Version {
		return nil, fmt.Errorf("the model was trained on features from %q, and this waldo makes %q; train it again",
			l.Record.Features, detect.Version)
	}
	in := NewInput(s)
	x := extraction{extract, l.needs(), imageFeatures{}, func() (*photo.Image, error) { return image, nil }}
	return in, x.complete(ctx, in)
}

// Guess gives each person of a sample a box of their own, unless they are probably not pictured.
func (l *Linker) Guess(in *Input) ([]builtin.Guess, error) {
	guesses := slices.Repeat([]builtin.Guess{{Box: link.Unassigned, Confidence: 1}}, len(in.People))
	if len(in.Boxes) == 0 {
		return guesses, nil
	}
	predictions, err := l.Predict([]*Input{in})
	if err != nil {
		return nil, err
	}
	p := predictions[0]
	if p.guesses != nil {
		return p.guesses, nil
	}
	for person, box := range p.Bipartite() {
		switch pictured := p.Pictured[person]; {
		case box == link.Unassigned:
			// Too few boxes are evidence of absence, whatever the caption suggests.
			guesses[person].Confidence = max(1-pictured, 1-float64(len(in.Boxes))/float64(len(in.People)))
		case pictured < 0.5:
			guesses[person].Confidence = 1 - pictured
		default:
			confidence := pictured * p.Confidence(person, box)
			guesses[person] = builtin.Guess{Box: box, Confidence: confidence, DecidedBy: builtin.Learned}
		}
	}
	return guesses, nil
}

// Predict scores inputs, each of which must have people and boxes.
func (l *Linker) Predict(inputs []*Input) (predictions []Prediction, err error) {
	switch {
	case l.model != nil:
		err = l.eachBatch(inputs, func(s *torch.Scope, b *batch) {
			predictions = append(predictions, l.model.predict(s, b)...)
		})
	case l.correction != nil:
		var evidence []builtin.Evidence
		evidence, err = l.correct(inputs)
		for _, e := range evidence {
			predictions = append(predictions, newPrediction(e.Trusting(l.Record.Trust)))
		}
	default:
		for _, in := range inputs {
			predictions = append(predictions, newPrediction(in.evidence(builtin.Version)))
		}
	}
	return predictions, err
}

// correct gives each input's evidence with the whole of the correction.
func (l *Linker) correct(inputs []*Input) (evidence []builtin.Evidence, err error) {
	err = l.eachBatch(inputs, func(s *torch.Scope, b *batch) {
		evidence = append(evidence, l.correction.correct(s, b)...)
	})
	return evidence, err
}

func (l *Linker) eachBatch(inputs []*Input, compute func(*torch.Scope, *batch)) error {
	const passTokens = 1024
	for len(inputs) > 0 {
		var examples []example
		for tokens := 0; tokens < passTokens && len(inputs) > 0; inputs = inputs[1:] {
			e := encode(l.tokenizer, inputs[0], bert.Positions, l.Record.Config.uses(Text))
			examples, tokens = append(examples, e), tokens+e.length()
		}
		if err := torch.Run(l.options, func(s *torch.Scope) { compute(s, newBatch(examples)) }); err != nil {
			return err
		}
	}
	return nil
}

// losses are the terms of the objective for a batch.
func (l *Linker) losses(s *torch.Scope, b *batch) []loss {
	if l.correction != nil {
		return []loss{l.correction.loss(s, b)}
	}
	return losses(s, l.Record.Config, b, l.model.forward(s, b))
}
