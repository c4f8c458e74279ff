package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
)

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Prepare external servers: the Postgres schema, and Temporal's search attributes",
		Long: `Every command brings the schema up to date as it connects. Migrate also registers the search
attributes, or warns if Temporal does not allow that. Running it again changes nothing.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			if err := s.Migrate(ctx); err != nil {
				return err
			}
			fmt.Println("The servers are ready.")
			return nil
		}),
	}
}
