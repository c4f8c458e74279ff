package trainer

import (
	"context"
	"math"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/bert"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

// A Linker is a model that predicts links.
type Linker struct {
	Record    Record
	model     *model
	tokenizer *bert.Tokenizer
	options   torch.Options
}

// Open loads the best model of a run. It gives fs.ErrNotExist if the run has saved none.
func Open(ctx context.Context, from Checkpoints, models hub.Hub) (linker *Linker, err error) {
	err = readCheckpoint(ctx, from, ModelFile, func(record Record, weights torch.Source) error {
		linker, err = newLinker(ctx, models, record, weights)
		return err
	})
	return linker, err
}

func newLinker(ctx context.Context, models hub.Hub, record Record, weights torch.Source) (*Linker, error) {
	vocabulary, err := models.Path(ctx, hub.BERT, hub.Vocabulary)
	if err != nil {
		return nil, err
	}
	l := &Linker{Record: record, options: computeOptions()}
	if l.tokenizer, err = bert.ReadTokenizer(vocabulary); err != nil {
		return nil, err
	}
	if err := torch.Run(l.options, func(s *torch.Scope) { l.model = newModel(s, record.Config, weights) }); err != nil {
		return nil, err
	}
	return l, nil
}

// Close frees the weights.
func (l *Linker) Close() { l.model.store.Close() }

// UsesPixels reports whether the model reads box features.
func (l *Linker) UsesPixels() bool { return l.Record.Config.uses(Visual) }

// A Guess is one person's box, or link.Unassigned, and the chance that it is right.
type Guess struct {
	Box        int
	Confidence float64
}

// Guess gives each person of a sample a box of their own, unless they are probably not pictured.
func (l *Linker) Guess(sample *dataset.Sample) ([]Guess, error) {
	guesses := slices.Repeat([]Guess{{link.Unassigned, 1}}, len(sample.People))
	if len(sample.Boxes) == 0 {
		return guesses, nil
	}
	predictions, err := l.Predict([]*dataset.Sample{sample})
	if err != nil {
		return nil, err
	}
	p := predictions[0]
	for person, box := range p.Bipartite() {
		switch pictured := p.Pictured[person]; {
		case box == link.Unassigned:
			// Too few boxes are evidence of absence, whatever the caption suggests.
			guesses[person].Confidence = max(1-pictured, 1-float64(len(sample.Boxes))/float64(len(sample.People)))
		case pictured < 0.5:
			guesses[person].Confidence = 1 - pictured
		default:
			guesses[person] = Guess{box, pictured * p.Confidence(person, box)}
		}
	}
	return guesses, nil
}

// A Prediction is the model's view of one sample.
type Prediction struct {
	Logits   [][]float32 // a row for each person, a column for each box
	Pictured []float64   // each person's chance of being in the photo at all
}

// Predict scores samples, each of which must have people, boxes and, if the model uses them, features.
func (l *Linker) Predict(samples []*dataset.Sample) ([]Prediction, error) {
	const passTokens = 1024
	predictions := make([]Prediction, 0, len(samples))
	for len(predictions) < len(samples) {
		var examples []example
		for tokens := 0; tokens < passTokens && len(predictions)+len(examples) < len(samples); {
			next := samples[len(predictions)+len(examples)]
			e := encode(l.tokenizer, next, bert.Positions, l.Record.Config.uses(Text))
			examples, tokens = append(examples, e), tokens+e.length()
		}
		b := newBatch(examples)
		var logits, pictured []float32
		err := torch.Run(l.options, func(s *torch.Scope) {
			out := l.model.forward(s, b)
			logits, pictured = out.links.Values(), slices.Repeat([]float32{1}, b.names)
			if l.model.Guide != nil {
				pictured = out.pictured.Sigmoid().Values()
			}
		})
		if err != nil {
			return nil, err
		}
		for i, e := range examples {
			p := Prediction{Logits: b.block(logits, i)}
			for person := range e.People {
				p.Pictured = append(p.Pictured, float64(pictured[b.firstName[i]+person]))
			}
			if l.model.Guide != nil {
				p.compete()
			}
			predictions = append(predictions, p)
		}
	}
	return predictions, nil
}

// compete lowers a person's odds of a box by the chance that someone else is in it. It is belief propagation on the
// matching, where each rival counts as far as they are pictured.
func (p Prediction) compete() {
	const rounds = 5
	people, boxes := len(p.Logits), len(p.Logits[0])
	odds, claims := make([]float64, people*boxes), make([]float64, people*boxes)
	free := slices.Repeat([]float64{1}, people*boxes)
	for i := range odds {
		odds[i] = p.Confidence(i/boxes, i%boxes) * p.Pictured[i/boxes]
	}
	for range rounds {
		demand := make([]float64, boxes)
		for person := range people {
			// The floor keeps one certain person from taking the last box outright.
			options := max(1-p.Pictured[person], 1e-3)
			for i := person * boxes; i < (person+1)*boxes; i++ {
				options += odds[i] * free[i]
			}
			for i := person * boxes; i < (person+1)*boxes; i++ {
				claims[i] = odds[i] / (options - odds[i]*free[i])
				demand[i%boxes] += claims[i]
			}
		}
		for i := range free {
			free[i] = 1 / (1 + demand[i%boxes] - claims[i])
		}
	}
	for i, share := range free {
		p.Logits[i/boxes][i%boxes] += float32(math.Log(share))
	}
}

// Best gives each person their most similar box, as the paper does.
func (p Prediction) Best() []int {
	boxOf := make([]int, len(p.Logits))
	for person, row := range p.Logits {
		boxOf[person] = slices.Index(row, slices.Max(row))
	}
	return boxOf
}

// Bipartite gives each person a box of their own, or link.Unassigned once the boxes run out.
func (p Prediction) Bipartite() []int {
	return link.Assign(len(p.Logits), len(p.Logits[0]), func(person, box int) float64 {
		return -p.Confidence(person, box) * p.Pictured[person]
	})
}

// Confidence is the chance that a person, if pictured, is in a box.
func (p Prediction) Confidence(person, box int) float64 {
	sum := 0.0
	for _, logit := range p.Logits[person] {
		sum += math.Exp(float64(logit - p.Logits[person][box]))
	}
	return 1 / sum
}
