package control

import (
	"context"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/servers/waits"
	"waldo/internal/source"
	"waldo/trainer"
	"waldo/workflows"
)

// Progress is what a running workflow and its children are doing.
type Progress struct {
	Workflow string            `json:"workflow"`
	Paused   bool              `json:"paused"`
	Mining   bool              `json:"mining"`
	Training *trainer.Progress `json:"training,omitempty"`
	Waits    []string          `json:"waits"` // why it is held up
}

// Running lists a collection's mine and training runs that are under way.
func Running(ctx context.Context, s *servers.Clients, collection string, runs []curate.Run) ([]Progress, error) {
	running := []Progress{}
	for _, id := range stageWorkflows(collection, runs) {
		now, err := progressOf(ctx, s, id)
		if err != nil {
			return nil, err
		}
		if now != nil {
			running = append(running, *now)
		}
	}
	return running, nil
}

// Watch calls show about once a second, until the context ends.
func (j Started) Watch(ctx context.Context, show func(Progress)) {
	for pause := time.Second; source.Sleep(ctx, pause) == nil; {
		started := time.Now()
		// Progress that cannot be read now is read next time.
		if now, _ := progressOf(ctx, j.servers, j.ID); now != nil {
			show(*now)
		}
		// Counting millions of files takes a while, and must not become the load.
		pause = max(time.Second, 30*time.Since(started))
	}
}

// progressOf is nil for a workflow that is not running.
func progressOf(ctx context.Context, s *servers.Clients, id string) (*Progress, error) {
	d, err := describe(ctx, s, id)
	if d == nil {
		return nil, err
	}
	if children := d.GetPendingChildren(); len(children) > 0 {
		return progressOf(ctx, s, children[0].GetWorkflowId())
	}
	now := &Progress{
		Workflow: id,
		Paused:   memo[bool](d, workflows.PausedMemo),
		Mining:   waits.IsMine(d),
		Waits:    waits.Of(ctx, s.Temporal, s.Catalog, d),
	}
	for _, pending := range d.GetPendingActivities() {
		details := pending.GetHeartbeatDetails().GetPayloads()
		if len(details) > 0 && pending.GetActivityType().GetName() == "Train" {
			now.Training = decode[*trainer.Progress](details[0])
		}
	}
	return now, nil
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
