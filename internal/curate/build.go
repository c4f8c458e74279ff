// Package curate makes versions of a collection, and takes files out of them.
package curate

import (
	"context"
	"fmt"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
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
		d := newDraft(c.Blobs)
		d.manifest.Selection = selection
		reviews, err := rows.Reviews(ctx, collection, nil)
		if err != nil {
			return err
		}
		bySplit, err := choose(ctx, rows, collection, reviews, &d.manifest)
		if err != nil {
			return err
		}
		for _, split := range dataset.Splits {
			trusted := func(f catalog.Annotation) []link.Link {
				return trustedLinks(f, reviews, selection.Verified && split != dataset.Train)
			}
			for ids := range slices.Chunk(bySplit[split], dataset.ShardSize) {
				samples, err := freeze(ctx, rows, collection, ids, len(d.members), trusted)
				if err != nil {
					return err
				}
				if err := d.add(ctx, split, samples, ids); err != nil {
					return err
				}
			}
		}
		d.manifest.MadeWith, err = rows.MadeWith(ctx, collection)
		if err != nil {
			return err
		}
		version, err = d.record(ctx, rows, collection)
		return err
	})
	return version, err
}

// trustedLinks leaves out the links that a reviewer has rejected, and if asked, those not confirmed twice.
func trustedLinks(f catalog.Annotation, reviews review.Reviews, onlyConfirmed bool) []link.Link {
	return slices.DeleteFunc(slices.Clone(f.Links), func(l link.Link) bool {
		verdicts := reviews.Of(f.Claim(l))
		return verdicts.Rejected() || onlyConfirmed && !verdicts.Confirmed()
	})
}

// choose gives each split's files in a shuffled order, and counts in the manifest who is in them and what is not.
func choose(
	ctx context.Context, rows *catalog.Catalog, collection int64, reviews review.Reviews, manifest *dataset.Manifest,
) (map[string][]int64, error) {
	genders, err := rows.Genders(ctx, collection)
	if err != nil {
		return nil, err
	}
	var ids []int64
	var candidates []dataset.Candidate
	err = rows.EachKept(ctx, collection, func(f catalog.SplitInput) error {
		f.Links = trustedLinks(f.Annotation, reviews, false)
		sample := masked(f.KeptFile)
		candidate := dataset.Candidate{
			Identities: slices.Concat(f.Named, f.NamedInCopies),
			Rank:       dataset.Rank(manifest.Seed, f.Key),
			Excluded:   manifest.Excludes(&sample),
			Scorable:   len(f.Links) > 0 && !sample.Trivial(),
			Confirmed:  len(trustedLinks(f.Annotation, reviews, true)) > 0,
		}
		for _, identity := range f.Named {
			candidate.Genders = append(candidate.Genders, wikimedia.GenderLabel(genders[identity]))
		}
		ids, candidates = append(ids, f.ID), append(candidates, candidate)
		return nil
	})
	if err != nil {
		return nil, err
	}
	earlier, err := rows.HeldOut(ctx, collection)
	if err != nil {
		return nil, err
	}
	choice := manifest.Choose(candidates, earlier)
	manifest.LeftOut, manifest.Genders = choice.LeftOut, choice.Genders
	if len(choice.Splits) == 0 {
		return nil, catalog.Conflict(
			"the collection has no kept file to build from, among %d; mine some, or select more", len(ids))
	}
	bySplit := map[string][]int64{}
	for split, chosen := range choice.Splits {
		for _, i := range chosen {
			bySplit[split] = append(bySplit[split], ids[i])
		}
	}
	return bySplit, rows.HoldOut(ctx, collection, choice.HeldOut)
}

// freeze turns the files of one shard into samples, numbered from first.
func freeze(
	ctx context.Context, rows *catalog.Catalog, collection int64, ids []int64, first int,
	trusted func(catalog.Annotation) []link.Link,
) ([]dataset.Sample, error) {
	files, err := rows.ToFreeze(ctx, ids)
	if err != nil {
		return nil, err
	}
	var identities []string
	for _, file := range files {
		identities = append(identities, file.Named...)
	}
	known, err := rows.People(ctx, collection, identities)
	if err != nil {
		return nil, err
	}
	samples := make([]dataset.Sample, len(files))
	for i, file := range files {
		file.Links = trusted(file.Annotation)
		samples[i] = anonymise(file, known)
		samples[i].ID = fmt.Sprintf("%06d", first+i)
	}
	dataset.ChooseNegatives(samples, func(i int) string { return files[i].Named[0] })
	return samples, nil
}

// masked is a file's caption, boxes and links as a sample.
func masked(file catalog.KeptFile) dataset.Sample {
	s := dataset.Sample{
		Boxes:       file.Boxes,
		Links:       map[int]int{},
		Attribution: file.Attribution,
		Sidecar:     dataset.Sidecar{Verbs: file.Verbs},
		ImageKey:    file.Image,
	}
	s.Caption, s.People = caption.Masked(file.Text, file.People)
	for _, l := range file.Links {
		s.Links[l.Person] = l.Box
	}
	return s
}

// anonymise leaves of a file what may be published.
func anonymise(file catalog.SampleInput, known map[string]catalog.Person) dataset.Sample {
	s := masked(file.KeptFile)
	s.Width, s.Height, s.FeaturesKey = file.Width, file.Height, file.Features
	s.Faces, s.Background, s.Absent = file.Faces, link.Background(file.Faces, s.Links), file.Absent

	var names []caption.Known
	for _, person := range file.People {
		names = append(names, caption.Known{Name: person.Name, Aliases: known[person.Identity].Aliases})
		s.Occupations = append(s.Occupations, wikimedia.OccupationGroups(known[person.Identity].Occupations))
	}
	credit := &s.Attribution
	if masked := caption.Redact(credit.Artist, names); masked != credit.Artist && credit.PageURL != "" {
		credit.Artist = ""
	} else {
		credit.Artist = masked
	}
	credit.License = caption.Redact(credit.License, names)
	return s
}
