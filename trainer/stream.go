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

func newStream(
	ctx context.Context,
	c Config,
	tokenizer *bert.Tokenizer,
	data *prepared,
	cursors *[tasks]cursor,
) *stream {
	s := &stream{config: c, tokenizer: tokenizer, cursors: cursors}
	s.shards = data.shards(dataset.Train)
	s.cache.slots = map[shardKey]func() ([]*Input, error){}
	s.cache.load = func(key shardKey) ([]*Input, error) {
		return data.augmented(ctx, key.index, c.Augment, dataset.Rank(c.Seed, fmt.Sprint(key))|1)
	}
	return s
}

// step draws the batches of one optimizer step.
func (s *stream) step(number int) ([]*batch, error) {
	random := rand.New(rand.NewPCG(s.config.Seed, uint64(number)))
	choices := []task{anySample}
	switch {
	case s.config.corrects():
		// Samples that leave no choice teach a correction next to nothing, and serve only where there is no other.
		choices = []task{manyToMany, oneToOne}
	case s.config.PaperBatches:
		choices = []task{manyToMany, oneToOne}
		if random.IntN(3) == 0 {
			slices.Reverse(choices)
		}
	}
	for _, t := range choices {
		var batches []*batch
		for len(batches) < s.config.Accumulate && s.shards > 0 && !s.cursors[t].exhausted() {
			examples, err := s.fill(t, (s.config.Batch+len(batches))/s.config.Accumulate, random)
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

// fill takes examples up to a count, or the token budget if that is zero, or to the end of the epoch.
func (s *stream) fill(t task, count int, random *rand.Rand) ([]example, error) {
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
			e, ok := s.example(t, shard[order[at.Sample]])
			if !ok {
				continue
			}
			tokens += e.length()
			if len(examples) > 0 && (len(examples) == count || count == 0 && tokens > s.config.BatchTokens) {
				return examples, nil
			}
			if e.Trivial() && !s.config.corrects() && random.IntN(2) == 0 {
				e = swapBox(e, shard, random)
			}
			if s.config.Layout && random.IntN(2) == 0 {
				e = mirrored(s.tokenizer, e)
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
func (s *stream) example(t task, sample *Input) (e example, ok bool) {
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
func swapBox(e example, shard []*Input, random *rand.Rand) example {
	var donors []*Input
	for _, other := range shard {
		if other.Trivial() && other.ID != e.ID &&
			(e.Unlike == nil || slices.Contains(e.Unlike, other.ID)) {
			donors = append(donors, other)
		}
	}
	if len(donors) == 0 {
		return e
	}
	donor, negative := donors[random.IntN(len(donors))], *e.Input
	negative.Boxes, negative.Faces, negative.DetectorFeatures = donor.Boxes, donor.Faces, donor.DetectorFeatures
	e.Input, e.swapped = &negative, true
	return e
}

// jitter moves the edges of the boxes as another detector might, so that a photo cannot be known by its exact boxes.
func jitter(e example, noise float64, random *rand.Rand) example {
	jittered := *e.Input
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
	e.Input = &jittered
	return e
}
