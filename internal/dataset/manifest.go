package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
)

// Format is the version of the manifest and its shards.
const Format = 1

// ShardSize is the number of samples in each shard of a split but the last.
const ShardSize = 1000

// A Manifest describes a frozen version. Shards are named by their content, so it fixes every byte.
type Manifest struct {
	Format int              `json:"format"`
	Splits map[string]Split `json:"splits"`
	Selection
	LeftOut   map[string]int    `json:"left_out,omitempty"` // kept files that are in no split, by cause
	Genders   map[string]int    `json:"genders,omitempty"`  // of the people named
	MadeWith  map[string]string `json:"made_with,omitempty"`
	Extractor string            `json:"extractor"` // what made the features
	// ExpectedPrecision is the share of the links that should be right: the mean of those that have a probability.
	ExpectedPrecision float64 `json:"expected_precision,omitempty"`
}

// A Split is a list of shards.
type Split struct {
	Shards  []string `json:"shards"`
	Samples int      `json:"samples"`
	Links   int      `json:"links"`
	// Rated counts the links that have a probability, and ExpectedRight is the sum of those.
	Rated         int     `json:"rated_links,omitempty"`
	ExpectedRight float64 `json:"expected_right_links,omitempty"`
}

// count adds samples to a split's counts, or with a sign of -1 takes them away.
func (m *Manifest) count(name string, samples []Sample, sign int) {
	round := func(value float64) float64 { return math.Round(value*1e4) / 1e4 }
	split := m.Splits[name]
	for i := range samples {
		split.Samples += sign
		split.Links += sign * len(samples[i].Links)
		for _, probability := range samples[i].Probabilities {
			split.Rated += sign
			split.ExpectedRight = round(split.ExpectedRight + float64(sign)*round(probability))
		}
	}
	m.Splits[name] = split

	rated, right := 0, 0.0
	for _, name := range Splits {
		rated += m.Splits[name].Rated
		right += m.Splits[name].ExpectedRight
	}
	m.ExpectedPrecision = round(right / float64(max(rated, 1)))
}

// Samples counts the samples of all splits.
func (m Manifest) Samples() int {
	return m.Splits[Train].Samples + m.Splits[Validation].Samples + m.Splits[Test].Samples
}

// Links counts the links of all splits.
func (m Manifest) Links() int {
	return m.Splits[Train].Links + m.Splits[Validation].Links + m.Splits[Test].Links
}

// Scorable reports whether the version has held-out links to score a model on.
func (m Manifest) Scorable() bool { return m.Splits[Validation].Links > 0 && m.Splits[Test].Links > 0 }

// WhyUnscorable says what a version that is not [Manifest.Scorable] has too few of.
func (m Manifest) WhyUnscorable() string {
	switch {
	case m.LeftOut[Unconfirmed] > 0:
		return "too few verified links in val and test (two reviewers must confirm each, in `waldo serve`)"
	case m.LeftOut[Improbable] > 0 && m.MinProbability > 0:
		return "too few links in val and test that reach --min-probability"
	default:
		return "too few people for held-out splits"
	}
}

// Objects store bytes under keys made from their content.
type Objects interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, kind string, content []byte) (key string, err error)
}

// AddShard stores samples as the next shard of a split.
func (m *Manifest) AddShard(ctx context.Context, objects Objects, name string, samples []Sample) error {
	key, err := putShard(ctx, objects, samples)
	split := m.Splits[name]
	split.Shards = append(split.Shards, key)
	m.Splits[name] = split
	m.count(name, samples, 1)
	return err
}

// RemoveSamples replaces a shard with one that lacks the samples with some ids, and gives those samples.
func (m *Manifest) RemoveSamples(
	ctx context.Context, objects Objects, name string, index int, ids map[string]bool,
) (removed []Sample, err error) {
	before, err := Stored{*m, objects}.shardLines(ctx, name, index)
	if err != nil {
		return nil, err
	}
	// The other samples are copied as they are, which takes a fraction of the time that decoding them would.
	var after []byte
	for line := range bytes.Lines(before) {
		var head struct{ ID string }
		if err := json.Unmarshal(line, &head); err != nil {
			return nil, shardError(name, index, err)
		}
		if !ids[head.ID] {
			after = append(after, line...)
			continue
		}
		var sample Sample
		if err := json.Unmarshal(line, &sample); err != nil {
			return nil, shardError(name, index, err)
		}
		removed = append(removed, sample)
	}
	m.Splits[name].Shards[index], err = objects.Put(ctx, "shards", after)
	m.count(name, removed, -1)
	return removed, err
}

func shardError(split string, index int, cause error) error {
	return fmt.Errorf("shard %d of %s: %w", index, split, cause)
}

func putShard(ctx context.Context, objects Objects, samples []Sample) (string, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for i := range samples {
		if err := encoder.Encode(&samples[i]); err != nil {
			return "", err
		}
	}
	return objects.Put(ctx, "shards", lines.Bytes())
}

// NewManifest has three empty splits.
func NewManifest() Manifest {
	m := Manifest{Format: Format, Splits: map[string]Split{}}
	for _, name := range Splits {
		m.Splits[name] = Split{Shards: []string{}}
	}
	return m
}

// A Source gives a dataset's samples a shard at a time.
type Source interface {
	// Size counts a split's shards and samples.
	Size(split string) (shards, samples int)
	// Shard reads samples without their features.
	Shard(ctx context.Context, split string, index int) ([]Sample, error)
	// Object reads the image or the features that a sample names.
	Object(ctx context.Context, key string) ([]byte, error)
}

// Stored is the [Source] of a version in object storage.
type Stored struct {
	Manifest Manifest
	Objects  Objects
}

// Size counts a split's shards and samples.
func (s Stored) Size(split string) (shards, samples int) {
	return len(s.Manifest.Splits[split].Shards), s.Manifest.Splits[split].Samples
}

func (s Stored) shardLines(ctx context.Context, split string, index int) ([]byte, error) {
	if format := s.Manifest.Format; format > Format {
		return nil, fmt.Errorf("the version has format %d, and this waldo reads up to %d; upgrade it", format, Format)
	}
	return s.Objects.Get(ctx, s.Manifest.Splits[split].Shards[index])
}

// Shard reads samples without their features.
func (s Stored) Shard(ctx context.Context, split string, index int) ([]Sample, error) {
	content, err := s.shardLines(ctx, split, index)
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for line := range bytes.Lines(content) {
		var sample Sample
		if err := json.Unmarshal(line, &sample); err != nil {
			return nil, shardError(split, index, err)
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

// Object reads the image or the features that a sample names.
func (s Stored) Object(ctx context.Context, key string) ([]byte, error) {
	return s.Objects.Get(ctx, key)
}

// Each visits a split's samples in order.
func Each(ctx context.Context, source Source, split string, visit func(*Sample) error) error {
	shards, _ := source.Size(split)
	for index := range shards {
		samples, err := source.Shard(ctx, split, index)
		if err != nil {
			return err
		}
		for i := range samples {
			if err := visit(&samples[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// ChooseNegatives gives each trivial sample of a shard a few others whose person is someone else.
func ChooseNegatives(shard []Sample, identity func(i int) string) {
	const wanted = 4
	for i := range shard {
		shard[i].Unlike = []string{}
		for step := 1; shard[i].Trivial() && step < len(shard) && len(shard[i].Unlike) < wanted; step++ {
			if other := (i + step) % len(shard); shard[other].Trivial() && identity(other) != identity(i) {
				shard[i].Unlike = append(shard[i].Unlike, shard[other].ID)
			}
		}
	}
}
