// Package export writes a version in the formats that other tools load, with its attribution and datasheet.
package export

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"waldo/internal/dataset"
	"waldo/internal/photo"
)

// Formats lists the formats.
var Formats = []string{"waldo", "webdataset", "parquet", "coco"}

// A format writes samples a shard at a time, and then whatever lists a split.
type format interface {
	shard(ctx context.Context, to Destination, name shardName, items iterItems) error
	index(ctx context.Context, to Destination, source dataset.Source, split string) error
	// files describes the samples' files for Croissant.
	files() []fileSet
}

// An Export is one version on its way to one place.
type Export struct {
	Name      string // such as people@v2
	Built     string // the date, as 2006-01-02
	Source    dataset.Stored
	Format    string
	Extractor string // what made the version's features
	To        Destination
	Report    func(samples int)
}

// While this file exists, the export is not whole. It also records how far the export has come.
const incompleteMark = "INCOMPLETE"

type progress struct {
	Export string `json:"export"`
	Shards int    `json:"shards"`
}

// Write finishes the export, from where an interrupted one stopped. A whole one is left as it is.
func (e Export) Write(ctx context.Context) error {
	f := map[string]format{
		"waldo": authors{e.Extractor}, "webdataset": webDataset{}, "parquet": parquetFiles{}, "coco": coco{},
	}[e.Format]
	done, whole, err := e.resume(ctx)
	if err != nil || whole {
		return err
	}
	count, samples := 0, 0
	for _, split := range dataset.Splits {
		shards, _ := e.Source.Size(split)
		for index := range shards {
			shard, err := e.Source.Shard(ctx, split, index)
			if err != nil {
				return err
			}
			count++
			if count > done.Shards {
				if err := f.shard(ctx, e.To, shardName{split, index, shards}, e.items(ctx, shard)); err != nil {
					return err
				}
				done.Shards = count
				if err := putJSON(ctx, e.To, incompleteMark, done); err != nil {
					return err
				}
			}
			samples += len(shard)
			e.Report(samples)
		}
	}
	for _, split := range dataset.Splits {
		if err := f.index(ctx, e.To, e.Source, split); err != nil {
			return err
		}
	}
	if err := e.describe(ctx, f, done.Export); err != nil {
		return err
	}
	return e.To.Finish(ctx, incompleteMark)
}

// resume refuses a destination that holds anything but this export.
func (e Export) resume(ctx context.Context) (done progress, whole bool, err error) {
	identity, err := json.Marshal([]any{e.Name, e.Format, e.Source.Manifest})
	if err != nil {
		return done, false, err
	}
	own := progress{Export: fmt.Sprintf("%x", sha256.Sum256(identity))}
	occupied := fmt.Errorf("%s holds something other than this export; choose an empty place, or delete it", e.To)
	mark, err := e.To.Get(ctx, incompleteMark)
	if err == nil {
		if json.Unmarshal(mark, &done) != nil || done.Export != own.Export {
			return done, false, occupied
		}
		return done, false, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return done, false, err
	}
	if empty, err := e.To.Empty(ctx); err != nil {
		return done, false, err
	} else if empty {
		return own, false, putJSON(ctx, e.To, incompleteMark, own)
	}
	var finished struct{ Identifier string }
	metadata, err := e.To.Get(ctx, croissantFile)
	if err == nil {
		err = json.Unmarshal(metadata, &finished)
	}
	if err != nil || finished.Identifier != own.Export {
		return done, false, occupied
	}
	return done, true, nil
}

type shardName struct {
	split        string
	index, count int
}

func (n shardName) String() string { return fmt.Sprintf("%s-%05d-of-%05d", n.split, n.index, n.count) }

// An item is a sample with its features, and its image as it may be published.
type item struct {
	dataset.Sample
	jpeg []byte
}

// iterItems visits a shard's items in order, a few at a time.
type iterItems func(visit func([]item) error) error

func (e Export) items(ctx context.Context, shard []dataset.Sample) iterItems {
	return func(visit func([]item) error) error {
		for some := range slices.Chunk(shard, 16*runtime.GOMAXPROCS(0)) {
			items := make([]item, len(some))
			for i := range items {
				items[i].Sample = some[i]
			}
			if err := eachItem(ctx, items, e.load); err != nil {
				return err
			}
			if err := visit(items); err != nil {
				return err
			}
		}
		return nil
	}
}

func eachItem(ctx context.Context, items []item, work func(context.Context, *item) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// Some wait for storage while the others are encoded.
	group.SetLimit(runtime.GOMAXPROCS(0) + 12)
	for i := range items {
		group.Go(func() error { return work(ctx, &items[i]) })
	}
	return group.Wait()
}

// load encodes the pixels afresh, which is the one sure way to leave every kind of metadata behind.
func (e Export) load(ctx context.Context, it *item) error {
	file, err := e.Source.Object(ctx, it.ImageKey)
	if err != nil {
		return err
	}
	m, err := photo.Decode(file)
	if err != nil {
		return fmt.Errorf("the image of sample %s: %w", it.ID, err)
	}
	it.jpeg, err = m.JPEG(92)
	if err != nil || it.FeaturesKey == "" {
		return err
	}
	it.Features, err = e.Source.Object(ctx, it.FeaturesKey)
	return err
}

func putJSON(ctx context.Context, to Destination, path string, value any) error {
	return to.Save(ctx, path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}
