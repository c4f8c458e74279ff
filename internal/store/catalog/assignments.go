package catalog

import (
	"context"
	"time"
)

// A QuestionID names one of a file's people.
type QuestionID struct {
	FileID int64
	Person int
}

// An Assignment says that a reviewer has a question on their screen, or has skipped it.
type Assignment struct {
	QuestionID
	Reviewer string
	Skipped  bool
}

// Assigning runs work in one transaction, while no other question of the collection is being handed out.
func (c *Catalog) Assigning(ctx context.Context, collection int64, work func(*Catalog) error) error {
	return c.Atomically(ctx, func(c *Catalog) error {
		err := c.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assigning', $1))`, collection)
		if err != nil {
			return err
		}
		// An assignment is not worth waiting for the disk: losing one only means a third opinion.
		if err := c.exec(ctx, `SET LOCAL synchronous_commit = off`); err != nil {
			return err
		}
		return work(c)
	})
}

// Assignments gives those of some files that still hold.
func (c *Catalog) Assignments(ctx context.Context, files []int64) ([]Assignment, error) {
	return all[Assignment](ctx, c, `
		SELECT file_id, person, reviewer, skipped FROM assignments
		WHERE file_id = ANY($1) AND (skipped OR expires_at > now())`, files)
}

// Assign records an assignment, and ends the reviewer's others, since a reviewer looks at one question at a time.
// A skip never expires.
func (c *Catalog) Assign(ctx context.Context, a Assignment, lasts time.Duration) error {
	return c.exec(ctx, `
		WITH earlier AS (
			DELETE FROM assignments WHERE reviewer = $3 AND NOT skipped AND (file_id, person) <> ($1, $2))
		INSERT INTO assignments VALUES ($1, $2, $3, $4, now() + $5::interval) ON CONFLICT (file_id, person, reviewer)
		DO UPDATE SET skipped = excluded.skipped, expires_at = excluded.expires_at`,
		a.FileID, a.Person, a.Reviewer, a.Skipped, lasts)
}
