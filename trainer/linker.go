package trainer

import (
	"context"
	"math"
	"slices"

	"waldo/internal/assign"
	"waldo/internal/bert"
	"waldo/internal/dataset"
	"waldo/internal/hub"
	"waldo/internal/torch"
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
			e := encode(l.tokenizer, samples[len(predictions)+len(examples)], bert.Positions, l.Record.Config.uses(Text))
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
			predictions = append(predictions, p)
		}
	}
	return predictions, nil
}

// Best gives each person their most similar box, as the paper does.
func (p Prediction) Best() []int {
	boxOf := make([]int, len(p.Logits))
	for person, row := range p.Logits {
		boxOf[person] = slices.Index(row, slices.Max(row))
	}
	return boxOf
}

// Bipartite gives each person a box of their own, or assign.None once the boxes run out.
func (p Prediction) Bipartite() []int {
	return assign.Cheapest(len(p.Logits), len(p.Logits[0]), func(person, box int) float64 {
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
