package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/caption"
	"waldo/internal/curate"
	"waldo/internal/curate/review"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
)

// A sampleRow is the operator's view of a file.
type sampleRow struct {
	Source  string         `json:"source"`
	Text    string         `json:"text"`
	Masked  string         `json:"masked"`
	People  []linkedPerson `json:"people"`
	Boxes   []geom.Box     `json:"boxes"`
	Dropped drop.Reason    `json:"dropped"`
	Split   *string        `json:"split"`
	// ID is the file's in the exports of the version.
	ID *string `json:"id"`
	// State is "kept", "dropped", "failed" or "waiting".
	State   string `json:"state"`
	Failure string `json:"failure,omitempty"`
}

type linkedPerson struct {
	caption.Person
	Box         *int     `json:"box"`
	Distance    *float64 `json:"distance,omitempty"`
	Margin      *float64 `json:"margin,omitempty"`
	Probability float64  `json:"probability,omitzero"`
	Why         link.Why `json:"why,omitzero"`
	ByReviewers bool     `json:"by_reviewers,omitzero"`
}

func newSampleRow(f catalog.FileSummary, reviews review.Reviews) sampleRow {
	row := sampleRow{
		Source:  f.Name,
		Text:    f.Text,
		People:  []linkedPerson{},
		Boxes:   f.Boxes,
		Dropped: f.Dropped,
		Split:   f.Split,
		ID:      f.Sample,
		Failure: f.Failure,
	}
	row.Masked, _ = caption.Masked(f.Text, f.People)
	labels := reviews.Labels(f.Photo(), nil)
	for i, named := range f.People {
		l, why := f.Outcome(i, labels)
		person := linkedPerson{Person: named, Why: why, ByReviewers: f.IsKept() && labels.ByReviewers(i)}
		if l != nil {
			person.Box, person.Identity = &l.Box, cmp.Or(l.Identity, named.Identity)
		}
		if l != nil && slices.Contains(f.Links, *l) {
			person.Distance, person.Margin, person.Probability = &l.Distance, &l.Margin, l.Probability
		}
		row.People = append(row.People, person)
	}
	switch {
	case f.Dropped != "":
		row.State = "dropped"
	case f.Failure != "":
		row.State = "failed"
	case f.Stage != catalog.Annotated:
		row.State = "waiting"
	default:
		row.State = "kept"
	}
	return row
}

func (r sampleRow) String() string {
	state := r.State
	if detail := cmp.Or(string(r.Dropped), r.Failure); detail != "" {
		state += ": " + detail
	}
	if r.Split != nil {
		state += ", in " + *r.Split
	}
	lines := []string{printable(fmt.Sprintf("%s (%s)", r.Source, state))}
	if r.Masked != "" {
		lines = append(lines, printable(r.Masked))
	}
	for _, person := range r.People {
		where := "no link: " + person.Why.Meaning()
		if person.Box != nil {
			where = fmt.Sprintf("box %d (of %d)", *person.Box, len(r.Boxes))
		} else if person.ByReviewers {
			where = "not pictured"
		}
		if person.Distance != nil {
			where += fmt.Sprintf(", distance %.2f", *person.Distance)
		}
		if person.Probability > 0 {
			where += fmt.Sprintf(", probability %.2f", person.Probability)
		}
		if person.ByReviewers {
			where += ", by two reviewers"
		}
		lines = append(lines, printable(person.Name)+": "+where)
	}
	return strings.Join(lines, "\n    ")
}

func (a *app) samplesCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "samples NAME",
		Short: "List every mined file, kept or dropped, with its names and links",
		Args:  cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			name, number, err := curate.SplitVersion(arguments[0])
			if err != nil {
				return err
			}
			collection, err := s.Catalog.Collection(ctx, name)
			if err != nil {
				return err
			}
			version, err := s.Catalog.Version(ctx, collection, number)
			if err != nil && (number != 0 || !errors.Is(err, catalog.ErrNotFound)) {
				return err
			}
			reviews, err := s.Catalog.Reviews(ctx, collection.ID, nil)
			if err != nil {
				return err
			}
			return buffered(func(out io.Writer) error {
				return s.Catalog.EachFile(ctx, collection.ID, version.ID, func(f catalog.FileSummary) error {
					if asJSON {
						return printJSON(out, newSampleRow(f, reviews))
					}
					_, err := fmt.Fprintln(out, newSampleRow(f, reviews))
					return err
				})
			})
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a file")
	return command
}
