package commons

import (
	"context"
	"slices"
	"strconv"

	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// List takes one step: it resolves some seeds, or reads the next members of a few open categories.
func (c crawl) List(ctx context.Context, record source.Recorder) (done bool, err error) {
	var f changes
	if err := c.resolveSeeds(ctx, &f); err != nil {
		return false, err
	}
	if len(f.moved) == 0 {
		done, err = c.listCategories(ctx, &f)
	}
	if done || err != nil {
		return done, err
	}
	return false, c.save(ctx, f, record)
}

// resolveSeeds fails once it has tried them all, if any leads nowhere.
func (c crawl) resolveSeeds(ctx context.Context, f *changes) error {
	seeds, err := c.catalog.Categories(ctx, c.mine, catalog.Seed, wikimedia.BatchSize)
	if err != nil {
		return err
	}
	if len(seeds) == 0 {
		unknown, err := c.catalog.Categories(ctx, c.mine, catalog.Unknown, 1)
		if len(unknown) > 0 {
			return source.Unreadable("a category or person that was asked for is not on the site")
		}
		return err
	}
	titles := make([]string, len(seeds))
	for i, seed := range seeds {
		titles[i] = seed.Title
	}
	starts, err := c.client.Resolve(ctx, titles)
	for i, start := range starts {
		seeds[i].State = catalog.Unknown
		if start.Category.Exists {
			seeds[i].State = catalog.Done
			f.open(start.Category, start.Person)
		}
	}
	f.moved = seeds
	return err
}

func (c crawl) listCategories(ctx context.Context, f *changes) (done bool, err error) {
	const mostFiles = 2000
	most, limit := 25, c.mine.Spec.Limit
	if limit > 0 {
		if seen, _, err := c.catalog.Seen(ctx, c.mine, nil); err != nil || seen >= limit {
			return true, err
		}
		most = 1
	}
	categories, err := c.catalog.Categories(ctx, c.mine, catalog.Pending, most)
	if err != nil || len(categories) == 0 {
		return true, err
	}
	for i, category := range categories {
		// A list brings hundreds of people, so it is read only when no person is waiting.
		if i > 0 && (category.Identity == "" || len(f.files) > mostFiles) {
			break
		}
		if err := c.listOne(ctx, category, f); err != nil {
			return false, err
		}
	}
	if limit > 0 {
		return false, c.applyLimit(ctx, f)
	}
	return false, nil
}

func (c crawl) listOne(ctx context.Context, category catalog.Category, f *changes) error {
	listing, err := c.client.Members(ctx, category.Title, category.Cursor)
	if err != nil {
		return err
	}
	category.Cursor = listing.Next
	if listing.Next == nil {
		category.State = catalog.Done
	}
	f.moved = append(f.moved, category)
	for _, file := range listing.Files {
		item := source.Item{
			Image: source.Image{
				Key: itemKey(file.PageID), Name: file.Title, Stamp: file.SHA1,
				Group: wikimedia.ThumbnailWidth(file.Width, wikimedia.PhotoWidth),
			},
			Position: file.PageID, Revision: strconv.FormatInt(file.Revision, 10), Dropped: file.Dropped,
		}
		if category.Identity != "" {
			item.Candidates = []string{category.Identity}
		}
		f.files = append(f.files, item)
	}

	subcats := slices.DeleteFunc(listing.Subcats, wikimedia.Category.Empty)
	if category.Identity != "" {
		for _, subcat := range subcats {
			if category.Depth < c.depth && wikimedia.PersonCentric(subcat.Title, category.Names) {
				f.opened = append(f.opened, catalog.Category{
					Title: subcat.Title, Identity: category.Identity, Depth: category.Depth + 1, State: catalog.Pending,
				})
			}
		}
		return nil
	}
	people, err := c.client.Subjects(ctx, subcats)
	for i, person := range people {
		if person != nil {
			f.open(subcats[i], person)
		}
	}
	return err
}

// applyLimit cuts the files past the limit. Their category stays where it was, for a later mine with a higher one.
func (c crawl) applyLimit(ctx context.Context, f *changes) error {
	keys := make([]string, len(f.files))
	for i, file := range f.files {
		keys[i] = file.Key
	}
	count, seen, err := c.catalog.Seen(ctx, c.mine, keys)
	f.files = slices.DeleteFunc(f.files, func(file source.Item) bool {
		if slices.Contains(seen, file.Key) {
			return false
		}
		count++
		return count > c.mine.Spec.Limit
	})
	if len(f.files) < len(keys) {
		f.moved = nil
	}
	return err
}
