package catalog

import (
	"context"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
)

// LatestMines gives the mine that was begun last for each of a collection's sources, the most recent last. They hold
// the settings that the collection remembers.
func (c *Catalog) LatestMines(ctx context.Context, collection string) ([]Mine, error) {
	return all[Mine](ctx, c, selectMines+`
		WHERE m.id IN (
			SELECT DISTINCT ON (source_id) m.id
			FROM mines m JOIN sources s ON s.id = source_id JOIN collections c ON c.id = collection_id
			WHERE c.name = $1 AND begun_at IS NOT NULL ORDER BY source_id, begun_at DESC)
		ORDER BY begun_at`, collection)
}

// unknownSeeds are those of the source $2 that its latest pass did not find on the site.
const unknownSeeds = `ARRAY(SELECT title FROM categories WHERE source_id = $2 AND state = 'unknown')`

// AllSeeds gives the seeds of a source's latest crawl and of all that listed it before, without those that are not on
// the site. A crawl that was interrupted has only its own, since others would start its pass over.
func (c *Catalog) AllSeeds(ctx context.Context, latest Mine) ([]string, error) {
	return column[string](ctx, c, `
		SELECT jsonb_array_elements_text(spec -> 'seeds') FROM mines
		WHERE id = $1 OR source_id = $2 AND listed
			AND (SELECT listed OR spec -> 'seeds' ?| `+unknownSeeds+` FROM mines WHERE id = $1)
		EXCEPT SELECT unnest(`+unknownSeeds+`)`, latest.ID, latest.SourceID)
}

// EachRead visits, in their order, the items that a source last read from the given versions of its files. It leaves
// out a version of which it has only some.
func (c *Catalog) EachRead(
	ctx context.Context,
	sourceID int64,
	versions []string,
	visit func(source.Item) error,
) error {
	const version, number = `(reading ->> 'Version')`, `(reading -> 'Number')::integer`
	return each(ctx, c, func(row struct{ Item source.Item }) error { return visit(row.Item) }, `
		SELECT jsonb_build_object('name', name, 'location', location, 'stamp', stamp, 'description', description,
			'attribution', attribution, 'reading', reading) AS item
		FROM files WHERE source_id = $1 AND `+version+` = ANY(ARRAY(
			SELECT `+version+` FROM files WHERE source_id = $1 AND `+version+` = ANY($2) GROUP BY 1
			HAVING count(*) = count(DISTINCT `+number+`)
				AND count(*) = max(`+number+`) FILTER (WHERE reading ? 'Last')))
		ORDER BY `+number, sourceID, versions)
}

// present is a file that its source had at the last listing.
const present = ` dropped NOT IN ('deleted', 'missing_image') `

// Present counts the files and the portraits that a source had at its last listing.
func (c *Catalog) Present(ctx context.Context, sourceID int64) (files, portraits int, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM files WHERE source_id = $1 AND`+present+`),
			(SELECT count(*) FROM portraits WHERE source_id = $1 AND`+present+`)`, sourceID).Scan(&files, &portraits)
	return files, portraits, err
}

// Overlap counts the present files that are among some items.
type Overlap struct {
	Listed int
	// Lost have had their images taken away.
	Lost int
	// Alike have the same description, or an image of the same size, as far as their stamps begin with that.
	Alike int
}

// Overlap compares some items with a source's last listing.
func (c *Catalog) Overlap(ctx context.Context, sourceID int64, items []source.Item) (Overlap, error) {
	if len(items) == 0 {
		return Overlap{}, nil
	}
	return one[Overlap](ctx, c, `
		SELECT count(*) AS listed, count(*) FILTER (WHERE stamp <> '' AND "Stamp" = '') AS lost,
			count(*) FILTER (WHERE description <> '' AND description = "Description" AND "Stamp" <> ''
				OR split_part(stamp, ' ', 1) = split_part("Stamp", ' ', 1)) AS alike
		FROM jsonb_to_recordset($2) AS given ("Key" text, "Stamp" text, "Description" text),
			LATERAL (
				SELECT stamp, description FROM files WHERE source_id = $1 AND key = "Key" AND`+present+`LIMIT 1
			) f`, sourceID, items)
}

// LostPortraits counts a source's present portraits of people who would have none. Those in pictured have a portrait
// now; the others in listed have one that is not there.
func (c *Catalog) LostPortraits(ctx context.Context, sourceID int64, pictured, listed []string) (count int, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT count(*) FROM portraits WHERE source_id = $1 AND`+present+`
			AND identity NOT IN (SELECT unnest($2::text[]))
			AND (stamp <> '' OR identity NOT IN (SELECT unnest($3::text[])))`, sourceID, pictured, listed).Scan(&count)
	return count, err
}

// RelocatePortraits records where portraits are now, when their pixels are the same.
func (c *Catalog) RelocatePortraits(ctx context.Context, mine Mine, people []source.Person) error {
	return saveAll(ctx, c, people, `
		UPDATE portraits SET location = "Location"
		FROM jsonb_to_recordset($1) AS person ("Identity" text, "Portraits" jsonb),
			jsonb_to_recordset("Portraits") AS portrait ("Name" text, "Location" text)
		WHERE collection_id = $2 AND identity = "Identity" AND source_id = $3 AND name = "Name"
			AND location <> "Location"`, mine.CollectionID, mine.SourceID)
}

// An UnusablePortrait is one that a caption called for, and that gives no reference face.
type UnusablePortrait struct {
	Person, Name string
	Dropped      drop.Reason
}

// UnusablePortraits lists a collection's, by person.
func (c *Catalog) UnusablePortraits(ctx context.Context, collection int64) ([]UnusablePortrait, error) {
	return all[UnusablePortrait](ctx, c, `
		SELECT people.name AS person, p.name, p.dropped FROM portraits p JOIN people USING (collection_id, identity)
		WHERE collection_id = $1 AND p.dropped <> '' ORDER BY 1, 2`, collection)
}

// MoveSource gives a source another origin. Its mines follow, since a schedule may start one again, and the old origin
// is kept, since forgotten files are known by it.
func (c *Catalog) MoveSource(ctx context.Context, sourceID int64, kind, origin string) error {
	return c.exec(ctx, `
		WITH followed AS (UPDATE mines SET spec = spec || jsonb_build_object($2::text, $3::text) WHERE source_id = $1)
		UPDATE sources SET origin = $3, former_origins = former_origins || origin WHERE id = $1`,
		sourceID, kind, origin)
}

// HasSource reports whether a collection has recorded an origin.
func (c *Catalog) HasSource(ctx context.Context, collection int64, origin string) (has bool, err error) {
	err = c.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM sources WHERE collection_id = $1 AND origin = $2)`,
		collection, origin).Scan(&has)
	return has, err
}

// RetireSource drops all of a source's files and portraits, and makes its collection remember it no more. Versions
// that have the files keep them.
func (c *Catalog) RetireSource(ctx context.Context, sourceID int64) error {
	return c.exec(ctx, `
		WITH unremembered AS (UPDATE mines SET begun_at = NULL, listed = false WHERE source_id = $1),
			withdrawn AS (DELETE FROM portraits WHERE source_id = $1)
		UPDATE files SET dropped = 'deleted', generation = generation + 1 WHERE source_id = $1`, sourceID)
}
