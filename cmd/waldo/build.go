package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
	"waldo/worker/control"
)

func (a *app) buildCommand() *cobra.Command {
	var selection dataset.Selection
	command := &cobra.Command{
		Use:   "build NAME",
		Short: "Freeze a version, with splits that share no person",
		Long: `Build freezes the kept files as train, val and test splits in which no person appears twice.
The same files and seed give the same version. Whoever has been held out stays held out.`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			slices.Sort(selection.Subsets)
			slices.Sort(selection.Licences)
			if p := selection.MinProbability; !(p >= 0 && p <= 1) {
				return fmt.Errorf("--min-probability is %g; give a number from 0 to 1, such as 0.9", p)
			}
			return cmp.Or(
				among("subset", dataset.SubsetNames, selection.Subsets...),
				among("licenses", dataset.LicenceGroups, selection.Licences...),
			)
		},
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			collection, err := s.Catalog.Collection(ctx, arguments[0])
			if err != nil {
				return err
			}
			if err := warnOfUnfinishedMine(ctx, s, collection); err != nil {
				return err
			}
			version, err := s.Build(ctx, collection.ID, selection)
			if err == nil {
				printVersion(version)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.Uint64Var(&selection.Seed, "seed", 0, "seed of the choice of people to hold out")
	flags.StringSliceVar(&selection.Subsets, "subset", nil,
		"keep only what is in these: "+strings.Join(dataset.SubsetNames, ", "))
	flags.StringSliceVar(&selection.Licences, "licenses", nil,
		"keep only these groups of licences: "+strings.Join(dataset.LicenceGroups, ", "))
	flags.BoolVar(&selection.Verified, "verified", false,
		"in val and test, keep only the links that two reviewers confirmed")
	flags.Float64Var(&selection.MinProbability, "min-probability", 0,
		"keep only the links that are at least this likely to be right")
	return command
}

func warnOfUnfinishedMine(ctx context.Context, s *servers.Clients, collection catalog.Collection) error {
	work, err := control.Reader(s)(ctx, collection)
	if err != nil {
		return err
	}
	funnel, err := s.Catalog.Funnel(ctx, collection.ID)
	if err != nil {
		return err
	}
	waiting := funnel.Ahead(catalog.Annotated)
	if slices.ContainsFunc(work.Workflows, func(w state.Workflow) bool { return w.Mining && w.Open() }) {
		fmt.Fprintf(os.Stderr, "A mine of %s is still running, with %d files waiting. This version has only what is "+
			"done so far, and its links may change; build again when the mine ends.\n", collection.Name, waiting)
	} else if waiting > 0 {
		fmt.Fprintf(os.Stderr, "The mine of %s is unfinished, and this version lacks the %d files that are waiting; "+
			"mine again, and then build again.\n", collection.Name, waiting)
	}
	return nil
}

// printVersionNotes says what a version is good for.
func printVersionNotes(m dataset.Manifest) {
	if m.ExpectedPrecision > 0 {
		fmt.Printf("  %s of its links are expected to be right.\n", percent(m.ExpectedPrecision))
	}
	if m.Links() == 0 {
		fmt.Println("  It has no links, so no model can be trained on it.")
	} else if !m.Scorable() {
		fmt.Printf("  It has %s, so a model trained on it gets no score.\n", m.WhyUnscorable())
	}
}
