package commons

import (
	"cmp"
	"context"
	"slices"

	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// listShares gives a turn to the seeds that are furthest below their share of the mine's limit.
func (c crawl) listShares(ctx context.Context, step *changes) error {
	shares, err := c.catalog.Shares(ctx, c.mine.SourceID)
	if err != nil {
		return err
	}
	for _, turn := range nextTurns(shares, c.mine.Spec.Limit) {
		category, err := c.catalog.NextCategory(ctx, c.mine, turn.seed)
		if err != nil {
			return err
		}
		if err := c.listPage(ctx, category, turn.quota, step); err != nil || len(step.files) > filesAtOnce {
			return err
		}
	}
	return nil
}

// A turn lets one of a seed's categories give up to a quota of files.
type turn struct {
	seed  string
	quota int
}

// nextTurns shares a limit equally among the seeds. What one has too few files to use goes to the others.
func nextTurns(shares []catalog.Share, limit int) (turns []turn) {
	// A list's share is spread over at least this many people, in parts that are still worth a request.
	const leastPeople, leastPart = 20, 10
	left, takenByOpen := limit, 0
	var open []catalog.Share
	for _, share := range shares {
		left -= share.Taken
		if share.Open {
			open = append(open, share)
			takenByOpen += share.Taken
		}
	}
	if left <= 0 || len(open) == 0 {
		return nil
	}
	slices.SortStableFunc(open, func(a, b catalog.Share) int { return cmp.Compare(a.Taken, b.Taken) })
	// Once all have reached the equal share, what the division left over goes one file to a seed.
	equal := max((left+takenByOpen)/len(open), open[0].Taken+1)
	for _, share := range open[:min(len(open), categoriesAtOnce)] {
		quota := min(equal-share.Taken, left)
		if share.IsList {
			quota = min(quota, max(equal/leastPeople, leastPart))
		}
		if quota > 0 {
			turns = append(turns, turn{share.Seed, quota})
			left -= quota
		}
	}
	return turns
}

// withinQuota picks from a page the new files after an id, up to a quota. Files that the pass has already cost nothing,
// and gain a candidate. If the quota cuts the page short, cutAt is the id to go on after.
func (c crawl) withinQuota(
	ctx context.Context, page []wikimedia.File, after int64, quota int, step *changes,
) (picked []wikimedia.File, cutAt int64, err error) {
	keys := make([]string, len(page))
	for i, file := range page {
		keys[i] = itemKey(file.PageID)
	}
	counted, err := c.catalog.Counted(ctx, c.mine.SourceID, keys)
	if err != nil {
		return nil, 0, err
	}
	last := after
	for i, file := range page {
		_, inStep := step.seedOf[keys[i]]
		switch {
		case inStep || slices.Contains(counted, keys[i]):
			picked = append(picked, file)
		case file.PageID <= after:
			// It has had its turn, and was held back as forgotten.
		case quota > 0:
			picked, last, quota = append(picked, file), file.PageID, quota-1
		default:
			cutAt = last
		}
	}
	return picked, cutAt, nil
}
