package catalog

import (
	"context"
	"errors"
	"fmt"

	"waldo/trainer"
)

// A Run is a model, trained or on its way.
type Run struct {
	ID         int64                     `json:"-"`
	Collection string                    `json:"-"`
	Name       string                    `json:"name"`
	VersionID  int64                     `json:"-"`
	Request    trainer.Request           `json:"request"`
	Prefix     string                    `json:"prefix"`  // of its checkpoints in object storage
	Record     *trainer.Record           `json:"record"`  // nil until training ends
	Reports    map[string]trainer.Report `json:"reports"` // by split; nil until scoring ends
}

func (r Run) String() string { return r.Collection + "/" + r.Name }

const selectRuns = `
	SELECT r.id, c.name AS collection, r.name, r.version_id, r.request, r.prefix, r.record, r.reports
	FROM runs r JOIN collections c ON c.id = r.collection_id `

// AddRun finds or makes a run. An empty name is made from the version and the request, so the same command resumes.
func (c *Catalog) AddRun(ctx context.Context, version Version, name string, request trainer.Request) (Run, error) {
	if name == "" {
		name = fmt.Sprintf("v%d-%s", version.Number, request.Label())
	}
	ids, err := column[int64](ctx, c, `
		INSERT INTO runs AS r (collection_id, name, version_id, request) VALUES ($1, $2, $3, $4)
		ON CONFLICT (collection_id, name) DO UPDATE SET name = $2 WHERE r.version_id = $3 AND r.request = $4
		RETURNING id`, version.CollectionID, name, version.ID, request)
	if err != nil {
		return Run{}, err
	}
	if len(ids) == 0 {
		return Run{}, Conflict("%s/%s has other settings or another version; choose a new name with --as", version.Collection, name)
	}
	return c.RunByID(ctx, ids[0])
}

// RunByID finds a run that a workflow refers to.
func (c *Catalog) RunByID(ctx context.Context, id int64) (Run, error) {
	return one[Run](ctx, c, selectRuns+`WHERE r.id = $1`, id)
}

// Runs lists a collection's runs, oldest first.
func (c *Catalog) Runs(ctx context.Context, collection int64) ([]Run, error) {
	return all[Run](ctx, c, selectRuns+`WHERE c.id = $1 ORDER BY r.id`, collection)
}

// FinishedRun finds a trained model by name. An empty name means the newest, on the given version if that is not zero.
func (c *Catalog) FinishedRun(ctx context.Context, collection Collection, name string, version int) (Run, error) {
	run, err := one[Run](ctx, c, selectRuns+`JOIN versions v ON v.id = r.version_id
		WHERE c.id = $1 AND $2 IN ('', r.name) AND $3 IN (0, v.number) AND finished_at IS NOT NULL
		ORDER BY finished_at DESC LIMIT 1`, collection.ID, name, version)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("such a trained model was %w; `waldo status %s` lists them, and `waldo train %[2]s` makes one", err, collection.Name)
	}
	return run, err
}

// SaveRecord records the end of training.
func (c *Catalog) SaveRecord(ctx context.Context, run int64, record trainer.Record) error {
	return c.exec(ctx, `UPDATE runs SET record = $2 WHERE id = $1`, run, record)
}

// SaveReports records a run's scores, which finishes it.
func (c *Catalog) SaveReports(ctx context.Context, run int64, reports map[string]trainer.Report) error {
	return c.exec(ctx, `UPDATE runs SET reports = $2, finished_at = coalesce(finished_at, now()) WHERE id = $1`, run, reports)
}
