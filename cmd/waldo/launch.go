package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"waldo/internal/servers"
	"waldo/internal/servers/local"
	"waldo/internal/servers/search"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/worker"
	"waldo/workflows"
)

// launchFlags say how a command waits for its workflow.
type launchFlags struct{ detach, noWorkers bool }

func (f *launchFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.detach, "detach", false, "return at once; needs 'waldo up' or external servers")
	flags.BoolVar(&f.noWorkers, "no-workers", false, "leave the work to 'waldo worker' processes")
}

// lasting reports whether the servers outlive this command.
func (a *app) lasting() bool { return a.servers.External() || local.IsUp(a.servers.Home) }

func (a *app) needLasting(flag string, given bool) error {
	if given && !a.lasting() {
		return fmt.Errorf(
			"%s needs servers that outlive this command: start `waldo up` first, or set external ones",
			flag,
		)
	}
	return nil
}

// A job is a workflow that a command starts, or joins if it is running.
type job struct {
	id, summary string
	collection  catalog.Collection
	until       catalog.Stage // of a mine that stops early
	queues      []string      // the workflow runs on the first
	workflow    any
	input       interface{ Settings() string }
}

// launch waits for a job, unless told to detach, and reads its result. With nobody else to do the work, it does it.
func (a *app) launch(ctx context.Context, s *servers.Clients, j job, flags launchFlags, result any) error {
	run, err := start(ctx, s, j)
	if err != nil {
		return err
	}
	if s.Endpoints.TemporalUI != "" {
		fmt.Fprintf(os.Stderr, "Temporal UI: %s (workflow %s)\n", s.Endpoints.TemporalUI, j.id)
	}
	if flags.detach {
		fmt.Printf("Started %s. Follow it with `waldo status %s`.\n", j.id, j.collection.Name)
		return nil
	}
	alone := !flags.noWorkers && !a.lasting()
	if alone {
		config := a.workerConfig(s, j.queues)
		// The progress display says what is being tried again.
		config.FailureLevel = slog.LevelDebug
		stop, err := worker.Start(s, config)
		if err != nil {
			return err
		}
		defer stop()
	}

	stopWatching := watch(ctx, s, j)
	for {
		err = run.Get(ctx, result)
		// Anything else is Temporal being out of reach, which the workflow outlasts.
		if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); err == nil || ended || ctx.Err() != nil {
			break
		}
		time.Sleep(time.Second)
	}
	stopWatching()
	if ctx.Err() != nil && alone {
		// Left open, it would be taken up by the next command's workers, whatever that command is for.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = s.Temporal.TerminateWorkflow(ctx, j.id, "", "its command was interrupted")
	}
	return cause(err)
}

// withRetry reads the result of a long job, which a moment's outage at its end should not turn into a failure.
func withRetry(ctx context.Context, read func() error) error {
	for deadline := time.Now().Add(time.Minute); ; {
		if err := read(); err == nil || time.Now().After(deadline) || source.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

func start(ctx context.Context, s *servers.Clients, j job) (client.WorkflowRun, error) {
	run, err := s.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       j.id,
		TaskQueue:                j.queues[0],
		StaticSummary:            j.summary,
		Memo:                     map[string]any{workflows.SettingsMemo: j.input.Settings()},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		TypedSearchAttributes:    search.For(ctx, s.Temporal, j.collection.Name),
	}, j.workflow, j.input)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", j.id, err)
	}
	running, err := describe(ctx, s, j.id)
	if running != nil && memo[string](running, workflows.SettingsMemo) != j.input.Settings() {
		return nil, fmt.Errorf(
			"%s is under way with other settings. Finish it by running its own command again, or stop it with `waldo cancel %s`",
			j.id,
			j.collection.Name,
		)
	}
	return run, err
}

type description = workflowservice.DescribeWorkflowExecutionResponse

// describe is nil for a workflow that is not running.
func describe(ctx context.Context, s *servers.Clients, id string) (*description, error) {
	d, err := s.Temporal.DescribeWorkflow(ctx, id, "")
	if exists, err := found(err); !exists || d.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, err
	}
	return d.RawResponse, nil
}

func memo[T any](d *description, field string) T {
	return decode[T](d.GetWorkflowExecutionInfo().GetMemo().GetFields()[field])
}

// decode gives the zero value for a payload that is missing or of another type.
func decode[T any](payload *common.Payload) (value T) {
	if payload != nil {
		_ = converter.GetDefaultDataConverter().FromPayload(payload, &value)
	}
	return value
}

// cause strips a workflow's error of the layers that only say where it passed.
func cause(err error) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(failure.Message())
	}
	if temporal.IsTerminatedError(err) || temporal.IsCanceledError(err) {
		return errors.New("the workflow was cancelled; running the same command again resumes it")
	}
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return errors.New("another command is already doing part of this job; see `waldo status`")
	}
	return err
}
