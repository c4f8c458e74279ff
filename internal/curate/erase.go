package curate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/identity/forget"
	"waldo/internal/store/catalog"
)

// An Erasure is what forgetting someone or something would take away.
type Erasure struct {
	// Person is who goes, as each source knows them and as captions spell them.
	Person []caption.Known
	// Files are certainly about them. Possible ones go only if the request said so.
	Files, Possible []catalog.Trace
	Portraits       []catalog.PortraitTrace
	// The versions lose the files. Exports and models made from them are beyond reach.
	Versions, Exports, Models []string

	request  Request
	subjects map[int64]forget.Subject // by collection
	spared   []catalog.Trace          // files that stay, though they have the person's name
	unnamed  []catalog.NamedPeople    // the people of files that stay, without the person's identity
}

// Leaving lists the files that go.
func (e Erasure) Leaving() []catalog.Trace {
	if e.request.Possible {
		return slices.Concat(e.Files, e.Possible)
	}
	return e.Files
}

func fileIDs(files []catalog.Trace) []int64 {
	ids := make([]int64, len(files))
	for i, file := range files {
		ids[i] = file.ID
	}
	return ids
}

// complete sorts files by how certain they are, each with all its copies, and finds what was made from them.
func (c Curator) complete(
	ctx context.Context, e Erasure, files []catalog.Trace, certainty map[int64]forget.Certainty,
) (Erasure, error) {
	byOriginal, byImage := map[int64]forget.Certainty{}, map[string]forget.Certainty{}
	for _, portrait := range e.Portraits {
		byImage[portrait.Image] = forget.Certain
	}
	for _, f := range files {
		byImage[f.Image] = max(byImage[f.Image], certainty[f.ID])
	}
	delete(byImage, "")
	for _, f := range files {
		byOriginal[f.Original] = max(byOriginal[f.Original], certainty[f.ID], byImage[f.Image])
	}
	for _, f := range files {
		switch byOriginal[f.Original] {
		case forget.Certain:
			e.Files = append(e.Files, f)
		case forget.Possible:
			e.Possible = append(e.Possible, f)
		}
	}
	var err error
	e.Versions, e.Exports, e.Models, err = c.Catalog.Holders(ctx, fileIDs(e.Leaving()))
	return e, err
}

// Erase carries out a plan. The hashes go in first and the people last, so an interrupted erasure can be planned again.
func (c Curator) Erase(ctx context.Context, e Erasure) error {
	images, err := c.imagesOf(ctx, e)
	if err != nil {
		return err
	}
	terms, err := c.termsOf(ctx, e, images)
	if err != nil {
		return err
	}
	if err := c.Catalog.AddForgotten(ctx, terms); err != nil {
		return err
	}
	byCollection := map[int64][]int64{}
	for _, f := range e.Leaving() {
		byCollection[f.CollectionID] = append(byCollection[f.CollectionID], f.ID)
	}
	for collection, files := range byCollection {
		if err := c.Remove(ctx, collection, files); err != nil {
			return err
		}
	}
	portraits := make([]int64, len(e.Portraits))
	for i, portrait := range e.Portraits {
		portraits[i] = portrait.ID
	}
	if err := c.Catalog.ErasePortraits(ctx, portraits, images); err != nil {
		return err
	}
	if err := c.erasePerson(ctx, e); err != nil {
		return err
	}
	// Resolving also clears the record of which names have just gone.
	collections, err := c.Catalog.Collections(ctx)
	if err != nil {
		return err
	}
	for _, collection := range collections {
		if err := c.Resolve(ctx, collection.ID); err != nil {
			return err
		}
	}
	return c.Sweep(ctx)
}

// imagesOf includes the earlier images that versions have of the files.
func (c Curator) imagesOf(ctx context.Context, e Erasure) ([]string, error) {
	members, err := c.Catalog.Memberships(ctx, fileIDs(e.Leaving()))
	images := map[string]bool{}
	for _, member := range members {
		images[member.Image] = true
	}
	for _, file := range e.Leaving() {
		images[file.Image] = true
	}
	for _, portrait := range e.Portraits {
		images[portrait.Image] = true
	}
	delete(images, "")
	return slices.Collect(maps.Keys(images)), err
}

// termsOf gives all that later mines must know of an erasure.
func (c Curator) termsOf(ctx context.Context, e Erasure, images []string) ([]forget.Term, error) {
	var terms []forget.Term
	for _, image := range images {
		terms = append(terms, forget.Image(image))
	}
	leaves := map[int64]bool{}
	for _, f := range e.Leaving() {
		leaves[f.ID] = true
		terms = append(terms, forget.File(f.Origin, f.Key))
	}
	for _, f := range e.spared {
		if !leaves[f.ID] {
			terms = append(terms, e.subjects[f.CollectionID].Spare(f.SourceID, f.Key)...)
		}
	}
	var titles []string
	for _, portrait := range e.Portraits {
		titles = append(titles, portrait.Name)
		terms = append(terms, forget.Portrait(portrait.Origin, portrait.Name))
	}
	person := slices.Clone(e.Person)
	former, err := c.Catalog.FormerIdentities(ctx, forget.NewSubject(person).Identities())
	for _, identity := range former {
		person = append(person, caption.Known{Identity: identity})
	}
	return append(terms, forget.NewSubject(person).Terms(titles)...), err
}

// erasePerson takes the person's identities and names out of the rows that stay.
func (c Curator) erasePerson(ctx context.Context, e Erasure) error {
	if err := c.Catalog.SaveIdentities(ctx, e.unnamed); err != nil {
		return err
	}
	var others []caption.Known
	for collection, subject := range e.subjects {
		people, err := c.Catalog.KnownPeople(ctx, collection)
		if err != nil {
			return err
		}
		for _, person := range people {
			if !subject.Is(person.Identity) {
				others = append(others, person.Known)
			}
		}
	}
	whole := forget.NewSubject(e.Person)
	former, err := c.Catalog.FormerIdentities(ctx, whole.Identities())
	if err != nil {
		return err
	}
	// A category may be named in another language.
	seeds, err := c.Catalog.SeedsOf(ctx, whole.Identities())
	if err != nil {
		return err
	}
	ids := slices.Concat(whole.Identities(), former, seeds)
	isTheirs := func(title string) bool {
		name := caption.Spell(strings.TrimPrefix(title, "Category:")).String()
		return slices.Contains(ids, title) || whole.Names().Mentions([]string{title, name}, others)
	}
	if err := c.Catalog.EraseSeeds(ctx, isTheirs); err != nil {
		return err
	}
	for collection, subject := range e.subjects {
		if err := c.Catalog.ErasePeople(ctx, collection, subject.Identities()); err != nil {
			return err
		}
	}
	return nil
}

// RemoveHeldBack removes the files that have come to name someone forgotten. Those that a version has stay as dropped,
// since nobody has seen and agreed to what the version would lose.
func (c Curator) RemoveHeldBack(ctx context.Context, collection int64) error {
	files, err := c.Catalog.Blanked(ctx, collection)
	if err != nil || len(files) == 0 {
		return err
	}
	return c.Remove(ctx, collection, files)
}
