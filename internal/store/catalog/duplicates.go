package catalog

import (
	"context"
)

// A SignedPhoto is what finding duplicates needs of a file.
type SignedPhoto struct {
	ID            int64
	Width, Height int
	Signature     []byte
	Dropped       bool
	DuplicateOf   int64 // zero for an original
}

const collated = ` stage = 'annotated' AND dropped IN ('', 'duplicate') `

// EachSignature visits the annotated photos that could be kept and have signatures of the given size, best copy first:
// the largest, then the fullest caption.
func (c *Catalog) EachSignature(ctx context.Context, collection int64, size int, visit func(SignedPhoto) error) error {
	return each(ctx, c, visit, `
		SELECT id, width, height, signature, dropped <> '' AS dropped, coalesce(duplicate_of, 0) AS duplicate_of
		FROM files WHERE collection_id = $1 AND length(signature) = $2 AND`+collated+`
		ORDER BY width * height DESC, cardinality(named) DESC, source_id, position`, collection, size)
}

// An UnsignedPhoto has no signature that can be used.
type UnsignedPhoto struct {
	ID    int64
	Image string
}

// ToSign gives the annotated photos that could be kept and lack a signature of the given size.
func (c *Catalog) ToSign(ctx context.Context, collection int64, size int) ([]UnsignedPhoto, error) {
	return all[UnsignedPhoto](ctx, c, `
		SELECT id, image FROM files
		WHERE collection_id = $1 AND length(signature) IS DISTINCT FROM $2 AND`+collated+`ORDER BY id`,
		collection, size)
}

// SaveSignature records a photo's signature, unless its image has changed.
func (c *Catalog) SaveSignature(ctx context.Context, p UnsignedPhoto, signature []byte) error {
	return c.exec(ctx, `UPDATE files SET signature = $3 WHERE id = $1 AND image = $2`, p.ID, p.Image, signature)
}

// SaveDuplicates records files' originals, by file id; an original is its own. Each original gains its copies'
// candidates, and has its caption read again if any is new.
func (c *Catalog) SaveDuplicates(ctx context.Context, mine Mine, originals map[int64]int64) error {
	err := c.exec(ctx, `
		UPDATE files SET duplicate_of = nullif(given.value::bigint, id), links = '[]',
			dropped = CASE WHEN given.value::bigint = id THEN '' ELSE 'duplicate' END
		FROM jsonb_each_text($1) AS given WHERE id = given.key::bigint AND stage = 'annotated'`, originals)
	if err != nil {
		return err
	}
	return c.exec(ctx, `
		UPDATE files SET candidates = ARRAY(SELECT DISTINCT unnest(candidates || copies.everyone) ORDER BY 1),
			`+recaption+`
		FROM (
			SELECT duplicate_of AS original, array_agg(identity) AS everyone FROM files, unnest(candidates) AS identity
			WHERE collection_id = $1 AND duplicate_of IS NOT NULL AND dropped = 'duplicate' GROUP BY 1
		) copies
		WHERE id = copies.original AND source_id = $2 AND NOT candidates @> copies.everyone`,
		mine.CollectionID, mine.SourceID)
}
