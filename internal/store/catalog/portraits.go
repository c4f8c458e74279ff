package catalog

import (
	"context"

	"waldo/internal/dataset/drop"
)

// WithdrawPortraits removes a source's portraits of everyone but the given people.
func (c *Catalog) WithdrawPortraits(ctx context.Context, source int64, except []string) error {
	return c.exec(ctx, `DELETE FROM portraits WHERE source_id = $1 AND identity NOT IN (SELECT unnest($2::text[]))`,
		source, except)
}

// A WantedPortrait has yet to be downloaded.
type WantedPortrait struct {
	ID             int64
	Name, Location string
}

// calledFor picks the portraits, not stored yet, that are called for by those of the files $3 to $4 that await linking
// in the collection $1, or are on their way there in the source $2. A few such files can span a whole collection's ids.
const calledFor = ` image = '' AND dropped = '' AND identity = ANY(ARRAY(
	SELECT compared_with(people) FROM files WHERE collection_id = $1 AND id BETWEEN $3 AND $4 AND` + dueForLinking + `
	UNION SELECT compared_with(people) FROM files
	WHERE source_id = $2 AND id BETWEEN $3 AND $4 AND stage IN ('captioned', 'stored') AND` + underWay + `)) `

// ClaimPortraits gives a source's portraits that a batch's kept captions call for, and that are not stored yet. One
// that an earlier call took is given again only if retry is set.
func (c *Catalog) ClaimPortraits(ctx context.Context, mine Mine, batch Batch, retry bool) ([]WantedPortrait, error) {
	return all[WantedPortrait](ctx, c, `
		UPDATE portraits SET claimed_at = now() WHERE id IN (
			SELECT id FROM portraits
			WHERE collection_id = $1 AND source_id = $2 AND ($5 OR claimed_at IS NULL) AND`+calledFor+`
			FOR UPDATE SKIP LOCKED)
		RETURNING id, name, location`, mine.CollectionID, mine.SourceID, batch.First, batch.Last, retry)
}

// OtherMinesWithPortraits gives the latest mine of each other source that has yet to store a portrait that a batch's
// captions call for.
func (c *Catalog) OtherMinesWithPortraits(ctx context.Context, mine Mine, batch Batch) ([]int64, error) {
	return column[int64](ctx, c, `
		SELECT DISTINCT ON (source_id) id FROM mines WHERE source_id IN (
			SELECT source_id FROM portraits
			WHERE collection_id = $1 AND source_id <> $2 AND`+calledFor+`)
		ORDER BY source_id, begun_at DESC NULLS LAST`, mine.CollectionID, mine.SourceID, batch.First, batch.Last)
}

// SavePortraitImage records a portrait's image, or why it has none. A second download replaces nothing.
func (c *Catalog) SavePortraitImage(ctx context.Context, id int64, image string, dropped drop.Reason) error {
	return c.exec(ctx, `UPDATE portraits SET image = $2, dropped = $3 WHERE id = $1 AND image = ''`,
		id, image, string(dropped))
}

// A StoredPortrait has been downloaded.
type StoredPortrait struct {
	ID    int64
	Image string
}

// PortraitsToEmbed gives the stored portraits, of the given people that a face model has not seen.
func (c *Catalog) PortraitsToEmbed(
	ctx context.Context, collection int64, identities []string, faceVersion string,
) ([]StoredPortrait, error) {
	return all[StoredPortrait](ctx, c, `
		SELECT id, image FROM portraits
		WHERE collection_id = $1 AND identity = ANY($2) AND image <> '' AND`+comparableFaces+`<> $3`,
		collection, identities, faceVersion)
}

// A PortraitResult is what a face model made of a portrait.
type PortraitResult struct {
	StoredPortrait
	Embedding []float32
	Dropped   drop.Reason
}

// SaveEmbedding records that, unless the portrait has another image by now.
func (c *Catalog) SaveEmbedding(ctx context.Context, p PortraitResult, faceVersion string) error {
	return c.exec(ctx, `
		UPDATE portraits SET embedding = $3, dropped = $4, face_version = $5 WHERE id = $1 AND image = $2`,
		p.ID, p.Image, p.Embedding, string(p.Dropped), faceVersion)
}
