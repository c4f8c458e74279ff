// Package curate makes versions of a collection, and takes files out of them.
package curate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/servers/parallel"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// A Curator works on the rows and objects of collections.
type Curator struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
}

// Source reads a version.
func (c Curator) Source(version catalog.Version) dataset.Stored {
	return dataset.Stored{Manifest: version.Manifest, Objects: c.Blobs}
}

// Build freezes a collection's kept files. The same files and selection give the same version, not a new one.
func (c Curator) Build(ctx context.Context, collection int64, selection dataset.Selection) (catalog.Version, error) {
	var version catalog.Version
	err := c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		reviews, err := rows.Reviews(ctx, collection, nil)
		if err != nil {
			return err
		}
		b := builder{
			rows:       rows,
			collection: collection,
			selection:  selection,
			reviews:    reviews,
			draft:      newDraft(c.Blobs),
		}
		version, err = b.build(ctx)
		return err
	})
	return version, err
}

// A builder makes one version, from one snapshot of a collection.
type builder struct {
	rows       *catalog.Catalog
	collection int64
	selection  dataset.Selection
	reviews    review.Reviews
	draft      *draft
}

func (b builder) build(ctx context.Context) (catalog.Version, error) {
	p, err := b.plan(ctx)
	if err != nil {
		return catalog.Version{}, err
	}
	for _, split := range dataset.Splits {
		for shard := range slices.Chunk(p.splits[split], dataset.ShardSize) {
			if err := b.addShard(ctx, split, shard); err != nil {
				return catalog.Version{}, err
			}
		}
	}
	manifest := &b.draft.manifest
	manifest.Selection, manifest.Genders, manifest.LeftOut = b.selection, p.genders, map[string]int{}
	for _, file := range p.leftOut {
		manifest.LeftOut[file.Reason]++
	}
	manifest.MadeWith, err = b.rows.MadeWith(ctx, b.collection)
	if err != nil {
		return catalog.Version{}, err
	}
	version, err := b.draft.record(ctx, b.rows, b.collection)
	if err != nil {
		return version, err
	}
	return version, b.rows.SaveLeftOut(ctx, version.ID, p.leftOut)
}

// addShard turns some files into the next samples of a split.
func (b builder) addShard(ctx context.Context, split string, chosen []plannedFile) error {
	ids := make([]int64, len(chosen))
	for i, file := range chosen {
		ids[i] = file.id
	}
	files, err := b.rows.ToFreeze(ctx, ids)
	if err != nil {
		return err
	}
	var identities []string
	for _, file := range files {
		for _, person := range file.People {
			identities = append(append(identities, person.Identity), person.Candidates...)
		}
	}
	known, err := b.rows.People(ctx, b.collection, identities)
	if err != nil {
		return err
	}
	samples, origins := make([]dataset.Sample, len(files)), make([]catalog.Member, len(files))
	err = parallel.Each(ctx, parallel.Cores(), len(files), func(_ context.Context, i int) error {
		file := files[i]
		labeller := newLabeller(file.KeptFile, b.selection, b.reviews)
		file.KeptFile = labeller.trusted(split != dataset.Train)
		samples[i] = anonymise(file, known)
		samples[i].ByReviewers = labeller.labels.Agreed
		samples[i].ID = fmt.Sprintf("%06d", len(b.draft.members)+i)
		origins[i] = catalog.Member{FileID: &ids[i], Named: file.Identities(), Revision: file.Revision}
		return nil
	})
	if err != nil {
		return err
	}
	dataset.ChooseNegatives(samples, func(i int) string { return chosen[i].firstGroup })
	return b.draft.add(ctx, split, samples, origins)
}

// masked is a file's caption, boxes and labels as a sample.
func masked(file catalog.KeptFile) dataset.Sample {
	s := dataset.Sample{
		Boxes:       file.Boxes,
		Links:       map[int]int{},
		Attribution: file.Attribution,
		Sidecar:     dataset.Sidecar{Verbs: file.Verbs, Absent: file.Absent, Probabilities: map[int]float64{}},
		ImageKey:    file.Image,
	}
	s.Caption, s.People = caption.Masked(file.Text, file.People)
	for _, l := range file.Links {
		s.Links[l.Person] = l.Box
		if l.Probability > 0 {
			s.Probabilities[l.Person] = l.Probability
		}
	}
	return s
}

// anonymise leaves of a file what may be published.
func anonymise(file catalog.SampleInput, known map[string]catalog.Person) dataset.Sample {
	s := masked(file.KeptFile)
	s.Width, s.Height, s.FeaturesKey = file.Width, file.Height, file.Features
	s.Faces, s.Background = file.Faces, link.Background(file.Faces, s.Links)

	names := make([]caption.Known, len(file.People))
	for i, identity := range file.Identities() {
		person := file.People[i]
		s.Occupations = append(s.Occupations, wikimedia.OccupationGroups(known[identity].Occupations))
		names[i] = caption.Known{
			Name:    cmp.Or(known[identity].Name, person.Name),
			Aliases: slices.Concat(person.AllWritten(file.Text), known[identity].Aliases),
		}
		// Where it is unsure who is meant, any candidate's name could give it away.
		if identity == person.Identity {
			for _, candidate := range person.Candidates {
				names[i].Aliases = append(append(names[i].Aliases, known[candidate].Name), known[candidate].Aliases...)
			}
		}
	}
	s.Redact(names)
	return s
}
