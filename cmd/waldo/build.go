package main

import (
	"context"

	"github.com/spf13/cobra"

	"waldo/internal/services"
)

func (a *app) buildCommand() *cobra.Command {
	var seed uint64
	command := &cobra.Command{
		Use:   "build NAME",
		Short: "Freeze a version, with splits that share no person",
		Long: `Build freezes the kept files as train, val and test splits in which no person appears twice.
The same files and seed give the same version. Whoever has been held out stays held out.`,
		Args: cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *services.Services, arguments []string) error {
			collection, err := s.Catalog.Collection(ctx, arguments[0])
			if err != nil {
				return err
			}
			version, err := s.Build(ctx, collection.ID, seed)
			if err == nil {
				printVersion(version)
			}
			return err
		}),
	}
	command.Flags().Uint64Var(&seed, "seed", 0, "seed of the choice of people to hold out")
	return command
}
