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
	for _, step := range []struct {
		stage, summary, details string
		activity                any
	}{
		{
			"training", "Train", "Training: the pending activity's heartbeat has the stage or step, and the time left",
			training.Train,
		},
		{"scoring", "Score", "Scoring the best model beside the heuristics", training.Score},
	} {
		if err := announce(ctx, step.stage, step.details); err != nil {
			return err
		}
		future := workflow.ExecuteActivity(on(ctx, TrainQueue, step.summary), step.activity, in.Run)
		if err := future.Get(ctx, nil); err != nil {
			return err
		}
	}
	return announce(ctx, doneStage, "Trained and scored")
}
