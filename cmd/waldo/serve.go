package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"waldo/internal/services"
	"waldo/internal/web"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	var reviewers []string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Browse the collections and review links in a browser",
		Long: `Serve shows funnels, galleries, statistics and models, and lets people review links.
It shows names, so anywhere but on loopback each reviewer needs the link that it prints for them.`,
		Example: "  waldo serve\n  waldo serve --listen 0.0.0.0:8080 --reviewer first --reviewer second",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			for i, name := range reviewers {
				reviewers[i] = web.ReviewerName(name)
			}
			switch host, _, err := net.SplitHostPort(address); {
			case err != nil:
				return usage("--listen: %w", err)
			case slices.Contains(reviewers, ""):
				return usage("a --reviewer is empty")
			case !web.IsLoopback(host) && len(reviewers) == 0:
				return usage("--listen %s is reachable from other machines, so name each person who may look with --reviewer", address)
			}
			return nil
		},
		RunE: a.connected(func(ctx context.Context, s *services.Services, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			gate := web.NewGate(reviewers)
			fmt.Printf("Serving http://%s/\n", listener.Addr())
			for _, name := range slices.Sorted(maps.Keys(gate)) {
				fmt.Printf("  %s: http://%s/?token=%s\n", name, listener.Addr(), gate[name])
			}
			server := &http.Server{Handler: web.Handler(s.Curator, gate), ReadHeaderTimeout: 10 * time.Second}
			context.AfterFunc(ctx, func() { _ = server.Close() })
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		}),
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:0", "HOST:PORT to serve on; port 0 takes a free one")
	command.Flags().StringArrayVar(&reviewers, "reviewer", nil, "make a token for this person, and let in only token holders; repeatable")
	return command
}
