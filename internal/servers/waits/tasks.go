package waits

import (
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// Tasks counts the activities that wait in each queue or are running. Temporal's own backlog leaves out the second
// kind, so a queue whose workers are all busy looks as if it needed none.
func Tasks(ctx context.Context, temporal client.Client, queues []string) (map[string]int, error) {
	tasks := map[string]int{}
	for _, queue := range queues {
		tasks[queue] = 0
	}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "ExecutionStatus = 'Running'"}
	for {
		page, err := temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, running := range page.GetExecutions() {
			if _, ours := tasks[running.GetTaskQueue()]; !ours {
				continue
			}
			d, err := temporal.DescribeWorkflow(ctx, running.GetExecution().GetWorkflowId(), "")
			if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
				continue
			}
			if err != nil {
				return nil, err
			}
			for _, pending := range d.RawResponse.GetPendingActivities() {
				tasks[pending.GetActivityOptions().GetTaskQueue().GetName()]++
			}
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return tasks, nil
		}
	}
}
