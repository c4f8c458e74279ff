package curate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/identity/forget"
	"waldo/internal/store/catalog"
)

// An Erasure is what forgetting someone or something would take away, in every collection.
type Erasure struct {
	People    []caption.Known
	Files     []catalog.Trace
	Portraits []string
	// The versions lose the files. Exports and models made from them are beyond reach.
	Versions, Exports, Models []string
}

// FindPerson plans the erasure of a person, given by name, alias or Wikidata id. It takes every file that names them.
func (c Curator) FindPerson(ctx context.Context, who string) (Erasure, error) {
	people := map[string]caption.Known{}
	wanted := caption.NameIdentity(who)
	err := c.Catalog.EachPerson(ctx, func(p caption.Known) error {
		called := func(name string) bool { return caption.NameIdentity(name) == wanted }
		if p.Identity == who || called(p.Name) || slices.ContainsFunc(p.Aliases, called) {
			people[p.Identity] = p
		}
		return nil
	})
	if err != nil {
		return Erasure{}, err
	}
	// Someone who has not been mined yet can be kept out too.
	if len(people) == 0 {
		if len(caption.Words(who)) < 2 {
			return Erasure{}, fmt.Errorf(
				"nobody is known as %q; give a full name, since every file that has it will go", who)
		}
		people[wanted] = caption.Known{Identity: wanted, Name: who}
	}
	for _, person := range slices.Collect(maps.Values(people)) {
		if byName := caption.NameIdentity(person.Name); people[byName].Identity == "" {
			people[byName] = caption.Known{Identity: byName, Name: person.Name}
		}
	}

	var e Erasure
	var digests [][]byte
	for _, identity := range slices.Sorted(maps.Keys(people)) {
		e.People = append(e.People, people[identity])
		digests = append(digests, forget.List{}.Person(people[identity])...)
	}
	e.Portraits, err = c.Catalog.PortraitImages(ctx, e.identities(), "")
	if err != nil {
		return e, err
	}
	them := forget.NewList(nil, digests)
	return c.findFiles(ctx, e, func(f catalog.Trace) bool {
		return slices.ContainsFunc(f.Named, them.HasIdentity) || them.Mentions(f.Name) || them.Mentions(f.Description)
	})
}

// FindFile plans the erasure of a file, given by its file_name, title or page id.
func (c Curator) FindFile(ctx context.Context, name string) (e Erasure, err error) {
	e.Portraits, err = c.Catalog.PortraitImages(ctx, nil, name)
	if err != nil {
		return e, err
	}
	e, err = c.findFiles(ctx, e, func(f catalog.Trace) bool {
		return name == f.Key || name == f.Name || "File:"+name == f.Name
	})
	if err == nil && len(e.Files)+len(e.Portraits) == 0 {
		err = fmt.Errorf("no collection has the file %q; give its source as `waldo samples` shows it", name)
	}
	return e, err
}

// findFiles adds the files that a test picks, and all their copies.
func (c Curator) findFiles(ctx context.Context, e Erasure, picks func(catalog.Trace) bool) (Erasure, error) {
	originals, images := map[int64]bool{}, map[string]bool{}
	original := func(f catalog.Trace) int64 { return *cmp.Or(f.DuplicateOf, &f.ID) }
	for _, image := range e.Portraits {
		images[image] = true
	}
	err := c.Catalog.EachTrace(ctx, func(f catalog.Trace) error {
		if picks(f) {
			originals[original(f)], images[f.Image] = true, f.Image != ""
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	var ids []int64
	err = c.Catalog.EachTrace(ctx, func(f catalog.Trace) error {
		if originals[original(f)] || images[f.Image] {
			e.Files, ids = append(e.Files, f), append(ids, f.ID)
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	e.Versions, e.Exports, e.Models, err = c.Catalog.Holders(ctx, ids)
	return e, err
}

func (e Erasure) identities() []string {
	identities := make([]string, len(e.People))
	for i, person := range e.People {
		identities[i] = person.Identity
	}
	return identities
}

// Erase carries out a plan. The hashes go in first and the people last, so an interrupted erasure can be planned again.
func (c Curator) Erase(ctx context.Context, e Erasure) error {
	list, err := c.Catalog.Forgotten(ctx)
	if err != nil {
		return err
	}
	var digests [][]byte
	images, byCollection := slices.Clone(e.Portraits), map[int64][]int64{}
	for _, person := range e.People {
		digests = append(digests, list.Person(person)...)
	}
	for _, f := range e.Files {
		digests = append(digests, list.File(f.Origin, f.Key))
		byCollection[f.CollectionID] = append(byCollection[f.CollectionID], f.ID)
		if f.Image != "" {
			images = append(images, f.Image)
		}
	}
	for _, image := range images {
		digests = append(digests, list.Image(image))
	}
	if err := c.Catalog.AddForgotten(ctx, digests); err != nil {
		return err
	}
	for collection, files := range byCollection {
		if err := c.Remove(ctx, collection, files); err != nil {
			return err
		}
	}
	list, err = c.Catalog.Forgotten(ctx)
	if err != nil {
		return err
	}
	isForgotten := func(seed string) bool { return list.HasIdentity(seed) || list.Mentions(seed) }
	if err := c.Catalog.EraseSeeds(ctx, isForgotten); err != nil {
		return err
	}
	if err := c.Catalog.ErasePeople(ctx, e.identities(), images); err != nil {
		return err
	}
	return c.Sweep(ctx)
}
