package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/servers/search"
	"waldo/internal/store/catalog"
	"waldo/workflows"
)

// SetPaused pauses or resumes a collection's mine.
func SetPaused(ctx context.Context, s *servers.Clients, collection string, paused bool) error {
	sent, err := found(s.Temporal.SignalWorkflow(ctx, workflows.MineID(collection), "", workflows.PauseSignal, paused))
	if err == nil && !sent {
		return fmt.Errorf("%s is not being mined; running its `waldo mine` command again resumes it", collection)
	}
	return err
}

// Cancel stops a collection's schedule and workflows.
func Cancel(ctx context.Context, s *servers.Clients, collection catalog.Collection) (stoppedAny bool, err error) {
	runs, err := s.Runs(ctx, collection.ID)
	if err != nil {
		return false, err
	}
	ids, err := refreshes(ctx, s, collection.Name)
	if err != nil {
		return false, err
	}
	ids = append(ids, workflows.RunID(collection.Name))
	stoppedAny, err = unschedule(ctx, s, collection.Name)
	if err != nil {
		return false, err
	}
	// All progress is in Postgres and S3, so there is nothing to wind down, and terminating needs no worker.
	for _, id := range append(ids, stageWorkflows(collection.Name, runs)...) {
		stopped, err := found(s.Temporal.TerminateWorkflow(ctx, id, "", "waldo cancel"))
		if err != nil {
			return false, err
		}
		stoppedAny = stoppedAny || stopped
	}
	return stoppedAny, nil
}

// refreshes lists the workflows that a schedule has started. One that waits for a worker has yet to start its mine.
func refreshes(ctx context.Context, s *servers.Clients, collection string) (ids []string, err error) {
	d, err := describeSchedule(ctx, s, collection)
	if d == nil {
		return nil, err
	}
	for _, running := range d.Info.RunningWorkflows {
		ids = append(ids, running.WorkflowID)
	}
	return ids, nil
}

// stageWorkflows lists the ids under which a collection may be mining or training.
func stageWorkflows(collection string, runs []curate.Run) []string {
	ids := []string{workflows.MineID(collection)}
	for _, run := range runs {
		if run.Reports == nil {
			ids = append(ids, workflows.TrainID(collection, run.Name))
		}
	}
	return ids
}

// Schedule mines now and at an interval, in place of any earlier schedule.
func Schedule(ctx context.Context, s *servers.Clients, input workflows.MineInput, every time.Duration) error {
	id := workflows.RefreshID(input.Collection)
	if _, err := unschedule(ctx, s, input.Collection); err != nil {
		return err
	}
	// Intervals count from the epoch; the offset makes them count from now.
	offset := time.Duration(time.Now().Unix()-1) * time.Second % every
	_, err := s.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: id, TriggerImmediately: true,
		Spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: every, Offset: offset}}},
		Action: &client.ScheduleWorkflowAction{
			ID: id, Workflow: workflows.Refresh, Args: []any{input}, TaskQueue: workflows.CrawlQueue,
			StaticSummary:         "Refresh " + input.Collection,
			TypedSearchAttributes: search.For(ctx, s.Temporal, input.Collection),
		},
	})
	return err
}

func unschedule(ctx context.Context, s *servers.Clients, collection string) (existed bool, err error) {
	return found(s.Temporal.ScheduleClient().GetHandle(ctx, workflows.RefreshID(collection)).Delete(ctx))
}

// found tells Temporal's "there is no such thing" from its failures.
func found(err error) (bool, error) {
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return false, nil
	}
	return err == nil, err
}
