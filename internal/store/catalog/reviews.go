package catalog

import (
	"context"

	"waldo/internal/curate/review"
)

// Reviews gives the verdicts on a collection's images: on all of them if images is nil.
func (c *Catalog) Reviews(ctx context.Context, collection int64, images []string) (review.Reviews, error) {
	reviews := review.Reviews{}
	err := each(ctx, c, func(r review.Review) error {
		reviews[r.Image] = append(reviews[r.Image], r)
		return nil
	}, `
		SELECT id, image, identity, box,
			(SELECT jsonb_object_agg(reviewer, accepted) FROM verdicts WHERE claim_id = id) AS verdicts
		FROM claims WHERE collection_id = $1 AND ($2::text[] IS NULL OR image = ANY($2)) ORDER BY id`,
		collection, images)
	return reviews, err
}

// AddVerdict records a reviewer's verdict, in place of any that they gave before.
func (c *Catalog) AddVerdict(
	ctx context.Context,
	collection int64,
	claim review.Claim,
	reviewer string,
	accepted bool,
) error {
	return c.Atomically(ctx, func(c *Catalog) error {
		// Two reviewers at once must not each make the claim.
		if err := c.exec(
			ctx,
			`SELECT pg_advisory_xact_lock(hashtextextended($1, $2))`,
			claim.Image,
			collection,
		); err != nil {
			return err
		}
		reviews, err := c.Reviews(ctx, collection, []string{claim.Image})
		if err != nil {
			return err
		}
		id := reviews.Find(claim).ID
		if id == 0 {
			err := c.db.QueryRow(
				ctx,
				`INSERT INTO claims (collection_id, image, identity, box) VALUES ($1, $2, $3, $4) RETURNING id`,
				collection,
				claim.Image,
				claim.Identity,
				claim.Box,
			).Scan(
				&id,
			)
			if err != nil {
				return err
			}
		}
		return c.exec(ctx, `
			INSERT INTO verdicts VALUES ($1, $2, $3)
			ON CONFLICT (claim_id, reviewer) DO UPDATE SET accepted = $3`, id, reviewer, accepted)
	})
}

// ReviewTally counts a collection's reviews.
func (c *Catalog) ReviewTally(ctx context.Context, collection int64) (review.Tally, error) {
	return one[review.Tally](ctx, c, `
		SELECT count(*) FILTER (WHERE given = 1) AS once, count(*) FILTER (WHERE given > 1) AS twice,
			count(*) FILTER (WHERE given > 1 AND yes = given) AS confirmed,
			count(*) FILTER (WHERE given > 1 AND yes IN (0, given)) AS agreed
		FROM (
			SELECT count(*) AS given, count(*) FILTER (WHERE accepted) AS yes
			FROM claims JOIN verdicts ON claim_id = id WHERE collection_id = $1 GROUP BY id
		) claims`, collection)
}
