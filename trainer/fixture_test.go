package trainer

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/model/hub"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/internal/photo/geom"
	"waldo/trainer/builtin"
)

// memory is a dataset.Source of shards by split, with features by key.
type memory struct {
	shards  map[string][][]dataset.Sample
	objects map[string][]byte
}

func (m memory) Size(split string) (shards, samples int) {
	return len(m.shards[split]), len(slices.Concat(m.shards[split]...))
}

func (m memory) Shard(_ context.Context, split string, index int) ([]dataset.Sample, error) {
	return slices.Clone(m.shards[split][index]), nil
}

func (m memory) Object(_ context.Context, key string) ([]byte, error) {
	if m.objects[key] == nil {
		return nil, fs.ErrNotExist
	}
	return m.objects[key], nil
}

// masks gives each mask of a caption to the person listed for it.
func masks(text string, owners ...int) [][]caption.Span {
	people := make([][]caption.Span, slices.Max(owners)+1)
	at := 0
	for _, owner := range owners {
		at += strings.Index(text[at:], caption.Mask) + len(caption.Mask)
		people[owner] = append(people[owner], caption.Span{at - len(caption.Mask), at})
	}
	return people
}

func row(random *rand.Rand, count int) []geom.Box {
	boxes := make([]geom.Box, count)
	for i := range boxes {
		slot := 1 / float64(count)
		boxes[i] = geom.Box{
			X1:    float64(i) * slot,
			Y1:    0.3 * random.Float64(),
			X2:    (float64(i) + 0.5 + random.Float64()/2) * slot,
			Y2:    1,
			Score: 1,
		}
	}
	return boxes
}

func randomFeatures(t *testing.T, random *rand.Rand, boxes int) (halves []byte) {
	t.Helper()
	values := make([]float32, boxes*detect.FeatureWidth)
	for i := range values {
		values[i] = random.Float32()
	}
	require.NoError(t, torch.Run(torch.Options{}, func(s *torch.Scope) { halves = s.Floats(values).Halves() }))
	return halves
}

// sides is a dataset whose captions say who is on which side, in either order. Every fourth sample is trivial.
func sides(t *testing.T, trainShards int) memory {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 5))
	m := memory{map[string][][]dataset.Sample{}, map[string][]byte{}}
	splits := append(slices.Repeat([]string{dataset.Train}, trainShards), dataset.Validation, dataset.Test)
	for _, split := range splits {
		shard := make([]dataset.Sample, 24)
		for i := range shard {
			first := random.IntN(2)
			side := []string{"left", "right"}
			s := dataset.Sample{
				Caption: fmt.Sprintf("[NAME] (%s) and [NAME] (%s)", side[first], side[1-first]),
				Boxes:   row(random, 2),
			}
			s.People, s.Links = masks(s.Caption, 0, 1), map[int]int{0: first, 1: 1 - first}
			if split == dataset.Train && i%4 == 0 {
				s = dataset.Sample{Caption: "[NAME] waves", People: masks("[NAME] waves", 0), Boxes: row(random, 1)}
			}
			s.ID = fmt.Sprint(len(m.objects))
			s.FeaturesKey, m.objects[s.ID] = s.ID, randomFeatures(t, random, len(s.Boxes))
			shard[i] = s
		}
		m.shards[split] = append(m.shards[split], shard)
	}
	return m
}

func startingLinker(t *testing.T, request Request) *Linker {
	t.Helper()
	c := Configure(request, 1)
	c.Dropout = 0
	record := Record{Config: c, Builtin: builtin.Version, Features: siglip.Version, Trust: 1}
	var linker *Linker
	require.NoError(t, withStartingWeights(t.Context(), hub.Hub{}, c, func(weights torch.Source) (err error) {
		linker, err = newLinker(t.Context(), hub.Hub{}, record, weights)
		return err
	}))
	t.Cleanup(linker.Close)
	return linker
}

// mixedBatch has material for every loss: repeated mentions, a background box, and a true and a false pair.
func mixedBatch(t *testing.T, l *Linker) *batch {
	t.Helper()
	random := rand.New(rand.NewPCG(6, 6))
	var examples []example
	add := func(text string, owners []int, boxes int, links map[int]int, background []int, swapped bool) {
		s := &dataset.Sample{
			Caption:  text,
			People:   masks(text, owners...),
			Boxes:    row(random, boxes),
			Links:    links,
			Features: randomFeatures(t, random, boxes),
		}
		s.Background = background
		e := encode(l.tokenizer, NewInput(*s), 60, true)
		e.swapped = swapped
		examples = append(examples, e)
	}
	add("[NAME] passes to [NAME] while [NAME] looks on. [NAME] scores.", []int{2, 0, 1, 0}, 4, map[int]int{0: 3, 2: 1},
		[]int{0}, false)
	add("[NAME] speaks.", []int{0}, 1, nil, nil, false)
	add("[NAME] and [NAME] at a premiere", []int{0, 1}, 2, map[int]int{1: 0}, nil, false)
	add("Senator [NAME] arrives at the unforgettable ceremony", []int{0}, 1, nil, nil, true)
	return newBatch(examples)
}
