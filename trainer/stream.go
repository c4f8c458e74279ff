package trainer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/model/bert"
	"waldo/internal/photo/geom"
)

// A task is a kind of sample that a step trains on.
type task int

const (
	oneToOne task = iota
	manyToMany
	anySample
	tasks
)

// A cursor is a position in one task's endless, shuffled reading of the training split.
type cursor struct {
	Epoch   int  `json:"epoch"`
	Shard   int  `json:"shard"`
	Sample  int  `json:"sample"`
	Yielded bool `json:"fed"` // the task has had a sample
}

// exhausted reports whether a whole epoch had nothing for the task.
func (c cursor) exhausted() bool { return c.Epoch > 0 && !c.Yielded }

// A stream yields training batches. Its cursors and the step number fix everything that follows.
type stream struct {
	config    Config
	tokenizer *bert.Tokenizer
	shards    int
	cache     shardCache
	cursors   *[tasks]cursor
}

func newStream(ctx context.Context, c Config, tokenizer *bert.Tokenizer, data Data, cursors *[tasks]cursor) *stream {
	s := &stream{config: c, tokenizer: tokenizer, cursors: cursors}
	s.shards, _ = data.Source.Size(dataset.Train)
	s.cache.slots = map[shardKey]func() ([]dataset.Sample, error){}
	s.cache.load = func(key shardKey) ([]dataset.Sample, error) {
		return data.shard(ctx, c, dataset.Train, key.index, dataset.Rank(c.Seed, fmt.Sprint(key))|1)
	}
	return s
}

// step draws the batches of one optimizer step.
func (s *stream) step(number int) ([]*batch, error) {
	random := rand.New(rand.NewPCG(s.config.Seed, uint64(number)))
	choices := []task{anySample}
	if s.config.PaperBatches {
		choices = []task{manyToMany, oneToOne}
		if random.IntN(3) == 0 {
			slices.Reverse(choices)
		}
	}
	for _, t := range choices {
		var batches []*batch
		for len(batches) < s.config.Accumulate && s.shards > 0 && !s.cursors[t].exhausted() {
			examples, err := s.fill(t, random)
			if err != nil {
				return nil, err
			}
			if len(examples) > 0 {
				batches = append(batches, newBatch(examples))
			}
		}
		if len(batches) > 0 {
			return batches, nil
		}
	}
	return nil, fmt.Errorf("%w: no training sample has a link, or one name and one box", ErrUntrainable)
}

// fill takes examples up to the token budget, or to the end of the epoch.
func (s *stream) fill(t task, random *rand.Rand) ([]example, error) {
	at := &s.cursors[t]
	var examples []example
	tokens := 0
	for ; at.Shard < s.shards; at.Shard, at.Sample = at.Shard+1, 0 {
		key := s.key(at.Epoch, at.Shard)
		wait := s.cache.prefetch(key)
		s.cache.prefetch(s.key(at.Epoch+(at.Shard+1)/s.shards, (at.Shard+1)%s.shards))
		shard, err := wait()
		if err != nil {
			return nil, err
		}
		order := s.shuffle(len(shard), at.Epoch, key.index)
		for ; at.Sample < len(shard); at.Sample++ {
			e, ok := s.example(t, &shard[order[at.Sample]])
			if !ok {
				continue
			}
			tokens += e.length()
			if tokens > s.config.BatchTokens && len(examples) > 0 {
				return examples, nil
			}
			if e.Trivial() && random.IntN(2) == 0 {
				e = swapBox(e, shard, random)
			}
			examples, at.Yielded = append(examples, jitter(e, s.config.BoxNoise, random)), true
		}
	}
	at.Epoch, at.Shard = at.Epoch+1, 0
	return examples, nil
}

func (s *stream) key(epoch, position int) shardKey {
	key := shardKey{index: s.shuffle(s.shards, epoch, -1)[position]}
	if len(s.config.Augment) > 0 {
		key.epoch = epoch
	}
	return key
}

func (s *stream) shuffle(count, epoch, shard int) []int {
	return rand.New(rand.NewPCG(dataset.Rank(s.config.Seed, fmt.Sprint(epoch, shard)), 0)).Perm(count)
}

// example encodes a sample; ok is false where the task has no use for it.
func (s *stream) example(t task, sample *dataset.Sample) (e example, ok bool) {
	// The paper leaves out longer captions; the other presets shorten them.
	const paperTokens, mostTokens, mostBoxes = 60, 128, 100
	c := s.config
	if sample.Trivial() {
		ok = t != manyToMany && c.uses(Inter) && len(sample.Absent) == 0
	} else {
		ok = t != oneToOne && len(sample.Links) > 0 && (c.uses(Intra) || c.uses(Null) && len(sample.Background) > 0)
	}
	if !ok || len(sample.Boxes) > mostBoxes {
		return e, false
	}
	e = encode(s.tokenizer, sample, mostTokens, c.uses(Text))
	return e, !c.PaperBatches || len(e.tokens)-2 <= paperTokens
}

// swapBox makes a negative of a trivial example, with the box of another person from the same shard.
func swapBox(e example, shard []dataset.Sample, random *rand.Rand) example {
	var donors []*dataset.Sample
	for i := range shard {
		if other := &shard[i]; other.Trivial() && other.ID != e.ID &&
			(e.Unlike == nil || slices.Contains(e.Unlike, other.ID)) {
			donors = append(donors, other)
		}
	}
	if len(donors) == 0 {
		return e
	}
	donor, negative := donors[random.IntN(len(donors))], *e.Sample
	negative.Boxes, negative.Faces, negative.Features = donor.Boxes, donor.Faces, donor.Features
	e.Sample, e.swapped = &negative, true
	return e
}

// jitter moves the edges of the boxes as another detector might, so that a photo cannot be known by its exact boxes.
func jitter(e example, noise float64, random *rand.Rand) example {
	jittered := *e.Sample
	jittered.Boxes = slices.Clone(e.Boxes)
	for i, b := range e.Boxes {
		by := func(side float64) float64 { return noise * side * random.NormFloat64() }
		jittered.Boxes[i] = geom.Box{
			X1: b.X1 + by(b.Width()),
			Y1: b.Y1 + by(b.Height()),
			X2: b.X2 + by(b.Width()),
			Y2: b.Y2 + by(b.Height()),
		}
	}
	e.Sample = &jittered
	return e
}
