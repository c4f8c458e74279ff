package activities

import (
	"context"

	"waldo/internal/dataset"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A Plan is a training run that has been recorded.
type Plan struct {
	Run  int64
	Name string
}

// PrepareRun freezes a version of a mine's collection, and records on it the run that a command has asked for.
func (c *Crawler) PrepareRun(ctx context.Context, mine, request int64) (Plan, error) {
	var asked trainer.Request
	name, err := c.Catalog.RunRequest(ctx, request, &asked)
	if err != nil {
		return Plan{}, err
	}
	return c.prepare(ctx, mine, name, asked)
}

// Prepare is PrepareRun for the workflows that the first release started, whose input has the request itself. Anyone
// who reaches Temporal can write such an input, so it may name no file.
func (c *Crawler) Prepare(ctx context.Context, mine int64, name string, request trainer.Request) (Plan, error) {
	if request.UNITER != "" || request.FromModel != "" {
		return Plan{}, catalog.Conflict("a workflow's input may not name a file; start `waldo run` again")
	}
	return c.prepare(ctx, mine, name, request)
}

func (c *Crawler) prepare(ctx context.Context, id int64, name string, request trainer.Request) (Plan, error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return Plan{}, err
	}
	version, err := c.curator().Build(ctx, mine.CollectionID, dataset.Selection{})
	if err != nil {
		return Plan{}, err
	}
	run, err := c.curator().AddRun(ctx, version, name, request)
	return Plan{run.ID, run.Name}, err
}
