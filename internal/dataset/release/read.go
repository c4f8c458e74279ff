package release

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
)

// Files is a folder, here or in object storage.
type Files interface {
	// Get reads the file at a slash-separated path, or gives fs.ErrNotExist.
	Get(ctx context.Context, path string) ([]byte, error)
}

// A Release is a [dataset.Source] in the authors' layout.
type Release struct {
	files     Files
	extractor string
	prefix    string
	ids       map[string][]string
	verified  map[string][]json.Number
}

var plainID = regexp.MustCompile(`^[\w-]+$`)

// Open reads a release's split lists. Stored features are used only if the given extractor made them.
func Open(ctx context.Context, files Files, extractor string) (*Release, error) {
	r := &Release{files: files, extractor: extractor, ids: map[string][]string{}, verified: map[string][]json.Number{}}
	splitOf := map[string]string{}
	for _, split := range dataset.Splits {
		if err := r.readSplit(ctx, split); err != nil {
			return nil, err
		}
		for _, id := range r.ids[split] {
			if !plainID.MatchString(id) {
				return nil, fmt.Errorf("%s: %q is not a sample id", splitFiles[split], id)
			}
			if earlier, listed := splitOf[id]; listed {
				return nil, fmt.Errorf("sample %s is in %s and again in %s", id, splitFiles[earlier], splitFiles[split])
			}
			splitOf[id] = split
		}
	}
	if len(splitOf) == 0 {
		return nil, errors.New("the files in splits/ list no sample")
	}
	// The 2021 release has its samples at the top, and later ones have them under data/.
	if _, err := files.Get(ctx, slices.Min(slices.Collect(maps.Keys(splitOf)))+"/"+captionFile); err != nil {
		r.prefix = "data/"
	}
	return r, nil
}

func (r *Release) readSplit(ctx context.Context, split string) error {
	content, err := r.files.Get(ctx, splitFiles[split])
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; a whole dataset in the authors' layout has it", splitFiles[split])
	} else if err != nil {
		return err
	}
	if split == dataset.Train {
		r.ids[split] = strings.Fields(string(content))
		return nil
	}
	var verified map[string][]json.Number
	if err := json.Unmarshal(content, &verified); err != nil {
		return fmt.Errorf("%s should map each id to a list of people: %w", splitFiles[split], err)
	}
	r.ids[split] = slices.Sorted(maps.Keys(verified))
	maps.Copy(r.verified, verified)
	return nil
}

// Fingerprint tells this release from one with other splits.
func (r *Release) Fingerprint() string {
	return fmt.Sprintf("release-%.8x", sha256.Sum256(fmt.Append(nil, r.ids, r.verified)))
}

// Size counts a split's shards and samples.
func (r *Release) Size(split string) (shards, samples int) {
	samples = len(r.ids[split])
	return (samples + dataset.ShardSize - 1) / dataset.ShardSize, samples
}

// Shard reads samples without their features. In a held-out split, only verified links are kept.
func (r *Release) Shard(ctx context.Context, split string, index int) ([]dataset.Sample, error) {
	const reads = 8
	ids := r.ids[split][index*dataset.ShardSize:]
	samples := make([]dataset.Sample, min(len(ids), dataset.ShardSize))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(reads)
	for i := range samples {
		group.Go(func() error {
			samples[i].ID = ids[i]
			if err := r.readSample(ctx, &samples[i]); err != nil {
				return fmt.Errorf("%s%s/%w", r.prefix, ids[i], err)
			}
			if split != dataset.Train {
				maps.DeleteFunc(samples[i].Links, func(person, _ int) bool {
					return !slices.Contains(r.verified[ids[i]], json.Number(strconv.Itoa(person)))
				})
			}
			return nil
		})
	}
	return samples, group.Wait()
}

// Object reads the image or the features that a sample names.
func (r *Release) Object(ctx context.Context, key string) ([]byte, error) {
	return r.files.Get(ctx, key)
}
