package commons

import (
	"context"
	"maps"

	"waldo/internal/caption"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// changes are what one step adds to the catalog.
type changes struct {
	people        []*wikimedia.Person
	items         map[string]string
	opened, moved []catalog.Category
	files         []source.Item
}

// open adds a person's own category, or with no person a list of people.
func (f *changes) open(category wikimedia.Category, person *wikimedia.Person) {
	opened := catalog.Category{Title: category.Title, State: catalog.Pending}
	if person != nil {
		opened.Identity = person.ID
		f.people = append(f.people, person)
	}
	if !category.Empty() {
		f.opened = append(f.opened, opened)
	}
}

// save moves the frontier last, so that an interrupted step is taken again.
func (c crawl) save(ctx context.Context, f changes, record source.Recorder) error {
	items := map[string]string{}
	maps.Copy(items, f.items)
	page := source.Page{Items: f.files}
	for _, p := range f.people {
		items[p.ID] = p.ID
		known := caption.Known{Identity: p.ID, Name: p.Name, Aliases: p.Aliases}
		person := source.Person{Known: known, Gender: p.Gender, Occupations: p.Occupations}
		for _, name := range p.Portraits {
			person.Portraits = append(person.Portraits, source.Image{Name: name})
		}
		page.People = append(page.People, person)
	}
	if err := record(page); err != nil {
		return err
	}
	if err := c.catalog.AddItems(ctx, c.mine.SourceID, items); err != nil {
		return err
	}
	if err := c.catalog.AddCategories(ctx, c.mine.SourceID, f.opened); err != nil {
		return err
	}
	return c.catalog.MoveCategories(ctx, f.moved)
}
