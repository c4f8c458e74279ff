package commons

import (
	"context"
	"maps"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// changes are what one step adds to the catalog.
type changes struct {
	people        []*wikimedia.Person
	items         map[string]string
	seeds         []catalog.ResolvedSeed
	opened, moved []catalog.Category
	files         []source.Item
	seedOf        map[string]string // by a listed file's key, the seed whose share it counts towards
	failures      map[string]string // by a file's key
}

// start adds a seed, and opens its category: a person's own, or with no person a list of people.
func (c *changes) start(title string, start wikimedia.Start) {
	seed := catalog.ResolvedSeed{Title: title, Note: start.Note(title), Skipped: start.Problem() != ""}
	if start.Person != nil {
		seed.Identity = start.Person.ID
		c.people = append(c.people, start.Person)
	}
	c.seeds = append(c.seeds, seed)
	if !seed.Skipped {
		c.open(catalog.Category{Title: start.Category.Title, Identity: seed.Identity, Seed: title})
	}
}

func (c *changes) open(category catalog.Category) {
	category.State = catalog.Pending
	c.opened = append(c.opened, category)
}

func (c *changes) list(item source.Item, seed string, failure error) {
	c.files = append(c.files, item)
	if c.seedOf == nil {
		c.seedOf = map[string]string{}
	}
	if _, listed := c.seedOf[item.Key]; !listed {
		c.seedOf[item.Key] = seed
	}
	c.setAside(item.Key, failure)
}

// setAside marks a file as failed, unless the failure is nil.
func (c *changes) setAside(key string, failure error) {
	if failure == nil {
		return
	}
	if c.failures == nil {
		c.failures = map[string]string{}
	}
	c.failures[key] = failure.Error()
}

// save moves the frontier last and all at once, so that an interrupted step is taken again from its start.
func (c crawl) save(ctx context.Context, step changes, record source.Recorder) error {
	if err := record(source.Page{People: sourcePeople(step.people), Items: step.files}); err != nil {
		return err
	}
	items := map[string]string{}
	maps.Copy(items, step.items)
	for _, person := range step.people {
		items[person.ID] = person.ID
	}
	id := c.mine.SourceID
	return c.catalog.Atomically(ctx, func(tx *catalog.Catalog) error {
		if err := tx.AddItems(ctx, id, items); err != nil {
			return err
		}
		if err := tx.SaveSeeds(ctx, c.mine, step.seeds); err != nil {
			return err
		}
		if err := tx.AddCategories(ctx, id, step.opened); err != nil {
			return err
		}
		if err := tx.CountFiles(ctx, id, step.seedOf); err != nil {
			return err
		}
		if err := tx.SetAsideListed(ctx, id, step.failures); err != nil {
			return err
		}
		return tx.MoveCategories(ctx, step.moved)
	})
}

// sourcePeople gives each person once, with all their former ids.
func sourcePeople(found []*wikimedia.Person) (people []source.Person) {
	for _, p := range found {
		if at := slices.IndexFunc(people, func(other source.Person) bool { return other.Identity == p.ID }); at >= 0 {
			people[at].Former = slices.Concat(people[at].Former, p.Former)
			continue
		}
		known := caption.Known{Identity: p.ID, Name: p.Name, Aliases: p.Aliases}
		person := source.Person{Known: known, Former: p.Former, Gender: p.Gender, Occupations: p.Occupations}
		for _, name := range p.Portraits {
			person.Portraits = append(person.Portraits, source.Image{Name: name})
		}
		people = append(people, person)
	}
	return people
}
