package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"waldo/internal/servers"
	"waldo/internal/source"
	"waldo/worker/control"
)

// launchFlags say how a command waits for its workflow.
type launchFlags struct{ detach, noWorkers bool }

func (f *launchFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.detach, "detach", false, "return at once; needs 'waldo up' or external servers")
	flags.BoolVar(&f.noWorkers, "no-workers", false, "leave the work to 'waldo worker' processes")
}

func (a *app) needLasting(flag string, given bool) error {
	if !given || a.servers.Lasting() {
		return nil
	}
	return fmt.Errorf("%s needs servers that outlive this command: start `waldo up` first, or set external ones", flag)
}

// launch waits for a job, unless told to detach, and reads its result. With nobody else to do the work, it does it.
func (a *app) launch(ctx context.Context, s *servers.Clients, job control.Job, flags launchFlags, result any) error {
	started, err := control.Start(ctx, s, job)
	if err != nil {
		return err
	}
	if s.Endpoints.TemporalUI != "" {
		fmt.Fprintf(os.Stderr, "Temporal UI: %s (workflow %s)\n", s.Endpoints.TemporalUI, job.ID)
	}
	if flags.detach {
		fmt.Printf("Started %s. Follow it with `waldo status %s`.\n", job.ID, job.Collection.Name)
		return nil
	}

	var showing sync.WaitGroup
	defer showing.Wait()
	untilDone, done := context.WithCancel(ctx)
	defer done()
	showing.Go(func() { showProgress(untilDone, s, started) })
	if flags.noWorkers || a.servers.Lasting() {
		return started.Wait(ctx, result)
	}
	config := a.workerConfig(s, job.Queues)
	// The progress display says what is being tried again.
	config.FailureLevel = slog.LevelDebug
	return started.Work(ctx, config, result)
}

// withRetry reads the result of a long job, which a moment's outage at its end should not turn into a failure.
func withRetry(ctx context.Context, read func() error) error {
	for deadline := time.Now().Add(time.Minute); ; {
		err := read()
		if err == nil || time.Now().After(deadline) || source.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}
