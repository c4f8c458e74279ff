// Package export writes a version in the formats that other tools load, with its attribution and datasheet.
package export

import (
	"context"
	"fmt"
	"io"
	"slices"

	"waldo/internal/dataset"
)

// Formats lists the formats.
var Formats = []string{"waldo", "webdataset", "parquet", "coco"}

// A format writes samples a part at a time, and then whatever lists them.
type format interface {
	// paths are the files that hold a sample. The first has its photo.
	paths(p part, s *dataset.Sample) []string
	write(ctx context.Context, to Destination, p part, items iterItems) error
	indexes(ctx context.Context, source dataset.Source) []file
	// describe gives the format's files and photos, for Croissant.
	describe() (sets []fileSet, photos []node)
}

// A file is written whole.
type file struct {
	path  string
	write func(io.Writer) error
}

// An Export is one version on its way to one place.
type Export struct {
	Name      string // such as people@v2
	Built     string // the date, as 2006-01-02
	Source    dataset.Stored
	Format    string
	Extractor string // what made the version's features
	// URL and Creator say where the dataset is published and by whom. Either may be empty.
	URL, Creator string
	To           Destination
	// Accepted is called once the destination is known to be this export's, before any sample is written.
	Accepted func() error
	Report   func(samples int)
}

// Write finishes the export: it goes on from where an interrupted one stopped, and puts back files that were deleted
// from a finished one.
func (e Export) Write(ctx context.Context) error {
	unlock, err := e.To.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	done, marked, err := e.resume(ctx)
	if err != nil {
		return err
	}
	if err := e.Accepted(); err != nil {
		return err
	}
	plan, err := e.newPlan(ctx, done.Export)
	if err != nil {
		return err
	}
	if !marked {
		whole, err := plan.whole(ctx)
		if err != nil || whole {
			return err
		}
	}
	if err := e.mark(ctx, done); err != nil {
		return err
	}
	if err := e.writeParts(ctx, plan, done); err != nil {
		return err
	}
	for _, f := range plan.files {
		if plan.published.has(f.path) {
			continue
		}
		if err := e.To.Save(ctx, f.path, f.write); err != nil {
			return err
		}
	}
	return e.To.Finish(ctx)
}

func (e Export) writeParts(ctx context.Context, plan plan, done progress) error {
	parts, samples := 0, 0
	return plan.eachPart(ctx, func(p part) error {
		parts++
		if parts > done.Parts {
			missing := plan.missing(p)
			if len(missing) > 0 {
				report := func(count int) { e.Report(samples + count) }
				if err := plan.format.write(ctx, e.To, p, loadItems(ctx, e.Source, missing, report)); err != nil {
					return err
				}
			}
			done.Parts = parts
			if err := e.mark(ctx, done); err != nil {
				return err
			}
		}
		samples += len(p.samples)
		e.Report(samples)
		return nil
	})
}

// A plan is all that an export holds, and what its destination has of that.
type plan struct {
	source    dataset.Source
	format    format
	leading   map[string][]dataset.Sample // by split: the samples that go first, out of their order
	files     []file                      // those that follow the samples
	published pathSet
}

func (e Export) newPlan(ctx context.Context, identifier string) (p plan, err error) {
	p.source = e.Source
	switch e.Format {
	case "waldo":
		p.format = authors{e.Extractor}
	case "parquet":
		p.format = parquetFiles{}
	case "coco":
		p.format = coco{}
	case "webdataset":
		p.format, p.leading, err = newWebDataset(ctx, e.Source)
	default:
		err = fmt.Errorf("there is no format %q", e.Format)
	}
	if err != nil {
		return p, err
	}
	p.files = append(p.format.indexes(ctx, e.Source), e.descriptions(ctx, p, identifier)...)
	p.published, err = newPathSet(e.To.Published(ctx))
	return p, err
}

// A part is a numbered run of one split's samples.
type part struct {
	split        string
	index, count int
	samples      []dataset.Sample
}

func (p part) String() string { return fmt.Sprintf("%s-%05d-of-%05d", p.split, p.index, p.count) }

// eachPart deals the samples out afresh, since forgetting can empty a stored shard and loaders refuse an empty file.
func (pl plan) eachPart(ctx context.Context, visit func(part) error) error {
	for _, split := range dataset.Splits {
		_, total := pl.source.Size(split)
		leading := pl.leading[split]
		p := part{split: split, count: (total + dataset.ShardSize - 1) / dataset.ShardSize}
		p.samples = slices.Clone(leading)
		err := dataset.Each(ctx, pl.source, split, func(s *dataset.Sample) error {
			if !slices.ContainsFunc(leading, func(other dataset.Sample) bool { return other.ID == s.ID }) {
				p.samples = append(p.samples, *s)
			}
			if len(p.samples) < dataset.ShardSize {
				return nil
			}
			full := p
			p.index, p.samples = p.index+1, nil
			return visit(full)
		})
		if err == nil && len(p.samples) > 0 {
			err = visit(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// missing gives the samples of a part that the destination lacks a file of.
func (pl plan) missing(p part) []dataset.Sample {
	return slices.DeleteFunc(slices.Clone(p.samples), func(s dataset.Sample) bool {
		return pl.published.has(pl.format.paths(p, &s)...)
	})
}

func (pl plan) whole(ctx context.Context) (bool, error) {
	if slices.ContainsFunc(pl.files, func(f file) bool { return !pl.published.has(f.path) }) {
		return false, nil
	}
	missing := 0
	err := pl.eachPart(ctx, func(p part) error {
		missing += len(pl.missing(p))
		return nil
	})
	return missing == 0, err
}
