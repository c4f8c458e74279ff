package curate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"regexp"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/identity"
	"waldo/internal/identity/forget"
	"waldo/internal/store/catalog"
)

// A Request says whom or what to forget.
type Request struct {
	Person string // a name, an alias or a Wikidata id
	File   string // a file_name, a title or a page id
	// Collection settles which of several is meant. Empty is any.
	Collection string
	// Possible also takes the files that only may be about the person.
	Possible bool
}

// ErrNobody marks a request whose person no collection has.
var ErrNobody = errors.New("matches nobody")

// PlanErasure finds what a request takes. It refuses one that matches nothing, or several things.
func (c Curator) PlanErasure(ctx context.Context, request Request) (Erasure, error) {
	if request.Collection != "" {
		if _, err := c.Catalog.Collection(ctx, request.Collection); err != nil {
			return Erasure{}, err
		}
	}
	if request.File != "" {
		return c.planFile(ctx, request)
	}
	return c.planPerson(ctx, request)
}

func (r Request) covers(collection string) bool {
	return r.Collection == "" || r.Collection == collection
}

func (c Curator) planFile(ctx context.Context, request Request) (Erasure, error) {
	files, err := c.Catalog.Traces(ctx)
	if err != nil {
		return Erasure{}, err
	}
	portraits, err := c.Catalog.PortraitTraces(ctx)
	if err != nil {
		return Erasure{}, err
	}
	// Files of one name are one choice if they have the same image, or the same source.
	var choices []string
	seen := map[string]bool{}
	matches := func(collection, origin, name, image string, otherNames ...string) bool {
		place := origin + "/" + name
		if !request.covers(collection) ||
			!slices.Contains(append(otherNames, name, "File:"+name, place), request.File) {
			return false
		}
		if !seen[place] && (image == "" || !seen[image]) {
			choices = append(choices, place+", in "+collection)
		}
		seen[place], seen[image] = true, true
		return true
	}
	e, certainty := Erasure{request: request}, map[int64]forget.Certainty{}
	for _, f := range files {
		if matches(f.Collection, f.Origin, strings.TrimPrefix(f.Name, "File:"), f.Image, f.Key) {
			certainty[f.ID] = forget.Certain
		}
	}
	for _, p := range portraits {
		if matches(p.Collection, p.Origin, strings.TrimPrefix(p.Name, "File:"), p.Image) {
			e.Portraits = append(e.Portraits, p)
		}
	}
	switch {
	case len(choices) == 0:
		return e, fmt.Errorf("the file %q is not in %s; give its source as `waldo samples` shows it",
			request.File, cmp.Or(request.Collection, "any collection"))
	case len(choices) > 1:
		return e, ambiguous(request.File, choices, "Add --collection, or give the whole path")
	}
	return c.complete(ctx, e, files, certainty)
}

func ambiguous(asked string, choices []string, advice string) error {
	const most = 20
	if len(choices) > most {
		choices = append(choices[:most], fmt.Sprintf("and %d more", len(choices)-most))
	}
	return fmt.Errorf("%q is ambiguous, so nothing was removed. It could mean:\n  %s\n%s",
		asked, strings.Join(choices, "\n  "), advice)
}

// A census is the people and names of the collections that a request covers.
type census struct {
	*identity.Directory
	collections []catalog.Collection
	foundIn     map[string][]string // collections' names, by identity
}

func (c Curator) takeCensus(ctx context.Context, request Request) (census, error) {
	collections, err := c.Catalog.Collections(ctx)
	if err != nil {
		return census{}, err
	}
	people, foundIn := map[string]identity.Person{}, map[string][]string{}
	var readings []caption.Reading
	for _, collection := range collections {
		if !request.covers(collection.Name) {
			continue
		}
		known, err := c.Catalog.KnownPeople(ctx, collection.ID)
		if err != nil {
			return census{}, err
		}
		for _, person := range known {
			if earlier, seen := people[person.Identity]; seen {
				person.Aliases = slices.Concat(person.Aliases, earlier.Aliases, []string{earlier.Name})
			}
			people[person.Identity] = person
			foundIn[person.Identity] = append(foundIn[person.Identity], collection.Name)
		}
		named, err := c.Catalog.EveryReading(ctx, collection.ID)
		if err != nil {
			return census{}, err
		}
		readings = append(readings, named...)
	}
	return census{identity.NewDirectory(slices.Collect(maps.Values(people)), readings), collections, foundIn}, nil
}

// choose finds the one person whom a name means. It gives nobody if no source or caption has the name.
func (c census) choose(who string) ([]caption.Known, error) {
	matches, sure := c.Lookup(who)
	if sure {
		return matches[0], nil
	}
	var choices []string
	for _, person := range matches {
		choice := fmt.Sprintf("%s (%s)", person[0].Name, person[0].Identity)
		if collections := c.foundIn[person[0].Identity]; len(collections) > 0 {
			choice += ", in " + strings.Join(collections, ", ")
		}
		choices = append(choices, choice)
	}
	if len(choices) > 0 {
		return nil, ambiguous(who, choices, "Add --collection, or give the full name or the identity in brackets")
	}
	return nil, nil
}

var wikidataID = regexp.MustCompile(`^Q[1-9][0-9]*$`)

// asTyped is someone of whom only the request knows.
func asTyped(who string) caption.Known {
	if wikidataID.MatchString(who) {
		return caption.Known{Identity: who}
	}
	return caption.Known{Identity: caption.NameIdentity(caption.Spell(who).String()), Name: who}
}

func (c Curator) planPerson(ctx context.Context, request Request) (Erasure, error) {
	e := Erasure{request: request, subjects: map[int64]forget.Subject{}}
	who, err := c.Catalog.MergedInto(ctx, strings.TrimSpace(request.Person))
	if err != nil {
		return e, err
	}
	if len(caption.Words(who)) == 0 {
		return e, errors.New("--person needs a name, an alias or a Q-id")
	}
	census, err := c.takeCensus(ctx, request)
	if err != nil {
		return e, err
	}
	e.Person, err = census.choose(who)
	if err != nil {
		return e, err
	}
	// They may still be in a credit or a title.
	unheardOf := e.Person == nil
	if unheardOf {
		e.Person = []caption.Known{asTyped(who)}
	}
	subject := forget.NewSubject(e.Person)
	for _, collection := range census.collections {
		e.subjects[collection.ID] = subject
		if !request.covers(collection.Name) {
			e.subjects[collection.ID] = subject.Elsewhere()
		}
	}
	e, err = c.findTraces(ctx, e)
	if err != nil || !unheardOf || len(e.Files)+len(e.Portraits) > 0 {
		return e, err
	}

	// Asking again finishes an erasure that was interrupted, or takes what was only possible.
	forgotten, err := c.Catalog.ForgottenForGood(ctx)
	if err != nil || forgotten.HasID(who) || forgotten.HasName(who) {
		return e, err
	}
	advice := "To keep out someone who has not been mined yet, add --unmined"
	if near := census.Near(who); len(near) > 0 {
		advice = "Did you mean " + strings.Join(near, ", or ") + "? " + advice
	}
	return e, fmt.Errorf("%q %w in %s. %s", who, ErrNobody, cmp.Or(request.Collection, "any collection"), advice)
}

// Block keeps someone who has not been mined out of later mines, until [Curator.Lift].
func (c Curator) Block(ctx context.Context, who string) error {
	e, err := c.planPerson(ctx, Request{Person: who})
	if err == nil {
		return fmt.Errorf("%q has been mined, or forgotten already; leave out --unmined to forget them for good", who)
	}
	if !errors.Is(err, ErrNobody) {
		return err
	}
	terms, err := c.termsOf(ctx, e, nil)
	if err != nil {
		return err
	}
	return c.Catalog.Block(ctx, forget.Request(asTyped(who).Identity), terms)
}

// Lift undoes a [Curator.Block].
func (c Curator) Lift(ctx context.Context, who string) error {
	lifted, err := c.Catalog.Lift(ctx, forget.Request(asTyped(who).Identity))
	if err == nil && !lifted {
		err = fmt.Errorf("%q was not blocked with --unmined, and only such a block can be lifted", who)
	}
	return err
}
