package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/worker"
	"waldo/workflows"
)

func (a *app) workerConfig(s *servers.Clients, queues []string) worker.Config {
	return worker.Config{Queues: queues, Models: a.models, Sources: worker.Sources(s.Catalog, a.crawl)}
}

// workerFlags say what a long-lived process works on.
type workerFlags struct {
	queues []string
	drain  time.Duration
}

func (a *app) addWorkerFlags(command *cobra.Command, f *workerFlags) {
	command.Flags().StringSliceVar(&f.queues, "queues", workflows.Queues, "the task queues to serve")
	command.Flags().DurationVar(
		&f.drain,
		"drain",
		10*time.Second,
		"how long work under way may go on after a stop signal",
	)
	a.addCrawlerFlags(command.Flags())
	a.addMonitorFlag(command.Flags())
	command.PreRunE = func(*cobra.Command, []string) error {
		f.queues = slices.Compact(slices.Sorted(slices.Values(f.queues)))
		return among("queues", workflows.Queues, f.queues...)
	}
}

// work goes on until the process is told to stop.
func (a *app) work(ctx context.Context, s *servers.Clients, f workerFlags) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	if slices.Contains(f.queues, workflows.CrawlQueue) {
		prometheus.MustRegister(worker.Funnels{Catalog: s.Catalog})
	}
	stopMonitor, err := a.monitor(ctx, s)
	if err != nil {
		return err
	}
	defer stopMonitor()
	config := a.workerConfig(s, f.queues)
	config.Drain, config.FailureLevel = f.drain, slog.LevelWarn
	config.Abandoned = func(err error) { abandon(fmt.Errorf("%w: %w", errRefused, err)) }
	stop, err := worker.Start(s, config)
	if err != nil {
		return err
	}
	defer stop()
	slog.Info("Serving until interrupted", "queues", f.queues, "version", version())
	<-ctx.Done()
	if errors.Is(context.Cause(ctx), errRefused) {
		return context.Cause(ctx)
	}
	slog.Info("draining", "limit", f.drain.String())
	return nil
}

var errRefused = errors.New("the worker was refused by Temporal")

func (a *app) workerCommand() *cobra.Command {
	var flags workerFlags
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on task queues until stopped",
		Long: `Worker serves the crawl queue (network), the annotate queue (the mining models) or the
train queue. Any number may run, on any machines that reach the same servers.`,
		Args: cobra.NoArgs,
		RunE: a.connected(
			func(ctx context.Context, s *servers.Clients, _ []string) error { return a.work(ctx, s, flags) },
		),
	}
	a.addWorkerFlags(command, &flags)
	return command
}
