// Package curate makes versions of a collection, and takes files out of them.
package curate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"waldo/internal/blob"
	"waldo/internal/caption"
	"waldo/internal/catalog"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/wikimedia"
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

// Build freezes a collection's kept files. The same files and seed give the same version, not a new one.
func (c Curator) Build(ctx context.Context, collection int64, seed uint64) (version catalog.Version, err error) {
	err = c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		d := draft{manifest: dataset.NewManifest(), blobs: c.Blobs}
		d.manifest.Seed = seed
		bySplit, err := partition(ctx, rows, collection, &d.manifest)
		if err != nil {
			return err
		}
		for _, split := range dataset.Splits {
			for ids := range slices.Chunk(bySplit[split], dataset.ShardSize) {
				samples, err := freeze(ctx, rows, collection, ids, len(d.members))
				if err != nil {
					return err
				}
				if err := d.add(ctx, split, samples, ids); err != nil {
					return err
				}
			}
		}
		if d.manifest.MadeWith, err = rows.MadeWith(ctx, collection); err != nil {
			return err
		}
		version, err = rows.AddVersion(ctx, collection, d.manifest, d.members)
		return err
	})
	return version, err
}

// partition gives each split's files in a shuffled order, and counts in the manifest those that are in none.
func partition(ctx context.Context, rows *catalog.Catalog, collection int64, manifest *dataset.Manifest) (map[string][]int64, error) {
	files, err := rows.Candidates(ctx, collection)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, catalog.Conflict("the collection has no kept file to build from; mine some first")
	}
	earlier, err := rows.HeldOut(ctx, collection)
	if err != nil {
		return nil, err
	}
	candidates, ranks, order := make([]dataset.Candidate, len(files)), make([]uint64, len(files)), make([]int, len(files))
	for i, file := range files {
		candidates[i], ranks[i], order[i] = file.Candidate, dataset.Rank(manifest.Seed, file.Key), i
	}
	outcomes, heldOut := dataset.Partition(candidates, earlier, manifest.Seed)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })

	bySplit := map[string][]int64{}
	manifest.LeftOut = map[string]int{}
	for _, i := range order {
		if slices.Contains(dataset.Splits, outcomes[i]) {
			bySplit[outcomes[i]] = append(bySplit[outcomes[i]], files[i].ID)
		} else {
			manifest.LeftOut[outcomes[i]]++
		}
	}
	return bySplit, rows.HoldOut(ctx, collection, heldOut)
}

// freeze turns the files of one shard into samples, numbered from first.
func freeze(ctx context.Context, rows *catalog.Catalog, collection int64, ids []int64, first int) ([]dataset.Sample, error) {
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
		samples[i] = anonymise(file, known)
		samples[i].ID = fmt.Sprintf("%06d", first+i)
	}
	dataset.ChooseNegatives(samples, func(i int) string { return files[i].Named[0] })
	return samples, nil
}

// anonymise leaves of a file what may be published.
func anonymise(file catalog.File, known map[string]catalog.Person) dataset.Sample {
	s := dataset.Sample{
		Boxes: file.Boxes, Links: map[int]int{}, Attribution: file.Attribution, ImageKey: file.Image, FeaturesKey: file.Features,
	}
	s.Caption, s.People = caption.Masked(file.Text, file.People)
	for _, l := range file.Links {
		s.Links[l.Person] = l.Box
	}
	s.Faces, s.Background, s.Absent, s.HasVerb = file.Faces, link.Background(file.Faces, s.Links), file.Absent, file.HasVerb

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

// A draft is a version on its way.
type draft struct {
	manifest dataset.Manifest
	members  []catalog.Member
	blobs    *blob.Store
}

// add stores a shard. Imported samples have no files.
func (d *draft) add(ctx context.Context, split string, samples []dataset.Sample, files []int64) error {
	for i, s := range samples {
		member := catalog.Member{
			Sample: s.ID, Split: split, Shard: len(d.manifest.Splits[split].Shards), Image: s.ImageKey, Features: s.FeaturesKey,
		}
		if files != nil {
			member.FileID = &files[i]
		}
		d.members = append(d.members, member)
	}
	return d.manifest.AddShard(ctx, d.blobs, split, samples)
}
