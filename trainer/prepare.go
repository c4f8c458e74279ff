package trainer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"path"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/photo"
	"waldo/internal/servers/heartbeat"
)

// Data is a dataset, and the means to complete it.
type Data struct {
	Source dataset.Source
	// Frozen marks a version: its objects are named by their SHA-256, and its samples change only by being removed.
	Frozen  bool
	Extract Extractor
	Cache   Cache
	Report  func(Progress) // may be nil
}

// A Cache keeps computed features, so that each is computed once.
type Cache interface {
	// Get gives fs.ErrNotExist for a key that has not been written.
	Get(ctx context.Context, key string) ([]byte, error)
	Write(ctx context.Context, key string, content []byte) error
}

// fetches is how many objects are read at a time.
const fetches = 16

// prepared is some splits of a dataset, copied with their features to a local file. Training then reads a shard at a
// time from there, and never waits for storage or for a network.
type prepared struct {
	Data
	needs
	*shardFile
	splits []string

	content  hash.Hash // of all that a model can learn from or is scored on, unless the data is frozen
	links    int       // in the training split
	examples int       // training samples that have a link and a choice
	pending  int       // samples that wait for features
}

// read is the first stage of preparing data: it copies the samples, and the features that come with them.
func (d Data) read(ctx context.Context, n needs, splits ...string) (_ *prepared, err error) {
	p := &prepared{Data: d, needs: n, splits: splits, content: sha256.New()}
	p.shardFile, err = newShardFile()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	total := 0
	for _, split := range splits {
		_, samples := d.Source.Size(split)
		total += samples
	}
	progress := d.newStage(ReadingStage, total)
	for _, split := range splits {
		shards, _ := d.Source.Size(split)
		for index := range shards {
			inputs, err := p.readShard(ctx, split, index)
			if err != nil {
				return nil, err
			}
			p.count(split, inputs)
			if err := p.put(split, index, inputs); err != nil {
				return nil, err
			}
			progress.advance(ctx, len(inputs), true)
		}
	}
	return p, nil
}

func (p *prepared) readShard(ctx context.Context, split string, index int) ([]*Input, error) {
	samples, err := p.Source.Shard(ctx, split, index)
	if err != nil {
		return nil, err
	}
	inputs := make([]*Input, len(samples))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetches)
	for i, sample := range samples {
		group.Go(func() error {
			inputs[i] = NewInput(sample)
			if err := p.readObjects(ctx, inputs[i]); err != nil {
				return fmt.Errorf("sample %s: %w", sample.ID, err)
			}
			return nil
		})
	}
	return inputs, group.Wait()
}

// readObjects loads a sample's stored features, and identifies its image.
func (p *prepared) readObjects(ctx context.Context, in *Input) (err error) {
	if p.detectorFor(in) && in.FeaturesKey != "" {
		in.DetectorFeatures, err = p.Source.Object(ctx, in.FeaturesKey)
		if err != nil {
			return err
		}
		if len(in.DetectorFeatures) != 2*detect.FeatureWidth*len(in.Boxes) {
			return fmt.Errorf("%w: its features do not match its boxes", ErrUntrainable)
		}
	}
	if p.needs == (needs{}) || in.ImageKey == "" {
		return nil
	}
	if p.Frozen {
		in.Digest = path.Base(in.ImageKey)
		return nil
	}
	file, err := p.Source.Object(ctx, in.ImageKey)
	if missing(err) && !p.detectorFor(in) {
		return nil
	}
	in.Digest = fmt.Sprintf("%x", sha256.Sum256(file))
	return err
}

func (p *prepared) count(split string, inputs []*Input) {
	for _, in := range inputs {
		if !p.Frozen {
			fmt.Fprintln(p.content, split, in.ID, in.Caption, in.People, in.Boxes, in.Links, in.Absent, in.Background)
			fmt.Fprintln(p.content, in.Digest)
			p.content.Write(in.DetectorFeatures)
		}
		if split == dataset.Train {
			p.links += len(in.Links)
			p.examples += int(is(len(in.Links) > 0 && !in.Trivial()))
		}
		p.pending += int(is(p.waits(in)))
	}
}

// digest tells the data from any other. It is empty for frozen data, which its name identifies.
func (p *prepared) digest() string {
	if p.Frozen {
		return ""
	}
	return fmt.Sprintf("%x", p.content.Sum(nil))
}

// waits reports whether an input lacks features. Embeddings serve only samples that have a link to learn or to score.
func (p *prepared) waits(in *Input) bool {
	return p.detectorFor(in) || in.Digest != "" && len(in.Links) > 0 && p.embeddingsFor(in)
}

// extract is the second stage: it adds the features that must be computed. Each image's go to the cache as soon as
// they are made, so an interrupted run loses next to nothing.
func (p *prepared) extract(ctx context.Context) error {
	if p.pending == 0 {
		return nil
	}
	progress := p.newStage(FeatureStage, p.pending)
	for _, split := range p.splits {
		for index := range p.shards(split) {
			inputs, err := p.get(split, index)
			if err != nil {
				return err
			}
			if err := p.extractShard(ctx, inputs, progress); err != nil {
				return err
			}
			if err := p.put(split, index, inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *prepared) extractShard(ctx context.Context, inputs []*Input, progress *stage) error {
	byImage := map[string][]*Input{}
	for _, in := range inputs {
		if p.waits(in) {
			byImage[in.Digest] = append(byImage[in.Digest], in)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetches)
	for _, sharing := range byImage {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			computed, err := p.extractImage(ctx, sharing)
			if err != nil {
				return fmt.Errorf("features of sample %s: %w", sharing[0].ID, err)
			}
			progress.advance(ctx, len(sharing), computed)
			return nil
		})
	}
	return group.Wait()
}

// extractImage completes inputs that have the same image.
func (p *prepared) extractImage(ctx context.Context, inputs []*Input) (computed bool, err error) {
	key, known := "computed/"+inputs[0].Digest, imageFeatures{}
	content, err := p.Cache.Get(ctx, key)
	if err != nil && !missing(err) {
		return false, err
	}
	// What is damaged is computed again.
	if json.Unmarshal(content, &known) != nil || known == nil {
		known = imageFeatures{}
	}
	before := len(known)
	image := sync.OnceValues(func() (*photo.Image, error) { return p.image(ctx, inputs[0]) })
	err = extraction{p.Extract, p.needs, known, image}.complete(ctx, inputs...)
	if err != nil || len(known) == before {
		return false, err
	}
	content, err = json.Marshal(known)
	if err != nil {
		return false, err
	}
	return true, p.Cache.Write(context.WithoutCancel(ctx), key, content)
}

func (d Data) image(ctx context.Context, in *Input) (*photo.Image, error) {
	file, err := d.Source.Object(ctx, in.ImageKey)
	if err != nil {
		return nil, err
	}
	image, err := photo.Decode(file)
	if errors.Is(err, photo.ErrUnreadable) || errors.Is(err, photo.ErrTooLarge) {
		return nil, fmt.Errorf("%w: its image is %w", ErrUntrainable, err)
	}
	return image, err
}

// A stage reports how many samples have been prepared.
type stage struct {
	mutex    sync.Mutex
	report   func(Progress)
	progress Progress
	// The speed is that of the samples which took work, since the first of them.
	firstWork time.Time
	worked    int
}

func (d Data) newStage(name string, total int) *stage {
	s := &stage{report: d.report, progress: Progress{Stage: name, Total: total}}
	s.report(s.progress)
	return s
}

func (d Data) report(p Progress) {
	if d.Report != nil {
		d.Report(p)
	}
}

func (s *stage) advance(ctx context.Context, samples int, tookWork bool) {
	// An estimate from fewer samples would swing.
	const settled = 2 * fetches
	heartbeat.Progress(ctx)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.progress.Done += samples
	switch {
	case tookWork && s.firstWork.IsZero():
		s.firstWork = time.Now()
	case tookWork:
		s.worked += samples
	}
	if s.worked >= settled {
		perSample := time.Since(s.firstWork).Seconds() / float64(s.worked)
		s.progress.SecondsLeft = int(perSample * float64(s.progress.Total-s.progress.Done))
	}
	s.report(s.progress)
}
