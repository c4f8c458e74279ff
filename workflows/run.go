package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"waldo/activities"
	"waldo/trainer"
)

// RunInput starts the whole job.
type RunInput struct {
	Mine     MineInput
	Training int64 // the id of the recorded request
	// Label tells that request from others. Only the command that starts the job has it.
	Label string `json:"-"`

	// The first release gave these in place of Training.
	Name    string          `json:",omitzero"`
	Request trainer.Request `json:",omitzero"`
}

// Settings tells jobs apart.
func (in RunInput) Settings() string { return in.Mine.Settings() + " " + in.Label }

// Run mines, builds, trains and scores. It gives the id of the run.
func Run(ctx workflow.Context, in RunInput) (int64, error) {
	if err := announce(ctx, "mining", "Mining, in "+MineID(in.Mine.Collection)); err != nil {
		return 0, err
	}
	if err := mineAsChild(ctx, in.Mine); err != nil {
		return 0, err
	}
	if err := announce(ctx, "building", "Freezing a version and its splits"); err != nil {
		return 0, err
	}
	var plan activities.Plan
	building := on(ctx, CrawlQueue, "Build a version")
	var build workflow.Future
	if in.Training != 0 {
		build = workflow.ExecuteActivity(building, crawler.PrepareRun, in.Mine.Mine, in.Training)
	} else {
		build = workflow.ExecuteActivity(building, crawler.Prepare, in.Mine.Mine, in.Name, in.Request)
	}
	if err := build.Get(ctx, &plan); err != nil {
		return 0, err
	}
	train, id := TrainInput{plan.Run}, TrainID(in.Mine.Collection, plan.Name)
	if err := announce(ctx, "training", "Training, in "+id); err != nil {
		return 0, err
	}
	asChild := child(ctx, id, TrainQueue, "Train "+plan.Name, train.Settings())
	if err := workflow.ExecuteChildWorkflow(asChild, Train, train).Get(ctx, nil); err != nil {
		return 0, err
	}
	return plan.Run, announce(ctx, doneStage, "`waldo eval "+in.Mine.Collection+"/"+plan.Name+"` has the scores")
}

// Refresh is what a schedule starts. It mines under the collection's usual id, unless a mine is running already.
func Refresh(ctx workflow.Context, in MineInput) error {
	if err := mineAsChild(ctx, in); !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return err
	}
	return nil
}

func mineAsChild(ctx workflow.Context, in MineInput) error {
	ctx = child(ctx, MineID(in.Collection), CrawlQueue, "Mine "+in.Collection, in.Settings())
	return workflow.ExecuteChildWorkflow(ctx, Mine, in).Get(ctx, nil)
}

func child(ctx workflow.Context, id, queue, summary, settings string) workflow.Context {
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: id, TaskQueue: queue, StaticSummary: summary, Memo: map[string]any{SettingsMemo: settings},
		TypedSearchAttributes: inheritedAttributes(ctx),
	})
}
