package trainer

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"

	"waldo/internal/servers/heartbeat"
)

// A shardFile keeps shards in a temporary file. That has no name, so it ends with the process however that does.
type shardFile struct {
	file    *os.File
	size    int64
	extents map[string][]extent // by split
}

type extent struct{ start, length int64 }

func newShardFile() (*shardFile, error) {
	file, err := os.CreateTemp("", "waldo-shards-")
	if err != nil {
		return nil, err
	}
	return &shardFile{file: file, extents: map[string][]extent{}}, os.Remove(file.Name())
}

func (f *shardFile) close() { _ = f.file.Close() }

func (f *shardFile) shards(split string) int { return len(f.extents[split]) }

// put adds a split's next shard, or replaces an earlier one.
func (f *shardFile) put(split string, index int, inputs []*Input) error {
	content, err := json.Marshal(inputs)
	if err != nil {
		return err
	}
	if _, err := f.file.Write(content); err != nil {
		return fmt.Errorf("keep the samples in a temporary file: %w; TMPDIR chooses another place", err)
	}
	if index == f.shards(split) {
		f.extents[split] = append(f.extents[split], extent{})
	}
	f.extents[split][index] = extent{f.size, int64(len(content))}
	f.size += int64(len(content))
	return nil
}

// get is safe for concurrent use.
func (f *shardFile) get(split string, index int) (inputs []*Input, err error) {
	at := f.extents[split][index]
	content := make([]byte, at.length)
	if _, err := f.file.ReadAt(content, at.start); err != nil {
		return nil, err
	}
	err = json.Unmarshal(content, &inputs)
	return inputs, err
}

// linked gives those of a shard's samples that have a link to score.
func (f *shardFile) linked(ctx context.Context, split string, index int) ([]*Input, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	heartbeat.Progress(ctx)
	inputs, err := f.get(split, index)
	return slices.DeleteFunc(inputs, func(in *Input) bool { return len(in.Links) == 0 }), err
}

// A shardCache keeps the few shards that are in use or about to be, so memory does not grow with the dataset.
type shardCache struct {
	load  func(shardKey) ([]*Input, error)
	keys  []shardKey // least recently wanted first
	slots map[shardKey]func() ([]*Input, error)
}

type shardKey struct {
	index int
	epoch int // zero unless each epoch has samples of its own
}

// prefetch starts loading a shard, and returns a function that waits for it.
func (s *shardCache) prefetch(key shardKey) func() ([]*Input, error) {
	const capacity = 4
	if s.slots[key] == nil {
		slot := sync.OnceValues(func() ([]*Input, error) { return s.load(key) })
		s.slots[key] = slot
		go slot() //nolint:errcheck // Whoever waits for the shard gets the error.
	}
	s.keys = append(slices.DeleteFunc(s.keys, func(other shardKey) bool { return other == key }), key)
	if len(s.keys) > capacity {
		delete(s.slots, s.keys[0])
		s.keys = s.keys[1:]
	}
	return s.slots[key]
}
