package commons

import (
	"context"
	"slices"

	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// resolveSeeds finds where the next few seeds lead. It fails once it has tried them all, if any leads nowhere.
func (c crawl) resolveSeeds(ctx context.Context, step *changes) error {
	waiting, err := c.catalog.Categories(ctx, c.mine, catalog.Seed, wikimedia.BatchSize)
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		unknown, err := c.catalog.Categories(ctx, c.mine, catalog.Unknown, 1)
		if len(unknown) > 0 {
			return source.Unreadable("a category or person that was asked for is not on the site")
		}
		return err
	}
	titles := make([]string, len(waiting))
	for i, seed := range waiting {
		titles[i] = seed.Title
	}
	starts, err := c.client.Resolve(ctx, titles)
	if err != nil {
		return err
	}
	if err := c.followRenames(ctx, titles, starts); err != nil {
		return err
	}
	for i, start := range starts {
		waiting[i].State = catalog.Unknown
		if start.Category.Exists {
			waiting[i].State = catalog.Done
			step.start(titles[i], start)
		}
	}
	step.moved = waiting
	return nil
}

// followRenames keeps each seed with the person whom it led to before. When a category is renamed, its old title may
// be deleted, or given to a namesake.
func (c crawl) followRenames(ctx context.Context, seeds []string, starts []wikimedia.Start) error {
	earlier, err := c.catalog.SeedIdentities(ctx, c.mine.SourceID, seeds)
	if err != nil {
		return err
	}
	var strayed []int
	var identities []string
	for i, start := range starts {
		if identity := earlier[seeds[i]]; identity != "" && (start.Person == nil || start.Person.ID != identity) {
			strayed, identities = append(strayed, i), append(identities, identity)
		}
	}
	followed, err := c.client.Resolve(ctx, identities)
	for at, start := range followed {
		if start.Category.Exists {
			starts[strayed[at]] = start
		}
	}
	return err
}

// recordMerges asks about the collection's people whom the pass has not met. Nothing on the site points to a merged
// item any more, so only its own id leads to the person's new one.
func (c crawl) recordMerges(ctx context.Context, record source.Recorder) error {
	unmet, err := c.catalog.UnmetPeople(ctx, c.mine)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(unmet, wikimedia.BatchSize) {
		merged, err := c.client.Merged(ctx, some)
		if err != nil {
			return err
		}
		if err := record(source.Page{People: sourcePeople(merged)}); err != nil {
			return err
		}
	}
	return nil
}
