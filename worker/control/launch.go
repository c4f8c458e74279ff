// Package control starts, watches and stops workflows on a user's behalf.
package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/servers/search"
	"waldo/internal/store/catalog"
	"waldo/worker"
	"waldo/workflows"
)

// A Job is a workflow that a command starts, or joins if it is running.
type Job struct {
	ID         string
	Collection catalog.Collection
	Until      catalog.Stage // of a mine that stops early
	Queues     []string      // the workflow runs on the first

	summary  string
	workflow any
	input    interface{ Settings() string }
}

// MineJob mines a collection.
func MineJob(collection catalog.Collection, input workflows.MineInput, until catalog.Stage) Job {
	return Job{
		ID: workflows.MineID(collection.Name), Collection: collection, Until: until,
		Queues:  []string{workflows.CrawlQueue, workflows.AnnotateQueue},
		summary: "Mine " + collection.Name, workflow: workflows.Mine, input: input,
	}
}

// RunJob mines, builds, trains and scores.
func RunJob(collection catalog.Collection, input workflows.RunInput) Job {
	return Job{
		ID: workflows.RunID(collection.Name), Collection: collection, Queues: workflows.Queues,
		summary: "Mine, build, train and score " + collection.Name, workflow: workflows.Run, input: input,
	}
}

// TrainJob trains and scores.
func TrainJob(run curate.Run, version catalog.Version) Job {
	return Job{
		ID: workflows.TrainID(run.Collection, run.Name), Queues: []string{workflows.TrainQueue},
		Collection: catalog.Collection{ID: version.CollectionID, Name: version.Collection},
		summary:    "Train " + run.Name + " on " + version.String(),
		workflow:   workflows.Train, input: workflows.TrainInput{Run: run.ID},
	}
}

// Started is a job under way.
type Started struct {
	Job
	servers *servers.Clients
	run     client.WorkflowRun
}

// Start refuses to join a workflow that has other settings.
func Start(ctx context.Context, s *servers.Clients, job Job) (Started, error) {
	run, err := s.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       job.ID,
		TaskQueue:                job.Queues[0],
		StaticSummary:            job.summary,
		Memo:                     map[string]any{workflows.SettingsMemo: job.input.Settings()},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		TypedSearchAttributes:    search.For(ctx, s.Temporal, job.Collection.Name),
	}, job.workflow, job.input)
	if err != nil {
		return Started{}, fmt.Errorf("start %s: %w", job.ID, err)
	}
	running, err := describe(context.WithoutCancel(ctx), s, job.ID)
	if isRunning(running) && memo[string](running, workflows.SettingsMemo) != job.input.Settings() {
		err = fmt.Errorf("%s is under way with other settings. Finish it by running its own command again, "+
			"or stop it with `waldo cancel %s`", job.ID, job.Collection.Name)
	}
	return Started{job, s, run}, err
}

// A LeftRunningError says that a command was interrupted, and that its workflow was not.
type LeftRunningError struct{ Job Job }

func (e LeftRunningError) Error() string {
	return fmt.Sprintf("%s goes on without this command. Follow it with `waldo status %s`, or stop it with "+
		"`waldo cancel %[2]s`", e.Job.ID, e.Job.Collection.Name)
}

// Wait reads the job's result, while other processes do the work.
func (j Started) Wait(ctx context.Context, result any) error {
	err := j.result(ctx, result)
	if err != nil && ctx.Err() != nil {
		return LeftRunningError{j.Job}
	}
	return err
}

func (j Started) result(ctx context.Context, result any) error {
	for {
		err := j.run.Get(ctx, result)
		_, ended := errors.AsType[*temporal.WorkflowExecutionError](err)
		if err == nil || ended || ctx.Err() != nil {
			return cause(err)
		}
		// Temporal is out of reach, which the workflow outlasts.
		time.Sleep(time.Second)
	}
}

// Work is Wait with workers in this process. An interrupt ends the job too.
func (j Started) Work(ctx context.Context, config worker.Config, result any) error {
	ctx, stop, err := worker.Start(ctx, j.servers, config)
	if err != nil {
		return err
	}
	defer stop()
	err = j.result(ctx, result)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
		// Left open, it would be taken up by the next command's workers, whatever that command is for.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = j.servers.Temporal.TerminateWorkflow(ctx, j.ID, "", "its command was interrupted")
	}
	return err
}

// cause strips a workflow's error of the layers that only say where it passed.
func cause(err error) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(failure.Message())
	}
	if isCancelled(err) {
		return errors.New("the workflow was cancelled; running the same command again resumes it")
	}
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return errors.New("another command is already doing part of this job; see `waldo status`")
	}
	return err
}

func isCancelled(err error) bool {
	return temporal.IsTerminatedError(err) || temporal.IsCanceledError(err)
}
