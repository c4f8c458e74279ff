package catalog

import (
	"context"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
)

// A Listed is a file as its source gives it. One from Commons is listed twice: when found, and when described.
type Listed struct {
	Key         string
	Name        string
	Position    int64
	Revision    string // changes with the description
	Stamp       string // changes with the pixels
	Candidates  []string
	Thumbnail   int
	Stage       Stage
	Dropped     drop.Reason
	Location    string
	Description string
	Attribution dataset.Attribution
}

// recaption sends a file back to have its caption read again. Its image and boxes are kept.
const recaption = `stage = 'described', dropped = '', caption_version = '', generation = generation + 1`

// SaveListing records files. A new revision or stamp starts a file over, and only a new stamp discards its image.
// A new candidate has its caption read again. Nothing that has been forgotten is recorded.
func (c *Catalog) SaveListing(ctx context.Context, mine Mine, files []Listed) error {
	files, err := c.withoutForgotten(ctx, mine, files)
	if err != nil || len(files) == 0 {
		return err
	}
	const given = `
		WITH listed AS (
			SELECT * FROM jsonb_to_recordset($3) AS listed ("Key" text, "Name" text, "Position" bigint, "Revision" text,
				"Stamp" text, "Candidates" text[], "Thumbnail" integer, "Stage" stage, "Dropped" text, "Location" text,
				"Description" text, "Attribution" jsonb)
		), united AS (
			SELECT "Key", array_agg(DISTINCT identity) AS everyone FROM listed, unnest("Candidates") identity GROUP BY 1
		), given AS (
			SELECT DISTINCT ON ("Key") listed.*, coalesce(everyone, '{}') AS everyone
			FROM listed LEFT JOIN united USING ("Key") ORDER BY "Key"
		)`
	// A folder's row names all its candidates at once; on Commons they add up, category by category.
	const (
		changed    = `(f.revision <> excluded.revision OR f.stamp <> excluded.stamp OR f.dropped = 'deleted' OR f.stage = 'found' AND excluded.stage > 'found')`
		repainted  = `f.stamp <> excluded.stamp`
		introduced = `(NOT f.candidates @> excluded.candidates)`
		reread     = introduced + ` AND f.caption_version <> ''`
	)
	return c.exec(ctx, given+`
		INSERT INTO files AS f (collection_id, source_id, pass, key, name, position, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution)
		SELECT $1, $2, $4, "Key", "Name", "Position", "Revision", "Stamp", everyone, "Thumbnail",
			"Stage", coalesce("Dropped", ''), "Location", "Description", "Attribution"
		FROM given ORDER BY "Position"
		ON CONFLICT (source_id, key) DO UPDATE SET
			pass = excluded.pass, name = excluded.name, position = excluded.position, revision = excluded.revision,
			stamp = excluded.stamp, thumbnail = excluded.thumbnail,
			candidates = CASE WHEN $5 AND `+changed+` THEN excluded.candidates
				WHEN `+introduced+` THEN ARRAY(SELECT DISTINCT unnest(f.candidates || excluded.candidates) ORDER BY 1)
				ELSE f.candidates END,
			generation = f.generation + (`+changed+` OR `+introduced+`)::integer,
			stage = CASE WHEN `+changed+` THEN excluded.stage WHEN `+reread+` THEN 'described' ELSE f.stage END,
			dropped = CASE WHEN `+changed+` THEN excluded.dropped WHEN `+reread+` THEN '' ELSE f.dropped END,
			caption_version = CASE WHEN `+changed+` OR `+introduced+` THEN '' ELSE f.caption_version END,
			failure = CASE WHEN `+changed+` THEN '' ELSE f.failure END,
			location = CASE WHEN `+changed+` THEN excluded.location ELSE f.location END,
			description = CASE WHEN `+changed+` THEN excluded.description ELSE f.description END,
			attribution = CASE WHEN `+changed+` THEN excluded.attribution ELSE f.attribution END,
			text = CASE WHEN `+changed+` THEN '' ELSE f.text END,
			people = CASE WHEN `+changed+` THEN '[]' ELSE f.people END,
			links = CASE WHEN `+changed+` THEN '[]' ELSE f.links END,
			image = CASE WHEN `+repainted+` THEN '' ELSE f.image END,
			boxes = CASE WHEN `+repainted+` THEN '[]' ELSE f.boxes END,
			photo_version = CASE WHEN `+repainted+` THEN '' ELSE f.photo_version END`,
		mine.CollectionID, mine.SourceID, files, mine.Pass, mine.Spec.Site == nil)
}

// Seen gives the number of a source's files that this pass has met, and which of the given keys are among them.
func (c *Catalog) Seen(ctx context.Context, mine Mine, keys []string) (count int, seen []string, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT count(*), array_agg(key) FILTER (WHERE key = ANY($3)) FROM files WHERE source_id = $1 AND pass = $2`,
		mine.SourceID, mine.Pass, keys).Scan(&count, &seen)
	return count, seen, err
}

// ToDescribe gives found files that take one width of thumbnail: the first width with enough of them.
func (c *Catalog) ToDescribe(ctx context.Context, source int64, widths []int, least, most int) ([]Listed, error) {
	for _, width := range widths {
		files, err := all[Listed](ctx, c, `
			SELECT key, name, position, revision, stamp, thumbnail FROM files
			WHERE source_id = $1 AND thumbnail = $2 AND stage = 'found' AND dropped = '' ORDER BY id LIMIT $3`, source, width, most)
		if err != nil || len(files) >= least {
			return files, err
		}
	}
	return nil, nil
}

// Unseen gives files after an id that earlier passes met and this one has not.
func (c *Catalog) Unseen(ctx context.Context, mine Mine, after int64, limit int) ([]File, error) {
	return all[File](ctx, c, `
		SELECT id, position FROM files WHERE collection_id = $1 AND id > $2 AND source_id = $3 AND pass < $4
		ORDER BY id LIMIT $5`, mine.CollectionID, after, mine.SourceID, mine.Pass, limit)
}

// DropUnseen drops the files that a folder no longer lists. Versions that have them keep them.
func (c *Catalog) DropUnseen(ctx context.Context, mine Mine) error {
	return c.exec(ctx, `
		UPDATE files SET dropped = 'deleted', generation = generation + 1 WHERE source_id = $1 AND pass < $2`, mine.SourceID, mine.Pass)
}
