package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/internal/servers/search"
)

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Prepare external servers: the Postgres schema, and Temporal's search attributes",
		Long: `Every command brings the schema up to date as it connects. Migrate also registers the search
attributes, which takes an operator's rights in Temporal. Running it again changes nothing.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			if !search.Registered(ctx, s.Temporal) {
				if err := search.Register(ctx, s.Temporal, s.Namespace); err != nil {
					return fmt.Errorf("add the keyword search attributes %v to Temporal: %w; "+
						"waldo also works without them", search.Names(), err)
				}
			}
			fmt.Println("The servers are ready.")
			return nil
		}),
	}
}
