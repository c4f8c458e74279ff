package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

const (
	galleryPage   = 24
	longestSearch = 300 // bytes
)

// An option is one choice of a filter.
type option struct{ Value, Label string }

// A choice is a filter's list.
type choice struct {
	Name, Label, Chosen string
	Options             []option
}

func galleryChoices(r *request) []choice {
	show := []option{
		{"", "kept"}, {"linked", "kept, with face links"}, {"unlinked", "kept, without face links"},
		{catalog.AnyOutcome, "kept or not"}, {catalog.OutcomeFailed, "failed"},
	}
	for _, e := range drop.Explanations {
		show = append(show, option{string(e.Reason), "dropped: " + string(e.Reason)})
	}
	probabilities := []option{
		{"", "any"}, {"-0.7", "a link under 70%"}, {"-0.8", "a link under 80%"}, {"-0.9", "a link under 90%"},
		{"-0.95", "a link under 95%"}, {"0.9", "all 90% or more"}, {"0.95", "all 95% or more"},
	}
	choices := []choice{
		{Name: "show", Label: "Show", Options: show},
		{Name: "split", Label: "Split", Options: anyOf(dataset.Splits)},
		{Name: "why", Label: "Why unlinked", Options: anyOf(link.Whys)},
		{Name: "probability", Label: "Probability", Options: probabilities},
		{Name: "verdict", Label: "Verdict", Options: anyOf(catalog.ReviewStates)},
	}
	for i := range choices {
		choices[i].Chosen = r.query(choices[i].Name)
	}
	return choices
}

func anyOf[T ~string](values []T) []option {
	options := []option{{"", "any"}}
	for _, value := range values {
		options = append(options, option{string(value), strings.ReplaceAll(string(value), "_", " ")})
	}
	return options
}

func (s site) galleryFilter(r *request) (catalog.Filter, error) {
	filter := catalog.Filter{
		Outcome: r.query("show"), Words: r.query("q"), Split: r.query("split"),
		Why: link.Why(r.query("why")), Verdict: catalog.ReviewState(r.query("verdict")),
	}
	if len(filter.Words) > longestSearch {
		return filter, refusal{http.StatusBadRequest, fmt.Sprintf("A search is at most %d bytes.", longestSearch)}
	}
	if filter.Outcome == "linked" || filter.Outcome == "unlinked" {
		filter.Outcome, filter.Linked = "", new(filter.Outcome == "linked")
	}
	// A rejection is kept with the reviews, and not with the file.
	if filter.Why == link.Rejected {
		filter.Why, filter.Verdict = "", catalog.Rejected
	}
	// A minus sign asks for less than the number.
	probability, _ := strconv.ParseFloat(r.query("probability"), 64)
	filter.Below, filter.AtLeast = -probability, probability
	if name := strings.TrimSpace(r.query("person")); name != "" {
		identities, err := s.Catalog.IdentitiesCalled(r.Context(), r.collection.ID, name)
		if err != nil {
			return filter, err
		}
		identities = append(identities, caption.NameIdentity(name))
		filter.Identities = identities
	}
	version, err := s.newest(r)
	filter.Version = version.ID
	return filter, err
}

func (s site) gallery(r *request) error {
	const mostPeople = 8
	filter, err := s.galleryFilter(r)
	if err != nil {
		return err
	}
	found, err := s.results(r, filter)
	if err != nil {
		return err
	}
	var people []personLink
	if words := strings.TrimSpace(filter.Words); words != "" {
		known, err := s.Catalog.SearchPeople(r.Context(), r.collection.ID, words, mostPeople)
		if err != nil {
			return err
		}
		for _, person := range known {
			people = append(people, personLink{person.Name, personAddress(r, person.Identity)})
		}
	}
	return r.show("gallery", fields{
		"Words": filter.Words, "Person": r.query("person"), "Choices": galleryChoices(r), "People": people,
		"Results": found,
	})
}

// results are one page of the files that a filter picks.
type results struct {
	Figures          []figure
	First, Last, All int
	Previous, Next   string
}

func (s site) results(r *request, filter catalog.Filter) (found results, err error) {
	within := catalog.Range{After: number(r.query("after")), Before: number(r.query("before")), Limit: galleryPage}
	files, err := s.Catalog.Browse(r.Context(), r.collection.ID, filter, within)
	if err != nil || len(files) == 0 {
		return found, err
	}
	first, last := files[0].ID, files[len(files)-1].ID
	matches := catalog.Matches{All: len(files)}
	if len(files) == galleryPage || within.After > 0 || within.Before > 0 {
		if matches, err = s.Catalog.Count(r.Context(), r.collection.ID, filter, first); err != nil {
			return found, err
		}
	}
	found = results{First: matches.Earlier + 1, Last: matches.Earlier + len(files), All: matches.All}
	page := func(cursor string, id int64) string {
		query := r.URL.Query()
		query.Del("after")
		query.Del("before")
		query.Set(cursor, fmt.Sprint(id))
		return r.URL.EscapedPath() + "?" + query.Encode()
	}
	if found.First > 1 {
		found.Previous = page("before", first)
	}
	if found.Last < found.All {
		found.Next = page("after", last)
	}
	found.Figures, err = s.cards(r, files)
	return found, err
}
