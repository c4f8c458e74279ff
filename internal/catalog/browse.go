package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/drop"
)

// A Filter picks files to look at. Its zero value picks the kept ones.
type Filter struct {
	Dropped drop.Reason
	Failed  bool
	Version int64  // the version whose splits are shown
	Split   string // only files in this split of it
	Person  string // only files that name someone called this
	Linked  *bool  // only files with a link, or only those without
	After   int64
}

const shownFields = `
	f.id, f.name, f.stage, f.dropped, f.failure, f.description, f.attribution, f.text, f.people, f.named, f.image, f.width, f.height,
	f.boxes, f.links, f.absent, f.duplicate_of`

// Browse gives the first files that a filter picks, by id.
func (c *Catalog) Browse(ctx context.Context, collection int64, filter Filter, limit int) ([]File, error) {
	var identities []string
	if filter.Person != "" {
		known, err := column[string](ctx, c, `SELECT identity FROM people WHERE collection_id = $1 AND (lower(name) = lower($2) OR identity = $2)`,
			collection, filter.Person)
		if err != nil {
			return nil, err
		}
		identities = append(known, caption.NameIdentity(filter.Person)) //nolint:gocritic // known is not used again.
	}
	// Driving the join from the split's side keeps a small split quick in a large collection.
	from, order := `files f LEFT JOIN members m ON m.file_id = f.id AND m.version_id = $2`, `f.id`
	if filter.Split != "" {
		from, order = `members m JOIN files f ON m.file_id = f.id AND m.version_id = $2`, `m.file_id`
	}
	return all[File](ctx, c, `
		SELECT `+shownFields+`, m.split FROM `+from+`
		WHERE f.collection_id = $1 AND `+order+` > $3 AND f.dropped = $4 AND f.failed = $5 AND (f.stage = 'annotated' OR $4 <> '' OR $5)
			AND ($6 = '' OR m.split = $6) AND ($7::text[] IS NULL OR cardinality(f.named) > 0 AND f.named && $7)
			AND ($8::boolean IS NULL OR (f.link_count > 0) = $8)
		ORDER BY `+order+` LIMIT $9`,
		collection, filter.Version, filter.After, string(filter.Dropped), filter.Failed, filter.Split, identities, filter.Linked, limit)
}

// File gives one of a collection's files, with its faces, and its split in a version.
func (c *Catalog) File(ctx context.Context, collection, id, version int64) (File, error) {
	return one[File](ctx, c, `
		SELECT `+shownFields+`, f.faces, m.split FROM files f LEFT JOIN members m ON m.file_id = f.id AND m.version_id = $3
		WHERE f.collection_id = $1 AND f.id = $2`, collection, id, version)
}

// Portraits gives a person's portraits, usable ones first.
func (c *Catalog) Portraits(ctx context.Context, collection int64, identity string) ([]Portrait, error) {
	return all[Portrait](ctx, c, `
		SELECT id, name, image, embedding, dropped FROM portraits WHERE collection_id = $1 AND identity = $2
		ORDER BY embedding IS NULL, id`, collection, identity)
}
