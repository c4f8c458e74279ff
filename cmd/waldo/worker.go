package main

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/servers"
	"waldo/worker"
	"waldo/workflows"
)

func (a *app) workerConfig(s *servers.Clients, queues []string) worker.Config {
	sources := worker.Sources(s.Catalog, a.servers.Buckets(s), a.crawl)
	return worker.Config{Queues: queues, Models: a.models, Sources: sources}
}

// workerFlags say what a long-lived process works on.
type workerFlags struct {
	queues []string
	drain  time.Duration
}

func (a *app) addWorkerFlags(command *cobra.Command, f *workerFlags) {
	command.Flags().StringSliceVar(&f.queues, "queues", workflows.Queues, "the task queues to serve")
	command.Flags().DurationVar(&f.drain, "drain", 10*time.Second,
		"how long work under way may go on after a stop signal")
	a.addCrawlerFlags(command.Flags())
	a.addMonitorFlag(command.Flags())
	command.PreRunE = func(*cobra.Command, []string) error {
		f.queues = slices.Compact(slices.Sorted(slices.Values(f.queues)))
		return among("queues", workflows.Queues, f.queues...)
	}
}

// work goes on until the process is told to stop.
func (a *app) work(ctx context.Context, s *servers.Clients, f workerFlags) error {
	stopMonitor, err := s.Monitor(ctx, a.monitorAddress, workflows.Queues)
	if err != nil {
		return err
	}
	defer stopMonitor()
	config := a.workerConfig(s, f.queues)
	config.Drain, config.FailureLevel = f.drain, slog.LevelWarn
	return worker.Serve(ctx, s, config, version())
}

func (a *app) addMonitorFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.monitorAddress, "monitor", "", "HOST:PORT for /metrics, /queues, /healthz and /readyz")
}

func (a *app) workerCommand() *cobra.Command {
	var flags workerFlags
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on task queues until stopped",
		Long: `Worker serves the crawl queue (network), the annotate queue (the mining models) or the
train queue. Any number may run, on any machines that reach the same servers.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			return a.work(ctx, s, flags)
		}),
	}
	a.addWorkerFlags(command, &flags)
	return command
}
