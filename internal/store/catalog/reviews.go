package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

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

// SaveVerdicts records a reviewer's verdicts on a question, in place of their earlier answer. With none, it only
// withdraws that answer.
func (c *Catalog) SaveVerdicts(
	ctx context.Context, collection int64, q review.Question, reviewer string, verdicts []review.Verdict,
) error {
	return c.Atomically(ctx, func(c *Catalog) error {
		// Two reviewers at once must not each make the claim.
		err := c.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, $2))`, q.Image, collection)
		if err != nil {
			return err
		}
		reviews, err := c.Reviews(ctx, collection, []string{q.Image})
		if err != nil {
			return err
		}
		replaced := reviews.Replaced(q, reviewer)
		err = c.exec(ctx, `DELETE FROM verdicts WHERE claim_id = ANY($1) AND reviewer = $2`, replaced, reviewer)
		if err != nil {
			return err
		}
		for _, verdict := range verdicts {
			if err := c.addVerdict(ctx, collection, reviews[q.Image], reviewer, verdict); err != nil {
				return err
			}
		}
		return c.exec(ctx, `
			DELETE FROM claims WHERE id = ANY($1) AND NOT EXISTS (SELECT FROM verdicts WHERE claim_id = id)`, replaced)
	})
}

func (c *Catalog) addVerdict(
	ctx context.Context, collection int64, stored []review.Review, reviewer string, verdict review.Verdict,
) error {
	var id int64
	if at := slices.IndexFunc(stored, func(r review.Review) bool { return r.Same(verdict.Claim) }); at >= 0 {
		id = stored[at].ID
	} else {
		row := c.db.QueryRow(ctx, `
			INSERT INTO claims (collection_id, image, identity, box, proposed, signature, width, height)
			SELECT $1, $2, $3, $4, $5, signature, width, height FROM (VALUES (true)) always
			LEFT JOIN files ON id = (SELECT min(file_id) FROM file_index WHERE image <> '' AND image = $2)
			RETURNING id`, collection, verdict.Image, verdict.Identity, verdict.Box, verdict.Proposed)
		if err := row.Scan(&id); err != nil {
			return err
		}
	}
	return c.exec(ctx, `
		INSERT INTO verdicts VALUES ($1, $2, $3)
		ON CONFLICT (claim_id, reviewer) DO UPDATE SET accepted = $3, given_at = now()`, id, reviewer, verdict.Accepted)
}

// ReviewTally counts the reviews of a collection's face links.
func (c *Catalog) ReviewTally(ctx context.Context, collection int64) (review.Tally, error) {
	return one[review.Tally](ctx, c, `
		SELECT count(*) FILTER (WHERE given = 1) AS once, count(*) FILTER (WHERE given > 1) AS twice,
			count(*) FILTER (WHERE given > 1 AND yes = given) AS confirmed,
			count(*) FILTER (WHERE given > 1 AND yes IN (0, given)) AS agreed
		FROM (
			SELECT count(*) AS given, count(*) FILTER (WHERE accepted) AS yes
			FROM claims JOIN verdicts ON claim_id = id WHERE collection_id = $1 AND NOT proposed GROUP BY id
		) claims`, collection)
}

// A Reviewer is someone's progress in a collection.
type Reviewer struct {
	Name    string
	Answers int
	Latest  *time.Time // nil for answers from the first release
}

// Reviewers lists those who have answered in a collection.
func (c *Catalog) Reviewers(ctx context.Context, collection int64) ([]Reviewer, error) {
	return all[Reviewer](ctx, c, `
		SELECT reviewer AS name, count(*) AS answers, max(given_at) AS latest FROM `+answerRows+`
		GROUP BY 1 ORDER BY 2 DESC, 1`, pgx.NamedArgs{"collection": collection})
}

// AnsweredBy gives some of the questions that a reviewer has answered, latest first, as claims with no box.
func (c *Catalog) AnsweredBy(
	ctx context.Context, collection int64, reviewer string, offset, limit int,
) ([]review.Claim, error) {
	return column[review.Claim](ctx, c, `
		SELECT jsonb_build_object('image', image, 'identity', identity) FROM `+answerRows+` WHERE reviewer = @reviewer
		ORDER BY given_at DESC NULLS LAST, image, identity OFFSET @offset LIMIT @limit`,
		pgx.NamedArgs{"collection": collection, "reviewer": reviewer, "offset": offset, "limit": limit})
}

// Disagreements is AnsweredBy for the questions that reviewers have answered differently.
func (c *Catalog) Disagreements(ctx context.Context, collection int64, offset, limit int) ([]review.Claim, error) {
	return column[review.Claim](ctx, c, `
		SELECT jsonb_build_object('image', image, 'identity', identity) FROM `+answerRows+`
		GROUP BY image, identity HAVING count(DISTINCT answer) > 1
		ORDER BY max(given_at) DESC NULLS LAST, image, identity OFFSET @offset LIMIT @limit`,
		pgx.NamedArgs{"collection": collection, "offset": offset, "limit": limit})
}
