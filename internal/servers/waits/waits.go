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
	var waiting, busy []string
	if task := d.GetPendingWorkflowTask(); task != nil && overdue(task.GetScheduledTime().AsTime()) {
		waiting = append(waiting, d.GetExecutionConfig().GetTaskQueue().GetName())
	}
	for _, pending := range d.GetPendingActivities() {
		if failure := pending.GetLastFailure(); failure != nil {
			name := pending.GetActivityType().GetName()
			reasons = append(reasons, fmt.Sprintf("trying %s again after: %s", name, failure.GetMessage()))
		}
		queue := pending.GetActivityOptions().GetTaskQueue().GetName()
		if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			busy = append(busy, queue)
		} else if overdue(pending.GetScheduledTime().AsTime()) {
			waiting = append(waiting, queue)
		}
	}
	// A worker that is too busy to poll shows by the activities that it is running.
	for _, queue := range slices.Compact(slices.Sorted(slices.Values(waiting))) {
		if count, err := Workers(ctx, temporal, queue); err == nil && count == 0 && !slices.Contains(busy, queue) {
			reasons = append(reasons, NoWorker(queue))
		}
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

// Workers counts those that have asked a queue for work lately.
func Workers(ctx context.Context, temporal client.Client, queue string) (count int, err error) {
	// A poll lasts a minute, and Temporal goes on listing a worker for five.
	const lately = 80 * time.Second
	polls, err := temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range polls.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			count++
		}
	}
	return count, err
}

// NoWorker says what to do about a queue that has none.
func NoWorker(queue string) string {
	return fmt.Sprintf("no worker is serving the %s queue; start one with `waldo worker --queues %[1]s`", queue)
}
