package activities

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"waldo/internal/dataset"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// A walk is one activity's share of a crawl.
type walk struct {
	catalog *catalog.Catalog
	client  *wikimedia.Client
	mine    catalog.Mine
}

// Describing waits for this many files of one width, so that every request is a full one.
const describedAtOnce = 4 * wikimedia.BatchSize

// walkSite takes steps for a few seconds, each recorded as it ends.
func (c *Crawler) walkSite(ctx context.Context, mine catalog.Mine) (done bool, err error) {
	const turn = 3 * time.Second
	client, err := c.client(mine)
	if err != nil {
		return false, err
	}
	w := walk{c.Catalog, client, mine}
	steps := []func(context.Context) (bool, error){
		w.resolveSeeds,
		func(ctx context.Context) (bool, error) { return w.describe(ctx, describedAtOnce) },
		w.list,
		func(ctx context.Context) (bool, error) { return w.describe(ctx, 1) },
	}
	for started := time.Now(); time.Since(started) < turn; {
		worked := false
		for i := 0; i < len(steps) && !worked; i++ {
			if worked, err = steps[i](ctx); err != nil {
				return false, err
			}
		}
		if !worked {
			return true, nil
		}
	}
	return false, nil
}

// resolveSeeds fails once it has tried them all, if any leads nowhere.
func (w walk) resolveSeeds(ctx context.Context) (worked bool, err error) {
	seeds, err := w.catalog.Categories(ctx, w.mine, catalog.Seed, wikimedia.BatchSize)
	if err != nil {
		return false, err
	}
	if len(seeds) == 0 {
		unknown, err := w.catalog.Categories(ctx, w.mine, catalog.Unknown, 1)
		if len(unknown) > 0 {
			err = fmt.Errorf("%w: a category or person that was asked for is not on the site", errBadSource)
		}
		return false, err
	}
	titles := make([]string, len(seeds))
	for i, seed := range seeds {
		titles[i] = seed.Title
	}
	starts, err := w.client.Resolve(ctx, titles)
	if err != nil {
		return false, err
	}
	f := findings{moved: seeds}
	for i, start := range starts {
		if seeds[i].State = catalog.Unknown; start.Category.Exists {
			seeds[i].State = catalog.Done
			f.open(start.Category, start.Person)
		}
	}
	return true, w.save(ctx, f)
}

// findings are what one step adds to the catalog.
type findings struct {
	people        []*wikimedia.Person
	items         map[string]string
	opened, moved []catalog.Category
	files         []catalog.Listed
}

// open adds a person's own category, or with no person a list of people.
func (f *findings) open(category wikimedia.Category, person *wikimedia.Person) {
	opened := catalog.Category{Title: category.Title, State: catalog.Pending}
	if person != nil {
		opened.Identity, f.people = person.ID, append(f.people, person)
	}
	if !category.Empty() {
		f.opened = append(f.opened, opened)
	}
}

func (w walk) save(ctx context.Context, f findings) error {
	items := map[string]string{}
	maps.Copy(items, f.items)
	people := make([]catalog.Person, len(f.people))
	for i, p := range f.people {
		items[p.ID] = p.ID
		people[i] = catalog.Person{Identity: p.ID, Name: p.Name, Aliases: p.Aliases, Gender: p.Gender, Occupations: p.Occupations}
		for _, name := range p.Portraits {
			people[i].Portraits = append(people[i].Portraits, catalog.Portrait{Name: name})
		}
	}
	return w.catalog.Atomically(ctx, func(c *catalog.Catalog) error {
		// After a failure, the transaction refuses the rest, and the first error is the one to report.
		return cmp.Or(c.SavePeople(ctx, w.mine, people), c.AddItems(ctx, w.mine.SourceID, items), c.SaveListing(ctx, w.mine, f.files),
			c.AddCategories(ctx, w.mine.SourceID, f.opened), c.MoveCategories(ctx, f.moved))
	})
}

// list reads the next members of a few open categories.
func (w walk) list(ctx context.Context) (worked bool, err error) {
	const mostFiles = 2000
	most, limit := 25, w.mine.Spec.Limit
	if limit > 0 {
		if seen, _, err := w.catalog.Seen(ctx, w.mine, nil); err != nil || seen >= limit {
			return false, err
		}
		most = 1
	}
	categories, err := w.catalog.Categories(ctx, w.mine, catalog.Pending, most)
	if err != nil || len(categories) == 0 {
		return false, err
	}
	var f findings
	for i, category := range categories {
		// A list brings hundreds of people, so it is read only when no person is waiting.
		if i > 0 && (category.Identity == "" || len(f.files) > mostFiles) {
			break
		}
		if err := w.listOne(ctx, category, &f); err != nil {
			return false, err
		}
	}
	if limit > 0 {
		if err := w.applyLimit(ctx, &f); err != nil {
			return false, err
		}
	}
	return true, w.save(ctx, f)
}

func (w walk) listOne(ctx context.Context, category catalog.Category, f *findings) error {
	listing, err := w.client.Members(ctx, category.Title, category.Cursor)
	if err != nil {
		return err
	}
	if category.Cursor = listing.Next; listing.Next == nil {
		category.State = catalog.Done
	}
	f.moved = append(f.moved, category)
	for _, file := range listing.Files {
		row := catalog.Listed{
			Key: strconv.FormatInt(file.PageID, 10), Name: file.Title, Position: file.PageID,
			Revision: strconv.FormatInt(file.Revision, 10), Stamp: file.SHA1, Stage: catalog.Found, Dropped: file.Dropped,
			Thumbnail: wikimedia.ThumbnailWidth(file.Width, wikimedia.PhotoWidth),
		}
		if category.Identity != "" {
			row.Candidates = []string{category.Identity}
		}
		f.files = append(f.files, row)
	}

	subcats := slices.DeleteFunc(listing.Subcats, wikimedia.Category.Empty)
	if category.Identity != "" {
		for _, subcat := range subcats {
			if category.Depth < w.mine.Spec.Depth && wikimedia.PersonCentric(subcat.Title, category.Names) {
				f.opened = append(f.opened, catalog.Category{
					Title: subcat.Title, Identity: category.Identity, Depth: category.Depth + 1, State: catalog.Pending,
				})
			}
		}
		return nil
	}
	people, err := w.client.Subjects(ctx, subcats)
	for i, person := range people {
		if person != nil {
			f.open(subcats[i], person)
		}
	}
	return err
}

// applyLimit cuts the files past the limit. Their category stays where it was, for a later mine with a higher one.
func (w walk) applyLimit(ctx context.Context, f *findings) error {
	keys := make([]string, len(f.files))
	for i, file := range f.files {
		keys[i] = file.Key
	}
	count, seen, err := w.catalog.Seen(ctx, w.mine, keys)
	f.files = slices.DeleteFunc(f.files, func(file catalog.Listed) bool {
		if slices.Contains(seen, file.Key) {
			return false
		}
		count++
		return count > w.mine.Spec.Limit
	})
	if len(f.files) < len(keys) {
		f.moved = nil
	}
	return err
}

// describe reads the pages of found files, if at least so many take one width of thumbnail.
func (w walk) describe(ctx context.Context, least int) (worked bool, err error) {
	rows, err := w.catalog.ToDescribe(ctx, w.mine.SourceID, wikimedia.ThumbnailWidths(), least, describedAtOnce)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.Position
	}
	files, err := w.client.Describe(ctx, ids, rows[0].Thumbnail)
	if err != nil {
		return false, err
	}
	f := findings{files: rows}
	if err := w.lookUpDepicted(ctx, files, &f); err != nil {
		return false, err
	}
	for i, file := range files {
		row := &rows[i]
		row.Stage, row.Dropped, row.Stamp = catalog.Described, file.Dropped, cmp.Or(file.SHA1, row.Stamp)
		if file.Dropped != "" {
			continue
		}
		row.Location, row.Description = file.URL, file.Description
		row.Attribution = dataset.Attribution{
			License: file.Licence, LicenseURL: file.LicenceURL, Artist: file.Artist, PageURL: w.client.Site.PageURL(file.PageID),
		}
		for _, item := range file.Depicts {
			if identity := f.items[item]; identity != "" {
				row.Candidates = append(row.Candidates, identity)
			}
		}
	}
	return true, w.save(ctx, f)
}

// lookUpDepicted finds which of the items that files depict are people, asking Wikidata about each only once a pass.
func (w walk) lookUpDepicted(ctx context.Context, files []wikimedia.File, f *findings) (err error) {
	var items []string
	for _, file := range files {
		items = append(items, file.Depicts...)
	}
	if f.items, err = w.catalog.Items(ctx, w.mine.SourceID, items); err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item string) bool { _, known := f.items[item]; return known })
	people, err := w.client.People(ctx, items)
	for _, item := range items {
		if f.items[item] = ""; people[item] != nil {
			f.items[item], f.people = people[item].ID, append(f.people, people[item])
		}
	}
	return err
}

// Prune asks after files that this pass did not meet, and removes those that the site has deleted. It gives the id to
// go on from, or zero at the end.
func (c *Crawler) Prune(ctx context.Context, id, after int64) (next int64, err error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil || mine.Spec.Site == nil {
		return 0, err
	}
	client, err := c.client(mine)
	if err != nil {
		return 0, err
	}
	unseen, err := c.Catalog.Unseen(ctx, mine, after, 5*rowsAtOnce)
	if err != nil {
		return 0, err
	}
	if len(unseen) == 0 {
		return 0, c.curator().Sweep(ctx)
	}
	fileOf := map[int64]int64{}
	for _, file := range unseen {
		fileOf[file.Position] = file.ID
	}
	deleted, err := client.Deleted(ctx, slices.Sorted(maps.Keys(fileOf)))
	if err == nil && len(deleted) > 0 {
		for i, page := range deleted {
			deleted[i] = fileOf[page]
		}
		err = c.curator().Remove(ctx, mine.CollectionID, deleted)
	}
	return unseen[len(unseen)-1].ID, err
}
