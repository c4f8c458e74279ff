package catalog

import (
	"context"
	"maps"

	"waldo/internal/curate/review"
	"waldo/internal/link"
)

// Outcome gives a person's link in a file once reviewers have had their say, or else why they have none.
func (f FileSummary) Outcome(person int, labels review.Labels) (*link.Link, link.Why) {
	made, linked := labels.Link(person)
	switch {
	case f.Dropped != "":
		return nil, link.FileDropped
	case !f.IsKept():
		return nil, link.NotLinkedYet
	case linked:
		return &made, ""
	case labels.WasRejected(person):
		return nil, link.Rejected
	case person < len(f.Why) && f.Why[person] != "":
		return nil, f.Why[person]
	}
	return nil, link.NotLinkedYet
}

// Unlinked sums up the names in a collection's kept captions that have no link.
type Unlinked struct {
	Why map[link.Why]int `json:"why"`
	// WantedPortraits are the people whose portraits could add the most links, the most first.
	WantedPortraits []WantedPerson `json:"wanted_portraits"`
}

// A WantedPerson has no usable portrait.
type WantedPerson struct {
	Name   string `json:"name"`
	Photos int    `json:"photos"` // that name them, and have a face that is not linked
}

// Unlinked counts a collection's unlinked names.
func (c *Catalog) Unlinked(ctx context.Context, collection int64) (Unlinked, error) {
	const mostWanted = 5
	summary, err := one[Unlinked](ctx, c, `
		WITH unlinked AS MATERIALIZED (
			SELECT id, coalesce(reason, $2) AS reason, identity, person, face_count > link_count AS has_spare_face
			FROM files, unnest(named, why) WITH ORDINALITY AS named (identity, reason, person)
			WHERE collection_id = $1 AND`+kept+`AND cardinality(named) > link_count AND CASE WHEN reason IS NULL
				THEN NOT links @> jsonb_build_array(jsonb_build_object('person', person - 1)) ELSE reason <> '' END
		), wanted AS (
			SELECT identity, count(*) AS photos, min(ARRAY[id, person]) AS first FROM unlinked
			WHERE reason = ANY($3) AND has_spare_face GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $4
		)
		SELECT (SELECT coalesce(jsonb_object_agg(reason, count), '{}')
				FROM (SELECT reason, count(*) FROM unlinked GROUP BY 1) counted) AS why,
			(SELECT coalesce(jsonb_agg(jsonb_build_object('photos', photos, 'name', coalesce(
					(SELECT name FROM people WHERE collection_id = $1 AND identity = wanted.identity),
					(SELECT people -> (first[2]::integer - 1) ->> 'name' FROM files WHERE id = first[1])
				)) ORDER BY photos DESC, identity), '[]') FROM wanted) AS wanted_portraits`,
		collection, link.NotLinkedYet, []link.Why{link.NoPortrait, link.UnusablePortrait}, mostWanted)
	if err != nil {
		return summary, err
	}
	return summary, c.countReviewed(ctx, collection, summary.Why)
}

// countReviewed corrects the counts for the links that reviewers have rejected or made.
func (c *Catalog) countReviewed(ctx context.Context, collection int64, counts map[link.Why]int) error {
	reviews, err := c.Reviews(ctx, collection, nil)
	if err != nil || len(reviews) == 0 {
		return err
	}
	return each(ctx, c, func(f FileSummary) error {
		labels, byFaces := reviews.Labels(f.Photo(), nil), review.Labels{Links: f.Links}
		for person := range f.People {
			_, before := f.Outcome(person, byFaces)
			_, after := f.Outcome(person, labels)
			counts[before]--
			counts[after]++
		}
		maps.DeleteFunc(counts, func(why link.Why, count int) bool { return why == "" || count == 0 })
		return nil
	}, `
		SELECT `+summaryFields+`, NULL AS split FROM files f
		WHERE collection_id = $1 AND`+kept+`AND image IN (SELECT image FROM claims WHERE collection_id = $1)`,
		collection)
}
