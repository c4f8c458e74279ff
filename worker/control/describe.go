package control

import (
	"context"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/servers/waits"
	"waldo/trainer"
	"waldo/workflows"
)

type description = workflowservice.DescribeWorkflowExecutionResponse

// describe is nil for a workflow that Temporal does not know.
func describe(ctx context.Context, s *servers.Clients, id string) (*description, error) {
	d, err := s.Temporal.DescribeWorkflow(ctx, id, "")
	if exists, err := found(err); !exists {
		return nil, err
	}
	return d.RawResponse, nil
}

// describeSchedule is nil for a collection that has none.
func describeSchedule(ctx context.Context, s *servers.Clients, collection string) (*client.ScheduleDescription, error) {
	d, err := s.Temporal.ScheduleClient().GetHandle(ctx, workflows.RefreshID(collection)).Describe(ctx)
	if exists, err := found(err); !exists {
		return nil, err
	}
	return d, nil
}

func isRunning(d *description) bool {
	return d.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

var firstStages = map[string]state.Stage{"Mine": state.Mining, "Run": state.Building, "Train": state.Training}

// summarise reads all that needs no worker.
func summarise(ctx context.Context, s *servers.Clients, d *description) state.Workflow {
	info := d.GetWorkflowExecutionInfo()
	w := state.Workflow{
		ID: info.GetExecution().GetWorkflowId(), Stage: firstStages[info.GetType().GetName()],
		Started: info.GetStartTime().AsTime(), Mining: waits.IsMine(d), Waits: []string{},
	}
	if !isRunning(d) {
		w.Ended = info.GetCloseTime().AsTime()
		w.State, w.Error = ending(ctx, s, d)
		return w
	}

	w.State, w.Waits = state.Running, waits.Of(ctx, s.Temporal, s.Catalog, d)
	w.Paused = memo[bool](d, workflows.PausedMemo)
	if w.Paused {
		w.State = state.Paused
	}
	var failedAt time.Time
	for _, pending := range d.GetPendingActivities() {
		at := pending.GetLastAttemptCompleteTime().AsTime()
		if failure := pending.GetLastFailure(); failure != nil && !at.Before(failedAt) {
			w.Error, failedAt = failure.GetMessage(), at
		}
		details := pending.GetHeartbeatDetails().GetPayloads()
		switch name := pending.GetActivityType().GetName(); {
		case name == "Score":
			w.Stage = state.Scoring
		case name == "Train" && len(details) > 0:
			w.Training = decode[*trainer.Progress](details[0])
		}
	}
	if p := w.Training; p != nil && p.Left() > 0 {
		w.SecondsLeft = p.Left().Seconds()
		w.PerSecond = float64(p.Steps-p.Step+p.Total-p.Done) / w.SecondsLeft
	}
	return w
}

// ending says how a workflow that is no longer running ended.
func ending(ctx context.Context, s *servers.Clients, d *description) (_ state.State, failure string) {
	info := d.GetWorkflowExecutionInfo()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		return state.Done, ""
	}
	run := info.GetExecution()
	err := s.Temporal.GetWorkflow(ctx, run.GetWorkflowId(), run.GetRunId()).Get(ctx, nil)
	switch {
	case err == nil:
		return state.Done, ""
	case isCancelled(err):
		return state.Cancelled, ""
	}
	return state.Failed, cause(err).Error()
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
