// Package ner tags named entities with a BERT fine-tuned on CoNLL-2003.
package ner

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/model/bert"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

// The model's labels, in its order. Each kind has a label that begins an entity and one that continues it.
const (
	outside      = 0
	beginPerson  = 3
	insidePerson = 4
	labels       = 9
)

// A run of words is a name if each may be part of one, and together they are likely to be.
const (
	minWordProbability = 0.1
	minRunProbability  = 0.5
)

// A pass holds about this many tokens: enough for fast matrix products, and few enough to stay in cache.
const passTokens = 512

// A Tagger is safe for concurrent use. Each call computes on one thread.
type Tagger struct {
	Embeddings bert.Embeddings `weights:"bert.embeddings"`
	Encoder    bert.Encoder    `weights:"bert.encoder"`
	Classifier torch.Linear    `weights:"classifier"`

	tokenizer *bert.Tokenizer
	options   torch.Options
	store     torch.Store
}

// Load reads the model, downloading it if need be.
func Load(ctx context.Context, from hub.Hub) (*Tagger, error) { return load(ctx, from, torch.Frozen()) }

func load(ctx context.Context, from hub.Hub, options torch.Options) (*Tagger, error) {
	vocabulary, err := from.Path(ctx, hub.NameTagger, hub.Vocabulary)
	if err != nil {
		return nil, err
	}
	t := &Tagger{Encoder: bert.NewEncoder(bert.Depth, 0), options: options}
	t.tokenizer, err = bert.ReadTokenizer(vocabulary)
	if err != nil {
		return nil, err
	}
	path, err := from.Path(ctx, hub.NameTagger, hub.Weights)
	if err != nil {
		return nil, err
	}
	return t, torch.WithWeights(path, t.options, func(s *torch.Scope, weights torch.Source) {
		t.store.LoadFrozen(s, weights, "", t)
	})
}

// A window is a run of one text's words that fits the model.
type window struct {
	prediction
	text int
	ids  []int
}

// Rank is a word's place in the vocabulary, which lists commoner words first, or zero if the word is not in it.
func (t *Tagger) Rank(word string) int { return t.tokenizer.ID(word) }

// Tag finds the entities of each text.
func (t *Tagger) Tag(texts []string) ([][]caption.Entity, error) {
	predictions, err := t.predict(texts)
	if err != nil {
		return nil, err
	}
	entities := make([][]caption.Entity, len(texts))
	for i, p := range predictions {
		entities[i] = p.entities()
	}
	return entities, nil
}

// A prediction is a text's words, and for each in turn the probability of every label.
type prediction struct {
	words         []bert.Word
	probabilities []float32
}

func (t *Tagger) predict(texts []string) ([]prediction, error) {
	windows := t.windows(texts)
	// Neighbours of similar length waste little in attention.
	byLength := make([]*window, len(windows))
	for i := range windows {
		byLength[i] = &windows[i]
	}
	slices.SortStableFunc(byLength, func(a, b *window) int { return len(a.ids) - len(b.ids) })
	for len(byLength) > 0 {
		var pass []window
		for tokens := 0; len(pass) < len(byLength) && tokens < passTokens; {
			tokens += len(byLength[len(pass)].ids)
			pass = append(pass, *byLength[len(pass)])
		}
		var probabilities []float32
		err := torch.Run(t.options, func(s *torch.Scope) { probabilities = t.logits(s, pass).Softmax(-1).Values() })
		if err != nil {
			return nil, err
		}
		for _, w := range byLength[:len(pass)] {
			w.probabilities, probabilities = probabilities[:len(w.words)*labels], probabilities[len(w.words)*labels:]
		}
		byLength = byLength[len(pass):]
	}
	predictions := make([]prediction, len(texts))
	for _, w := range windows {
		p := &predictions[w.text]
		p.words, p.probabilities = append(p.words, w.words...), append(p.probabilities, w.probabilities...)
	}
	return predictions, nil
}

func (t *Tagger) windows(texts []string) []window {
	var windows []window
	for i, text := range texts {
		for words := t.tokenizer.Words(text); len(words) > 0; {
			ids, count := []int{bert.Classify}, 0
			for ; count < len(words) && len(ids)+len(words[count].Pieces) < bert.Positions; count++ {
				ids = append(ids, words[count].Pieces...)
			}
			windows = append(windows, window{prediction{words: words[:count]}, i, append(ids, bert.Separator)})
			words = words[count:]
		}
	}
	return windows
}

// logits has a row for each word: the model was trained on first pieces only.
func (t *Tagger) logits(s *torch.Scope, windows []window) torch.Tensor {
	var sequences [][]int
	var lengths, firstPieces []int
	row := 0
	for _, w := range windows {
		sequences, lengths = append(sequences, w.ids), append(lengths, len(w.ids))
		row++
		for _, word := range w.words {
			firstPieces = append(firstPieces, row)
			row += len(word.Pieces)
		}
		row++
	}
	return t.Classifier.Forward(t.Encoder.Forward(t.Embeddings.Forward(s, sequences), lengths, firstPieces))
}

func (p prediction) entities() []caption.Entity {
	var entities []caption.Entity
	previous := outside
	for i, label := range choose(p.probabilities) {
		word := p.words[i]
		person := float64(p.probabilities[i*labels+beginPerson] + p.probabilities[i*labels+insidePerson])
		continues := label != outside && label%2 == 0 && (previous == label || previous == label-1)
		switch {
		case continues:
			last := &entities[len(entities)-1]
			last.End, last.Probability = word.End, max(last.Probability, person)
		case label != outside:
			entities = append(entities, caption.Entity{
				Start: word.Start, End: word.End, Probability: person,
				Person: label == beginPerson || label == insidePerson,
			})
		}
		previous = label
	}
	return entities
}

// choose labels each word. A doubtful word beside a name is taken into it, since half a name gives the rest away.
func choose(probabilities []float32) []int {
	var chosen []int
	var run []int
	var evidence float32
	for word := range slices.Chunk(probabilities, labels) {
		person, others := word[beginPerson]+word[insidePerson], slices.Clone(word)
		others[beginPerson], others[insidePerson] = 0, 0
		chosen = append(chosen, slices.Index(others, slices.Max(others)))
		switch {
		case person < minWordProbability:
			run, evidence = nil, 0
		case word[beginPerson] > word[insidePerson]:
			run, evidence = append(run, beginPerson), evidence+person
		default:
			run, evidence = append(run, insidePerson), evidence+person
		}
		if evidence >= minRunProbability {
			copy(chosen[len(chosen)-len(run):], run)
		}
	}
	return chosen
}
