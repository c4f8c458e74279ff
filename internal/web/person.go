package web

import (
	"cmp"
	"html/template"
	"net/url"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/store/catalog"
)

type personLink struct{ Name, Address string }

func personAddress(r *request, identity string) string {
	return r.base() + "/people/" + url.PathEscape(identity)
}

type shownPortrait struct {
	catalog.Portrait
	Address template.URL
}

func (s site) person(r *request) error {
	ctx, identity := r.Context(), r.PathValue("identity")
	filter := catalog.Filter{Identities: []string{identity}}
	person, err := s.findPerson(r, filter)
	if err != nil {
		return err
	}
	found, err := s.results(r, filter)
	if err != nil {
		return err
	}
	links, err := s.Catalog.CountLinksOf(ctx, r.collection.ID, identity)
	if err != nil {
		return err
	}
	portraits, err := s.Catalog.Portraits(ctx, r.collection.ID, identity)
	if err != nil {
		return err
	}
	var shown []shownPortrait
	for _, portrait := range portraits {
		shown = append(shown, shownPortrait{portrait, picture{portrait.Image, smallSide}.address()})
	}
	split, err := s.splitOf(r, filter)
	if err != nil {
		return err
	}
	return r.show("person", fields{
		"Person": person, "Portraits": shown, "Split": split, "Links": links, "Results": found,
	})
}

// findPerson gives the known person whom a filter names, or else the name that their first caption uses.
func (s site) findPerson(r *request, filter catalog.Filter) (catalog.Person, error) {
	identity := filter.Identities[0]
	known, err := s.Catalog.People(r.Context(), r.collection.ID, filter.Identities)
	if err != nil || len(known) > 0 {
		return known[identity], err
	}
	filter.Outcome = catalog.AnyOutcome
	files, err := s.Catalog.Browse(r.Context(), r.collection.ID, filter, catalog.Range{Limit: 1})
	var person catalog.Person
	for _, file := range files {
		if at := slices.Index(file.Identities(), identity); at >= 0 {
			person.Identity, person.Name = identity, file.People[at].Name
			return person, nil
		}
	}
	return person, cmp.Or(err, catalog.ErrNotFound)
}

// splitOf is empty for someone who has not been held out, and has no sample in the newest version.
func (s site) splitOf(r *request, filter catalog.Filter) (string, error) {
	heldOut, err := s.Catalog.SplitOf(r.Context(), r.collection.ID, filter.Identities[0])
	if err != nil || heldOut != "" {
		return heldOut, err
	}
	version, err := s.newest(r)
	if err != nil {
		return "", err
	}
	filter.Version, filter.Split, filter.Outcome = version.ID, dataset.Train, catalog.AnyOutcome
	files, err := s.Catalog.Browse(r.Context(), r.collection.ID, filter, catalog.Range{Limit: 1})
	if len(files) == 0 {
		return "", err
	}
	return dataset.Train, nil
}
