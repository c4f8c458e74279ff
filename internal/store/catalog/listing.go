package catalog

import (
	"context"

	"waldo/internal/source"
)

// recaption sends a file back to have its caption read again. Its image and boxes are kept.
const recaption = `stage = 'described', dropped = '', caption_version = '', generation = generation + 1`

// SaveListing records files. A new revision or stamp starts a file over, and only a new stamp discards its image.
// A new candidate has its caption read again. Nothing that has been forgotten is recorded.
func (c *Catalog) SaveListing(ctx context.Context, mine Mine, items []source.Item, exhaustive bool) error {
	files, err := c.withoutForgotten(ctx, mine, items)
	if err != nil {
		return err
	}
	return c.saveFiles(ctx, mine, files, exhaustive)
}

// SaveChanges is SaveListing for an exhaustive source, most of whose files are usually as they were. It writes nothing
// to the rows of those, not even the pass, and gives their ids for [Catalog.DropUnseen].
func (c *Catalog) SaveChanges(ctx context.Context, mine Mine, items []source.Item) (unchanged []int64, err error) {
	files, err := c.withoutForgotten(ctx, mine, items)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	ids, err := column[int64](ctx, c, `
		SELECT coalesce((
			SELECT id FROM files WHERE source_id = $1 AND key = "Key" AND dropped <> 'deleted' AND stage > 'found'
				AND (name, position, revision, stamp, thumbnail, location, reading)
					= ("Name", "Position", "Revision", "Stamp", "Group", "Location", "Reading")
				AND candidates @> coalesce("Candidates", '{}')
		), 0)
		FROM ROWS FROM (json_to_recordset($2) AS (`+itemColumns+`)) WITH ORDINALITY ORDER BY ordinality`,
		mine.SourceID, files)
	if err != nil {
		return nil, err
	}
	var changed []source.Item
	for i, id := range ids {
		if id == 0 {
			changed = append(changed, files[i])
		} else {
			unchanged = append(unchanged, id)
		}
	}
	return unchanged, c.saveFiles(ctx, mine, changed, true)
}

const itemColumns = `"Key" text, "Name" text, "Position" bigint, "Revision" text, "Stamp" text, "Candidates" text[],
	"Group" integer, "Described" boolean, "Dropped" text, "Location" text, "Description" text, "Attribution" jsonb,
	"Reading" jsonb`

func (c *Catalog) saveFiles(ctx context.Context, mine Mine, files []source.Item, exhaustive bool) error {
	if len(files) == 0 {
		return nil
	}
	const given = `
		WITH listed AS (
			SELECT * FROM jsonb_to_recordset($3) AS listed (` + itemColumns + `)
		), united AS (
			SELECT "Key", array_agg(DISTINCT identity) AS identities
			FROM listed, unnest("Candidates") identity GROUP BY 1
		), given AS (
			SELECT DISTINCT ON ("Key") listed.*, coalesce(identities, '{}') AS identities
			FROM listed LEFT JOIN united USING ("Key") ORDER BY "Key"
		)`
	// An exhaustive listing names all of a file's candidates at once; in any other they add up.
	const (
		changed = `(f.revision <> excluded.revision OR f.stamp <> excluded.stamp OR f.dropped = 'deleted'
			OR f.stage = 'found' AND excluded.stage > 'found')`
		newPixels    = `f.stamp <> excluded.stamp`
		newCandidate = `(NOT f.candidates @> excluded.candidates)`
		reread       = newCandidate + ` AND f.caption_version <> ''`
	)
	return c.exec(ctx, given+`
		INSERT INTO files AS f (collection_id, source_id, pass, key, name, position, revision, stamp, candidates,
			thumbnail, stage, dropped, location, description, attribution, reading, failure)
		SELECT $1, $2, $4, "Key", "Name", "Position", "Revision", "Stamp", identities, "Group",
			(CASE WHEN "Described" THEN 'described' ELSE 'found' END)::stage,
			coalesce("Dropped", ''), "Location", "Description", "Attribution",
			"Reading", coalesce("Reading" ->> 'Failure', '')
		FROM given ORDER BY "Position"
		ON CONFLICT (source_id, key) DO UPDATE SET
			pass = excluded.pass, name = excluded.name, position = excluded.position, revision = excluded.revision,
			stamp = excluded.stamp, thumbnail = excluded.thumbnail, reading = excluded.reading,
			candidates = CASE WHEN $5 AND `+changed+` THEN excluded.candidates
				WHEN `+newCandidate+` THEN ARRAY(SELECT DISTINCT unnest(f.candidates || excluded.candidates) ORDER BY 1)
				ELSE f.candidates END,
			generation = f.generation + (`+changed+` OR `+newCandidate+`)::integer,
			stage = CASE WHEN `+changed+` THEN excluded.stage WHEN `+reread+` THEN 'described' ELSE f.stage END,
			dropped = CASE WHEN `+changed+` THEN excluded.dropped WHEN `+reread+` THEN '' ELSE f.dropped END,
			caption_version = CASE WHEN `+changed+` OR `+newCandidate+` THEN '' ELSE f.caption_version END,
			failure = CASE WHEN `+changed+` THEN excluded.failure ELSE f.failure END,
			location = CASE WHEN `+changed+` OR $5 AND excluded.stage > 'found' THEN excluded.location
				ELSE f.location END,
			description = CASE WHEN `+changed+` THEN excluded.description ELSE f.description END,
			attribution = CASE WHEN `+changed+` THEN excluded.attribution ELSE f.attribution END,
			text = CASE WHEN `+changed+` THEN '' ELSE f.text END,
			people = CASE WHEN `+changed+` THEN '[]' ELSE f.people END,
			links = CASE WHEN `+changed+` THEN '[]' ELSE f.links END,
			image = CASE WHEN `+newPixels+` THEN '' ELSE f.image END,
			boxes = CASE WHEN `+newPixels+` THEN '[]' ELSE f.boxes END,
			photo_version = CASE WHEN `+newPixels+` THEN '' ELSE f.photo_version END`,
		mine.CollectionID, mine.SourceID, files, mine.Pass, exhaustive)
}

// ToDescribe gives undescribed items of one group: the first group with at least so many.
func (c *Catalog) ToDescribe(ctx context.Context, sourceID int64, least, most int) ([]source.Item, error) {
	const undescribed = ` FROM files WHERE source_id = $1 AND stage = 'found' AND dropped = '' AND failure = '' `
	for after := -1; ; {
		items, err := column[source.Item](ctx, c, `
			SELECT jsonb_build_object('key', key, 'name', name, 'location', location, 'stamp', stamp,
				'group', thumbnail, 'position', position, 'revision', revision,
				'candidates', candidates)`+undescribed+`
				AND thumbnail = (SELECT min(thumbnail)`+undescribed+`AND thumbnail > $2)
			ORDER BY id LIMIT $3`, sourceID, after, most)
		if err != nil || len(items) == 0 || len(items) >= least {
			return items, err
		}
		after = items[0].Group
	}
}

// An UnseenFile was met by an earlier pass, and not by this one.
type UnseenFile struct {
	ID  int64
	Key string
}

// Unseen gives such files after an id.
func (c *Catalog) Unseen(ctx context.Context, mine Mine, after int64, limit int) ([]UnseenFile, error) {
	return all[UnseenFile](ctx, c, `
		SELECT id, key FROM files WHERE collection_id = $1 AND id > $2 AND source_id = $3 AND pass < $4
		ORDER BY id LIMIT $5`, mine.CollectionID, after, mine.SourceID, mine.Pass, limit)
}

// DropUnseen drops the files that a source no longer lists: those that its pass has neither saved nor found unchanged.
// Versions that have them keep them.
func (c *Catalog) DropUnseen(ctx context.Context, mine Mine, unchanged []int64) error {
	return c.exec(ctx, `
		UPDATE files SET dropped = 'deleted', generation = generation + 1 WHERE id = ANY(ARRAY(
			SELECT id FROM files WHERE source_id = $1 AND pass < $2 AND dropped <> 'deleted'
			EXCEPT SELECT unnest($3::bigint[])))`, mine.SourceID, mine.Pass, unchanged)
}
