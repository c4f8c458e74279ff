package commons

import (
	"context"
	"math"
	"slices"
	"strconv"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// The most that one step takes on.
const (
	categoriesAtOnce = 25
	filesAtOnce      = 2000
)

const noQuota = math.MaxInt

// List takes one step: it resolves some seeds, or reads the next members of a few open categories. When none is left,
// it looks for people whose items have been merged.
func (c crawl) List(ctx context.Context, record source.Recorder) (done bool, err error) {
	var step changes
	if err := c.resolveSeeds(ctx, &step); err != nil {
		return false, err
	}
	switch {
	case len(step.moved) > 0:
	case c.mine.Spec.Limit > 0:
		err = c.listShares(ctx, &step)
	default:
		err = c.listInOrder(ctx, &step)
	}
	if err != nil {
		return false, err
	}
	if len(step.moved) == 0 {
		return true, c.recordMerges(ctx, record)
	}
	return false, c.save(ctx, step, record)
}

func (c crawl) listInOrder(ctx context.Context, step *changes) error {
	categories, err := c.catalog.Categories(ctx, c.mine, catalog.Pending, categoriesAtOnce)
	if err != nil {
		return err
	}
	for i, category := range categories {
		// A list brings hundreds of people, so it is read only when no person is waiting.
		if i > 0 && (category.Identity == "" || len(step.files) > filesAtOnce) {
			break
		}
		if err := c.listPage(ctx, category, noQuota, step); err != nil {
			return err
		}
	}
	return nil
}

// listPage reads a category's next page, and takes up to a quota of files that are new to the pass. If more are left,
// the category stays on that page for its next turn.
func (c crawl) listPage(ctx context.Context, category catalog.Category, quota int, step *changes) error {
	listing, err := c.client.Members(ctx, category.Title, category.Cursor)
	if err != nil {
		return err
	}
	files, cutAt := listing.Files, int64(0)
	if quota != noQuota {
		files, cutAt, err = c.withinQuota(ctx, files, category.ListedTo, quota, step)
		if err != nil {
			return err
		}
	}
	for _, file := range files {
		step.list(c.item(file, category), category.Seed, file.Failure)
	}
	category.ListedTo = cutAt
	if cutAt == 0 {
		category.Cursor = listing.Next
		if listing.Next == nil {
			category.State = catalog.Done
		}
	}
	step.moved = append(step.moved, category)
	return c.openSubcategories(ctx, category, listing.Subcats, step)
}

func (c crawl) item(file wikimedia.File, category catalog.Category) source.Item {
	item := source.Item{
		Image: source.Image{
			Key: itemKey(file.PageID), Name: file.Title, Stamp: file.SHA1,
			Group: wikimedia.ThumbnailWidth(file.Width, wikimedia.PhotoWidth),
		},
		Position: file.PageID, Dropped: file.Dropped,
		Revision: strconv.FormatInt(file.Revision, 10) + c.client.Keep.Suffix(drop.Before1990, drop.Cropped),
	}
	if category.Identity != "" {
		item.Candidates = []string{category.Identity}
	}
	return item
}

func (c crawl) openSubcategories(
	ctx context.Context, parent catalog.Category, subcats []wikimedia.Category, step *changes,
) error {
	subcats = slices.DeleteFunc(subcats, wikimedia.Category.Empty)
	if parent.Identity == "" {
		people, err := c.client.Subjects(ctx, subcats)
		for i, person := range people {
			if person != nil {
				step.people = append(step.people, person)
				step.open(catalog.Category{Title: subcats[i].Title, Identity: person.ID, Seed: parent.Seed})
			}
		}
		return err
	}
	for _, subcat := range subcats {
		if parent.Depth < c.depth && wikimedia.PersonCentric(subcat.Title, parent.Names) {
			step.open(catalog.Category{
				Title: subcat.Title, Identity: parent.Identity, Seed: parent.Seed, Depth: parent.Depth + 1,
			})
		}
	}
	return nil
}
