package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"
)

// TrainInput names a run that has been recorded.
type TrainInput struct{ Run int64 }

// Settings tells runs apart.
func (in TrainInput) Settings() string { return fmt.Sprint("run ", in.Run) }

// Train trains a model and scores it. The activity's heartbeat has the step, the loss and the time left.
func Train(ctx workflow.Context, in TrainInput) error {
	workflow.SetCurrentDetails(ctx, "Training: the pending activity's heartbeat has the step, the loss and the time left")
	if err := workflow.ExecuteActivity(on(ctx, TrainQueue, "Train"), training.Train, in.Run).Get(ctx, nil); err != nil {
		return err
	}
	workflow.SetCurrentDetails(ctx, "Scoring the best model beside the heuristics")
	return workflow.ExecuteActivity(on(ctx, TrainQueue, "Score"), training.Score, in.Run).Get(ctx, nil)
}
