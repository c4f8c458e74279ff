package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/dataset"
	"waldo/internal/servers"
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
	return command
}
