package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/internal/servers/local"
)

func (a *app) upCommand() *cobra.Command {
	var flags workerFlags
	command := &cobra.Command{
		Use:   "up",
		Short: "Keep the local servers and their workers running until stopped",
		Long: `Up keeps Temporal, Postgres and S3 running, and works on the queues, so that other
commands start at once and can --detach. --queues "" runs the servers alone.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			if a.servers.External() {
				return usage("external servers are set, so there are none to keep up; " +
					"`waldo worker` serves their queues")
			}
			mark, err := local.StayUp(a.servers.Home)
			if err != nil {
				return err
			}
			defer mark.Close()
			variables := filepath.Join(a.servers.Home, "servers.env")
			if err := os.WriteFile(variables, []byte(environment(s.Endpoints)), 0o600); err != nil {
				return err
			}
			defer os.Remove(variables)
			fmt.Printf("Temporal UI: %s\nAddresses and keys: %s\n", s.Endpoints.TemporalUI, variables)
			return a.work(ctx, s, flags)
		}),
	}
	a.addWorkerFlags(command, &flags)
	return command
}

// environment is the variables that point a process at the servers, for a shell to source.
func environment(e local.Endpoints) string {
	var lines strings.Builder
	for _, variable := range [][2]string{
		{"TEMPORAL_ADDRESS", e.Temporal}, {"TEMPORAL_UI", e.TemporalUI}, {"POSTGRES_URL", e.Postgres},
		{"S3_URL", e.S3.URL}, {"S3_REGION", e.S3.Region},
		{"S3_ACCESS_KEY", e.S3.AccessKey}, {"S3_SECRET_KEY", e.S3.SecretKey},
	} {
		fmt.Fprintf(&lines, "export WALDO_%s='%s'\n", variable[0], variable[1])
	}
	return lines.String()
}
