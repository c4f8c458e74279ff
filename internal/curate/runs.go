package curate

import (
	"context"
	"encoding/json"
	"fmt"

	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A Run is a model, with what was asked of it and how it did.
type Run struct {
	catalog.Run
	Request trainer.Request           `json:"request"`
	Record  *trainer.Record           `json:"record"`  // nil until training ends
	Reports map[string]trainer.Report `json:"reports"` // by split; nil until scoring ends
}

func decodeRun(row catalog.Run, err error) (Run, error) {
	run := Run{Run: row}
	if err == nil {
		err = json.Unmarshal(row.Training, &run)
	}
	return run, err
}

// AddRun finds or makes a run. An empty name is made from the version and the request, so the same command resumes.
func (c Curator) AddRun(
	ctx context.Context, version catalog.Version, name string, request trainer.Request,
) (Run, error) {
	if name == "" {
		name = fmt.Sprintf("v%d-%s", version.Number, request.Label())
	}
	return decodeRun(c.Catalog.AddRun(ctx, version, name, request))
}

// RunByID is [catalog.Catalog.RunByID], decoded.
func (c Curator) RunByID(ctx context.Context, id int64) (Run, error) {
	return decodeRun(c.Catalog.RunByID(ctx, id))
}

// FinishedRun is [catalog.Catalog.FinishedRun], decoded.
func (c Curator) FinishedRun(ctx context.Context, of catalog.Collection, name string, version int) (Run, error) {
	return decodeRun(c.Catalog.FinishedRun(ctx, of, name, version))
}

// Runs is [catalog.Catalog.Runs], decoded.
func (c Curator) Runs(ctx context.Context, collection int64) ([]Run, error) {
	rows, err := c.Catalog.Runs(ctx, collection)
	runs := make([]Run, len(rows))
	for i, row := range rows {
		runs[i], err = decodeRun(row, err)
	}
	return runs, err
}
