package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// A Run is a model, trained or on its way.
type Run struct {
	ID         int64  `json:"-"`
	Collection string `json:"-"`
	Name       string `json:"name"`
	VersionID  int64  `json:"-"`
	Prefix     string `json:"prefix"` // of its checkpoints in object storage
	// Training has the fields request, record and reports, which only the trainer understands.
	Training json.RawMessage `json:"-"`
}

func (r Run) String() string { return r.Collection + "/" + r.Name }

const selectRuns = `
	SELECT r.id, c.name AS collection, r.name, r.version_id, r.prefix,
		jsonb_build_object('request', r.request, 'record', r.record, 'reports', r.reports) AS training
	FROM runs r JOIN collections c ON c.id = r.collection_id `

// AddRun finds or makes a run.
func (c *Catalog) AddRun(ctx context.Context, version Version, name string, request any) (Run, error) {
	ids, err := column[int64](ctx, c, `
		INSERT INTO runs AS r (collection_id, name, version_id, request) VALUES ($1, $2, $3, $4)
		ON CONFLICT (collection_id, name) DO UPDATE SET name = $2 WHERE r.version_id = $3 AND r.request = $4
		RETURNING id`, version.CollectionID, name, version.ID, request)
	if err != nil {
		return Run{}, err
	}
	if len(ids) == 0 {
		return Run{}, Conflict("%s/%s has other settings or another version; choose a new name with --as",
			version.Collection, name)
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
		err = fmt.Errorf("such a trained model was %w; `waldo status %s` lists them, and `waldo train %[2]s` makes one",
			err, collection.Name)
	}
	return run, err
}

// SaveRecord records the end of training.
func (c *Catalog) SaveRecord(ctx context.Context, run int64, record any) error {
	return c.exec(ctx, `UPDATE runs SET record = $2 WHERE id = $1`, run, record)
}

// SaveReports records a run's scores, which finishes it.
func (c *Catalog) SaveReports(ctx context.Context, run int64, reports any) error {
	return c.exec(ctx, `UPDATE runs SET reports = $2, finished_at = coalesce(finished_at, now()) WHERE id = $1`, run,
		reports)
}

// AddRunRequest records a run that has no version yet.
func (c *Catalog) AddRunRequest(ctx context.Context, collection int64, name string, request any) (id int64, err error) {
	err = c.db.QueryRow(ctx, `INSERT INTO run_requests (collection_id, name, request) VALUES ($1, $2, $3) RETURNING id`,
		collection, name, request).Scan(&id)
	return id, err
}

// RunRequest decodes a recorded request, and gives the name that its run should have.
func (c *Catalog) RunRequest(ctx context.Context, id int64, request any) (name string, err error) {
	row, err := one[struct {
		Name    string
		Request json.RawMessage
	}](ctx, c, `SELECT name, request FROM run_requests WHERE id = $1`, id)
	if err != nil {
		return "", err
	}
	return row.Name, json.Unmarshal(row.Request, request)
}

// ChangesSince reports whether a version's collection has been mined or reviewed since the version was last built.
func (c *Catalog) ChangesSince(ctx context.Context, version int64) (mined, reviewed bool, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM mines m JOIN sources s ON s.id = m.source_id
				WHERE s.collection_id = v.collection_id AND greatest(m.begun_at, m.ended_at) > built_at),
			EXISTS (SELECT FROM verdicts JOIN claims ON claims.id = claim_id
				WHERE claims.collection_id = v.collection_id AND given_at > built_at)
		FROM versions v, coalesce(v.rebuilt_at, v.created_at) AS built_at WHERE v.id = $1`,
		version).Scan(&mined, &reviewed)
	return mined, reviewed, err
}

// TrainedOn counts the people and the photos of a version's split that are in the training split of another.
func (c *Catalog) TrainedOn(ctx context.Context, other, version int64, split string) (people, photos int, err error) {
	err = c.db.QueryRow(ctx, `
		WITH trained AS (SELECT named, image FROM members WHERE version_id = $1 AND split = 'train'),
			scored AS (SELECT named, image FROM members WHERE version_id = $2 AND split = $3)
		SELECT
			(SELECT count(*) FROM (
				SELECT unnest(named) FROM trained INTERSECT SELECT unnest(named) FROM scored) shared),
			(SELECT count(*) FROM (SELECT image FROM trained INTERSECT SELECT image FROM scored) shared)`,
		other, version, split).Scan(&people, &photos)
	return people, photos, err
}
