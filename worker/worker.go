// Package worker wires task queues to workflows, activities and models.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"waldo/activities"
	"waldo/internal/model/analysis"
	"waldo/internal/model/torch"
	"waldo/internal/servers"
	"waldo/internal/servers/parallel"
	"waldo/internal/source"
	"waldo/workflows"
)

// Config says what a process works on.
type Config struct {
	Queues  []string
	Models  *analysis.Models
	Sources source.Kinds
	// Drain is how long activities get to finish once the workers stop. Zero interrupts them at once.
	Drain time.Duration
	// FailureLevel is that at which failed activities are logged.
	FailureLevel slog.Level
}

// Serve works until the context ends.
func Serve(ctx context.Context, s *servers.Clients, config Config, version string) error {
	if slices.Contains(config.Queues, workflows.CrawlQueue) {
		prometheus.MustRegister(Funnels{Catalog: s.Catalog})
	}
	ctx, stop, err := Start(ctx, s, config)
	if err != nil {
		return err
	}
	defer stop()
	slog.Info("Serving until interrupted", "queues", config.Queues, "version", version)
	<-ctx.Done()
	if err := context.Cause(ctx); errors.Is(err, ErrStopped) {
		return err
	}
	slog.Info("draining", "limit", config.Drain.String())
	return nil
}

// ErrStopped marks a fault after which a worker cannot go on: Temporal has refused it, or a call has hung.
var ErrStopped = errors.New("the worker has stopped")

// Start polls the queues until stop is called. The context that it gives also ends, with [ErrStopped], at a fault.
func Start(ctx context.Context, s *servers.Clients, config Config) (_ context.Context, stop func(), err error) {
	// A worker that lacks its device would take tasks from those that have one, and fail them all.
	if slices.ContainsFunc(config.Queues, func(queue string) bool { return queue != workflows.CrawlQueue }) {
		if err := torch.BestDevice().Check(); err != nil {
			return nil, nil, err
		}
	}
	var workers []worker.Worker
	working, fail := context.WithCancelCause(ctx)
	fatal := func(err error) { fail(fmt.Errorf("%w: %w", ErrStopped, err)) }
	ctx, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	stop = func() {
		// Interrupted activities get a moment to say so, and are then retried at once instead of after a timeout.
		timer := time.AfterFunc(config.Drain, interrupt)
		defer timer.Stop()
		defer interrupt()
		defer fail(nil)
		var stopping sync.WaitGroup
		for _, w := range workers {
			stopping.Go(w.Stop)
		}
		stopping.Wait()
	}
	for _, queue := range config.Queues {
		w := newWorker(ctx, s, config, queue, fatal)
		if err := w.Start(); err != nil {
			stop()
			return nil, nil, fmt.Errorf("start the %s worker: %w", queue, err)
		}
		workers = append(workers, w)
	}
	return working, stop, nil
}

func newWorker(ctx context.Context, s *servers.Clients, config Config, queue string, fatal func(error)) worker.Worker {
	around := &activities.Interceptor{
		FailureLevel: config.FailureLevel, Stall: 5 * time.Minute, Hung: fatal, CheckRoom: s.CheckRoom,
	}
	options := worker.Options{
		BackgroundActivityContext: ctx, OnFatalError: fatal, Interceptors: []interceptor.WorkerInterceptor{around},
		WorkerStopTimeout: config.Drain + 5*time.Second, MaxHeartbeatThrottleInterval: time.Second,
		// Busy cores can keep a workflow task waiting for longer than the default second.
		DeadlockDetectionTimeout: 8 * time.Second,
	}
	var w worker.Worker
	switch queue {
	case workflows.CrawlQueue:
		options.MaxConcurrentActivityExecutionSize = 32
		w = worker.New(s.Temporal, queue, options)
		w.RegisterWorkflow(workflows.Mine)
		w.RegisterWorkflow(workflows.Run)
		w.RegisterWorkflow(workflows.Refresh)
		w.RegisterActivity(&activities.Crawler{Catalog: s.Catalog, Blobs: s.Blobs, Sources: config.Sources})
	case workflows.AnnotateQueue:
		// One more than the cores, so that a batch reads and writes while the others compute.
		options.MaxConcurrentActivityExecutionSize, options.DisableWorkflowWorker = parallel.Cores()+1, true
		w = worker.New(s.Temporal, queue, options)
		w.RegisterActivity(&activities.Annotator{Catalog: s.Catalog, Blobs: s.Blobs, Models: config.Models})
	default:
		// A run takes the whole device, and libtorch has one random generator a process.
		options.MaxConcurrentActivityExecutionSize = 1
		w = worker.New(s.Temporal, queue, options)
		w.RegisterWorkflow(workflows.Train)
		w.RegisterActivity(&activities.Trainer{Catalog: s.Catalog, Blobs: s.Blobs, Models: config.Models})
	}
	return w
}
