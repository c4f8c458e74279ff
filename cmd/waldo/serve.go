package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"waldo/internal/curate/predict"
	"waldo/internal/servers"
	"waldo/internal/web"
	"waldo/worker/control"
	"waldo/workflows"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	var reviewers, generated []string
	var gate web.Gate
	command := &cobra.Command{
		Use:   "serve",
		Short: "Browse the collections and review links in a browser",
		Long: `Serve shows funnels, galleries, statistics and models, and lets people review links.
It shows names, so it opens only with a token, which is in the link that it prints.`,
		Example: "  waldo serve\n  waldo serve --listen 0.0.0.0:8080 --reviewer first --reviewer second",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			var err error
			gate, generated, err = web.NewGate(reviewers)
			if err != nil {
				return usage("--reviewer: %w", err)
			}
			host, _, err := net.SplitHostPort(address)
			switch {
			case err != nil:
				return usage("--listen: %w", err)
			case !web.IsLoopback(host) && len(reviewers) == 0:
				return usage("--listen %s is reachable from other machines, "+
					"so name each person who may look with --reviewer", address)
			}
			return nil
		},
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			stopMonitor, err := s.Monitor(ctx, a.monitorAddress, workflows.Queues)
			if err != nil {
				return err
			}
			defer stopMonitor()
			printSiteLinks(listener.Addr().(*net.TCPAddr), gate, generated)
			linking := &predict.Service{Curator: s.Curator, Models: a.models}
			site := web.Handler(web.Config{
				Curator: s.Curator, Gate: gate, State: control.Reader(s), Probe: s.Probe, Link: linking.Link,
			})
			server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second}
			served := make(chan error, 1)
			go func() { served <- server.Serve(listener) }()
			select {
			case err := <-served:
				return err
			case <-ctx.Done():
			}
			// A verdict on its way in gets a moment to be recorded.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer cancel()
			_ = server.Shutdown(ctx)
			return nil
		}),
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:0", "HOST:PORT to serve on; port 0 takes a free one")
	command.Flags().StringArrayVar(&reviewers, "reviewer", nil,
		"NAME or NAME=TOKEN; only these people get in, by their tokens; repeatable")
	a.addMonitorFlag(command.Flags())
	return command
}

// printSiteLinks leaves out the tokens that were given, which last and so must stay out of logs.
func printSiteLinks(listening *net.TCPAddr, gate web.Gate, generated []string) {
	interfaces, _ := net.InterfaceAddrs()
	fmt.Println("Serving", web.Link(listening, interfaces, gate[web.Owner]))
	for _, name := range generated {
		if name != web.Owner {
			fmt.Printf("  %s: %s\n", name, web.Link(listening, interfaces, gate[name]))
		}
	}
}
