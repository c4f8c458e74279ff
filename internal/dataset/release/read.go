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
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"waldo/internal/dataset"
)

// Files is a folder, here or in object storage.
type Files interface {
	// Get reads the file at a slash-separated path, or gives fs.ErrNotExist.
	Get(ctx context.Context, path string) ([]byte, error)
	// Stamp changes whenever a file in a folder does. It reads none of them.
	Stamp(ctx context.Context, folder string) (string, error)
}

// A Release is a [dataset.Source] in the authors' layout.
type Release struct {
	files     Files
	extractor string
	prefix    string
	ids       map[string][]string
	verified  map[string][]json.Number
	boxCounts sync.Map // by the path of the features that must match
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

// readText reads UTF-8, or what a byte-order mark says.
func (r *Release) readText(ctx context.Context, path string) ([]byte, error) {
	content, err := r.files.Get(ctx, path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("it is not in UTF-8; save it in that encoding")
	}
	return text, nil
}

func (r *Release) readSplit(ctx context.Context, split string) error {
	content, err := r.readText(ctx, splitFiles[split])
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; a whole dataset in the authors' layout has it", splitFiles[split])
	} else if err != nil {
		return fmt.Errorf("%s: %w", splitFiles[split], err)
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

// eachInShard visits a shard's samples, several at once.
func (r *Release) eachInShard(ctx context.Context, ids []string, visit func(context.Context, int) error) error {
	const reads = 16
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(reads)
	for i := 0; i < len(ids) && groupCtx.Err() == nil; i++ {
		group.Go(func() error {
			if err := visit(groupCtx, i); err != nil {
				return fmt.Errorf("%s%s/%w", r.prefix, ids[i], err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (r *Release) shardIDs(split string, index int) []string {
	rest := r.ids[split][index*dataset.ShardSize:]
	return rest[:min(len(rest), dataset.ShardSize)]
}

// Shard reads samples without their features. In a held-out split, only verified links are kept.
func (r *Release) Shard(ctx context.Context, split string, index int) ([]dataset.Sample, error) {
	ids := r.shardIDs(split, index)
	samples := make([]dataset.Sample, len(ids))
	return samples, r.eachInShard(ctx, ids, func(ctx context.Context, i int) error {
		samples[i].ID = ids[i]
		if err := r.readSample(ctx, &samples[i]); err != nil {
			return err
		}
		if split != dataset.Train {
			maps.DeleteFunc(samples[i].Links, func(person, _ int) bool {
				return !slices.Contains(r.verified[ids[i]], json.Number(strconv.Itoa(person)))
			})
		}
		return nil
	})
}

// Stamp changes whenever a shard's samples or their objects may have. It reads none of their files.
func (r *Release) Stamp(ctx context.Context, split string, index int) (string, error) {
	ids := r.shardIDs(split, index)
	stamps := make([]string, len(ids))
	err := r.eachInShard(ctx, ids, func(ctx context.Context, i int) error {
		stamp, err := r.files.Stamp(ctx, r.prefix+ids[i])
		stamps[i] = fmt.Sprintln(ids[i], r.verified[ids[i]], stamp)
		if err != nil {
			return fmt.Errorf(": %w", err)
		}
		return nil
	})
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, r.extractor, split, stamps))), err
}

// Object reads the image or the features that a sample names, and checks the features against its boxes.
func (r *Release) Object(ctx context.Context, key string) ([]byte, error) {
	content, err := r.files.Get(ctx, key)
	if boxes, areFeatures := r.boxCounts.Load(key); areFeatures && err == nil {
		err = checkFeatures(content, boxes.(int))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return content, nil
}
