package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"waldo/internal/services"
	"waldo/worker"
	"waldo/workflows"
)

func (a *app) workerConfig(queues []string, drain time.Duration) worker.Config {
	return worker.Config{Queues: queues, Models: a.models, Token: a.token, Patience: a.patience, Drain: drain}
}

// workerFlags say what a long-lived process works on.
type workerFlags struct {
	queues []string
	drain  time.Duration
}

func (a *app) addWorkerFlags(command *cobra.Command, f *workerFlags) {
	command.Flags().StringSliceVar(&f.queues, "queues", workflows.Queues, "the task queues to serve")
	command.Flags().DurationVar(&f.drain, "drain", 10*time.Second, "how long work under way may go on after a stop signal")
	a.addCrawlerFlags(command.Flags())
	command.PreRunE = func(*cobra.Command, []string) error {
		f.queues = slices.Compact(slices.Sorted(slices.Values(f.queues)))
		return among("queues", workflows.Queues, f.queues...)
	}
}

// work goes on until the process is told to stop.
func (a *app) work(ctx context.Context, s *services.Services, f workerFlags) error {
	stop, err := worker.Start(s, a.workerConfig(f.queues, f.drain))
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(os.Stderr, "Serving the queues %v. Ctrl-C stops.\n", f.queues)
	<-ctx.Done()
	return nil
}

func (a *app) workerCommand() *cobra.Command {
	var flags workerFlags
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on task queues until stopped",
		Long: `Worker serves the crawl queue (network), the annotate queue (the mining models) or the
train queue. Any number may run, on any machines that reach the same servers.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *services.Services, _ []string) error { return a.work(ctx, s, flags) }),
	}
	a.addWorkerFlags(command, &flags)
	return command
}
