// Package waits says why a workflow is held up.
package waits

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"waldo/internal/store/catalog"
)

// Of gives each reason once. What cannot be found out now is left out.
func Of(
	ctx context.Context,
	temporal client.Client,
	rows *catalog.Catalog,
	d *workflowservice.DescribeWorkflowExecutionResponse,
) []string {
	reasons := []string{}
	var waiting []string
	if task := d.GetPendingWorkflowTask(); task != nil && overdue(task.GetScheduledTime().AsTime()) {
		waiting = append(waiting, d.GetExecutionConfig().GetTaskQueue().GetName())
	}
	for _, pending := range d.GetPendingActivities() {
		if failure := pending.GetLastFailure(); failure != nil {
			name := pending.GetActivityType().GetName()
			reasons = append(reasons, fmt.Sprintf("trying %s again after: %s", name, failure.GetMessage()))
		}
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_STARTED && overdue(pending.GetScheduledTime().AsTime()) {
			waiting = append(waiting, pending.GetActivityOptions().GetTaskQueue().GetName())
		}
	}
	unserved, _ := Unserved(ctx, temporal, slices.Compact(slices.Sorted(slices.Values(waiting))), d)
	for _, queue := range unserved {
		reasons = append(reasons, NoWorker(queue))
	}
	if left, err := rows.PausedFor(ctx); err == nil && IsMine(d) && left > 10*time.Second {
		reasons = append(reasons, "the site has asked for a pause until "+time.Now().Add(left).Format("15:04 MST"))
	}
	return slices.Compact(slices.Sorted(slices.Values(reasons)))
}

// IsMine reports whether a workflow is a mine.
func IsMine(d *workflowservice.DescribeWorkflowExecutionResponse) bool {
	return d.GetWorkflowExecutionInfo().GetType().GetName() == "Mine"
}

func overdue(scheduled time.Time) bool { return time.Since(scheduled) > 5*time.Second }

// Unserved lists those of the queues that have no worker. One that is too busy to poll shows by the activities that it
// is running for the given workflows.
func Unserved(
	ctx context.Context, temporal client.Client, queues []string,
	workflows ...*workflowservice.DescribeWorkflowExecutionResponse,
) ([]string, error) {
	busy := map[string]bool{}
	for _, d := range workflows {
		for _, pending := range d.GetPendingActivities() {
			sign := max(pending.GetLastStartedTime().GetSeconds(), pending.GetLastHeartbeatTime().GetSeconds())
			isStarted := pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED
			if isStarted && time.Since(time.Unix(sign, 0)) < 10*time.Second {
				busy[pending.GetActivityOptions().GetTaskQueue().GetName()] = true
			}
		}
	}
	unserved := []string{}
	for _, queue := range queues {
		count, err := Workers(ctx, temporal, queue)
		if err != nil {
			return nil, err
		}
		if count == 0 && !busy[queue] {
			unserved = append(unserved, queue)
		}
	}
	return unserved, nil
}

// Workers counts those that have asked a queue for work lately.
func Workers(ctx context.Context, temporal client.Client, queue string) (int, error) {
	// A poll lasts a minute, and Temporal goes on listing a worker for five.
	const lately = 80 * time.Second
	seen := map[string]bool{}
	// A worker whose one activity slot is taken still asks for workflow tasks.
	for _, kind := range []enums.TaskQueueType{enums.TASK_QUEUE_TYPE_ACTIVITY, enums.TASK_QUEUE_TYPE_WORKFLOW} {
		polls, err := temporal.DescribeTaskQueue(ctx, queue, kind)
		if err != nil {
			return 0, err
		}
		for _, poller := range polls.GetPollers() {
			if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
				seen[poller.GetIdentity()] = true
			}
		}
	}
	return len(seen), nil
}

// NoWorker says what to do about a queue that has none.
func NoWorker(queue string) string {
	return fmt.Sprintf("no worker is serving the %s queue; start one with `waldo worker --queues %[1]s`", queue)
}
