package commons

import (
	"cmp"
	"context"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
)

// Describe reads files' pages. Their group is the width of their thumbnails, of which a request has one.
func (c crawl) Describe(ctx context.Context, items []source.Item, record source.Recorder) error {
	ids := make([]int64, len(items))
	for i, item := range items {
		ids[i] = pageID(item.Key)
	}
	files, err := c.client.Describe(ctx, ids, items[0].Group)
	if err != nil {
		return err
	}
	step := changes{files: items}
	if err := c.lookUpDepicted(ctx, files, &step); err != nil {
		return err
	}
	for i, file := range files {
		item := &items[i]
		if file.Failure != nil {
			step.setAside(item.Key, file.Failure)
			continue
		}
		item.Described, item.Dropped, item.Stamp = true, file.Dropped, cmp.Or(file.SHA1, item.Stamp)
		if file.Dropped != "" {
			continue
		}
		item.Location, item.Description = file.URL, file.Description
		item.Attribution = dataset.Attribution{
			License: file.Licence, LicenseURL: file.LicenceURL, Artist: file.Artist,
			PageURL: c.client.Site.PageURL(file.PageID),
		}
		for _, depicted := range file.Depicts {
			if identity := step.items[depicted]; identity != "" {
				item.Candidates = append(item.Candidates, identity)
			}
		}
	}
	return c.save(ctx, step, record)
}

// lookUpDepicted finds which of the items that files depict are people, asking Wikidata about each only once a pass.
func (c crawl) lookUpDepicted(ctx context.Context, files []wikimedia.File, step *changes) (err error) {
	var items []string
	for _, file := range files {
		items = append(items, file.Depicts...)
	}
	step.items, err = c.catalog.Items(ctx, c.mine.SourceID, items)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item string) bool {
		_, known := step.items[item]
		return known
	})
	people, err := c.client.People(ctx, items)
	for _, item := range items {
		step.items[item] = ""
		if person := people[item]; person != nil {
			step.items[item] = person.ID
			step.people = append(step.people, person)
		}
	}
	return err
}
