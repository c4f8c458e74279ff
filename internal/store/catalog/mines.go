package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/source"
)

// A Stage is the last step that a file has completed.
type Stage string

// The stages, in order.
const (
	Found     Stage = "found"
	Described Stage = "described"
	Captioned Stage = "captioned"
	Stored    Stage = "stored"
	Annotated Stage = "annotated"
)

// A Spec is what a mine of any source is asked to do.
type Spec struct {
	Seeds []string      `json:"seeds,omitempty"` // where a crawl starts
	Limit int           `json:"limit,omitempty"` // files; zero is no limit
	Until Stage         `json:"until"`
	Link  link.Settings `json:"link"`
	Keep  drop.Keep     `json:"keep,omitempty"`
	// AllowShrink lets a source lose any number of its files.
	AllowShrink bool `json:"allow_shrink,omitempty"`
}

// A Mine is a spec, and the source and collection that it fills.
type Mine struct {
	ID           int64
	SourceID     int64
	CollectionID int64
	Origin       string
	// FormerOrigins are where the source was before it moved.
	FormerOrigins []string
	Pass          int
	Spec          Spec
	Settings      json.RawMessage // the source's, which share one object with the spec
}

const selectMines = `
	SELECT m.id, m.source_id, s.collection_id, s.origin, s.former_origins, s.pass, m.spec, m.spec AS settings
	FROM mines m JOIN sources s ON s.id = m.source_id `

// AddMine records a spec. The same spec gives the same mine.
func (c *Catalog) AddMine(ctx context.Context, collection int64, settings source.Settings, spec Spec) (Mine, error) {
	var id int64
	err := c.db.QueryRow(ctx, `
		WITH source AS (
			INSERT INTO sources (collection_id, origin) VALUES ($1, $2)
			ON CONFLICT (collection_id, origin) DO UPDATE SET origin = $2 RETURNING id)
		INSERT INTO mines (source_id, spec) SELECT id, $3::jsonb || $4::jsonb FROM source
		ON CONFLICT (source_id, md5(spec::text)) DO UPDATE SET spec = excluded.spec RETURNING id`,
		collection, settings.Origin(), settings, spec).Scan(&id)
	if err != nil {
		return Mine{}, err
	}
	return c.Mine(ctx, id)
}

// Mine finds a mine by id.
func (c *Catalog) Mine(ctx context.Context, id int64) (Mine, error) {
	return one[Mine](ctx, c, selectMines+`WHERE m.id = $1`, id)
}

// LatestMine is the one that was begun last in a collection.
func (c *Catalog) LatestMine(ctx context.Context, collection Collection) (Mine, error) {
	mine, err := one[Mine](ctx, c, selectMines+`
		WHERE s.collection_id = $1 AND begun_at IS NOT NULL ORDER BY begun_at DESC LIMIT 1`, collection.ID)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("a mine of %s was %w; start one with `waldo mine`", collection.Name, err)
	}
	return mine, err
}

// BeginPass starts a new walk through a mine's source, unless an unfinished one has the same seeds and filters.
// One that was ended by its limit goes on only under a higher limit.
func (c *Catalog) BeginPass(ctx context.Context, mine Mine) error {
	return c.Atomically(ctx, func(c *Catalog) error {
		// Seeds that have gone from the site are remembered no more.
		err := c.exec(ctx, `
			UPDATE mines SET listed = false WHERE id <> $1 AND source_id = $2 AND spec -> 'seeds' ?| `+unknownSeeds,
			mine.ID, mine.SourceID)
		if err != nil {
			return err
		}
		fresh, err := column[int](ctx, c, `
			UPDATE sources SET pass = pass + 1, seeds = coalesce($2::text[], '{}'), finished = false
			WHERE id = $1 AND (finished OR $2::text[] IS NULL OR seeds <> $2 OR (
				SELECT last.ended_at >= last.begun_at AND $4 BETWEEN 1 AND (last.spec ->> 'limit')::integer
					OR last.spec -> 'keep' IS DISTINCT FROM (SELECT spec -> 'keep' FROM mines WHERE id = $3)
				FROM mines last WHERE source_id = $1 AND begun_at IS NOT NULL ORDER BY begun_at DESC LIMIT 1))
			RETURNING pass`, mine.SourceID, mine.Spec.Seeds, mine.ID, mine.Spec.Limit)
		if err != nil {
			return err
		}
		if len(fresh) > 0 {
			if err := c.replaceFrontier(ctx, mine); err != nil {
				return err
			}
		}
		return c.exec(ctx, `
			WITH again AS (UPDATE categories SET state = 'seed' WHERE source_id = $2 AND state = 'unknown')
			UPDATE mines SET begun_at = now() WHERE id = $1`, mine.ID, mine.SourceID)
	})
}

// FinishPass lets the next mine start a new walk, if nothing is left of this one.
func (c *Catalog) FinishPass(ctx context.Context, mine Mine) error {
	return c.exec(ctx, `
		WITH remembered AS (UPDATE mines SET listed = true, ended_at = now() WHERE id = $2)
		UPDATE sources SET finished = NOT EXISTS (SELECT FROM categories WHERE source_id = $1 AND state <> 'done')
		WHERE id = $1`, mine.SourceID, mine.ID)
}

// Requeue sends back the files that failed, and those whose results were made by other models or rules. A
// file whose description could not be read waits for the next listing.
func (c *Catalog) Requeue(ctx context.Context, sourceID int64, captionVersion, photoVersion string) error {
	otherCaption := withoutPrecision("caption_version") + "NOT IN ('', $2)"
	return c.exec(ctx, `
		UPDATE files SET failure = '', generation = generation + 1,
			stage = CASE WHEN`+otherCaption+` THEN 'described' ELSE least(stage, 'stored') END,
			dropped = ''
		WHERE source_id = $1 AND dropped <> 'deleted' AND stage > 'found' AND NOT reading ? 'Failure'
			AND (failure <> '' OR`+otherCaption+`
				OR stage = 'annotated' AND`+withoutPrecision("photo_version")+`<> $3)`,
		sourceID, captionVersion, photoVersion)
}
