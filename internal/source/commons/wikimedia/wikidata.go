package wikimedia

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const human = "Q5"

// A Person is a human on Wikidata.
type Person struct {
	ID          string
	Former      []string // ids that were asked for, and have been merged into this one
	Description string   // what tells the person from namesakes
	Name        string
	Aliases     []string
	Category    string
	Gender      string   // an item's id
	Occupations []string // items' ids
	Portraits   []string // file names, best first
}

type term struct {
	Value string `json:"value"`
}

type entity struct {
	ID           string          `json:"id"`
	Missing      json.RawMessage `json:"missing"`
	Labels       object[term]    `json:"labels"`
	Descriptions object[term]    `json:"descriptions"`
	Aliases      object[[]term]  `json:"aliases"`
	Claims       object[[]claim] `json:"claims"`
	Statements   object[[]claim] `json:"statements"` // what Commons calls claims
	Sitelinks    object[struct {
		Title string `json:"title"`
	}] `json:"sitelinks"`
	// failure is set where the site fails every request about the entity.
	failure error
}

type claim struct {
	Rank string `json:"rank"`
	Snak struct {
		Data struct {
			Value json.RawMessage `json:"value"`
		} `json:"datavalue"`
	} `json:"mainsnak"`
}

// value is a string, or an item's id. It is empty for any other kind, and for "no value" and "some value".
func (c claim) value() string {
	var text string
	if json.Unmarshal(c.Snak.Data.Value, &text) == nil {
		return text
	}
	var item struct {
		ID     string `json:"id"`
		Number int    `json:"numeric-id"`
	}
	if json.Unmarshal(c.Snak.Data.Value, &item) != nil || item.ID == "" && item.Number == 0 {
		return ""
	}
	return cmp.Or(item.ID, "Q"+strconv.Itoa(item.Number))
}

// values lists a property's values, preferred ones first, and none that is deprecated.
func (e entity) values(property string) []string {
	return append(e.ranked(property, "preferred"), e.ranked(property, "normal")...)
}

// best lists a property's preferred values, and its normal ones only if it has none.
func (e entity) best(property string) []string {
	if preferred := e.ranked(property, "preferred"); preferred != nil {
		return preferred
	}
	return e.ranked(property, "normal")
}

func (e entity) ranked(property, rank string) (values []string) {
	for _, c := range slices.Concat(e.Claims[property], e.Statements[property]) {
		if value := c.value(); c.Rank == rank && value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (e entity) first(property string) string { return cmp.Or(e.values(property)...) }

func (e entity) category() string {
	if title, ok := strings.CutPrefix(e.Sitelinks["commonswiki"].Title, categoryPrefix); ok {
		return title
	}
	return e.first("P373")
}

// person is nil for anything but a human.
func (e entity) person() *Person {
	const mostPortraits = 3
	if !slices.Contains(e.values("P31"), human) {
		return nil
	}
	p := &Person{ID: e.ID, Category: e.category(), Gender: e.first("P21"), Occupations: e.values("P106")}
	// Where editors prefer one picture, the others are often of a grave, a group or a child.
	p.Description, p.Portraits = e.Descriptions["en"].Value, e.best("P18")
	p.Portraits = p.Portraits[:min(len(p.Portraits), mostPortraits)]
	names := []string{e.Labels["en"].Value, e.Labels["mul"].Value, brackets.ReplaceAllString(p.Category, "")}
	for _, alias := range slices.Concat(e.Aliases["en"], e.Aliases["mul"]) {
		names = append(names, alias.Value)
	}
	p.Name = cmp.Or(cmp.Or(names...), e.ID)
	for _, name := range names {
		if name != "" && name != p.Name && !slices.Contains(p.Aliases, name) {
			p.Aliases = append(p.Aliases, name)
		}
	}
	return p
}

// One malformed id would fail its whole batch.
var entityID = regexp.MustCompile(`^[QM][1-9]\d{0,9}$`)

// entities reads entities by id. A merged one is under the id that was asked for.
func (c *Client) entities(
	ctx context.Context, endpoint string, ids []string, parameters url.Values,
) (map[string]entity, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	ids = slices.DeleteFunc(ids, func(id string) bool { return !entityID.MatchString(id) })
	entities := map[string]entity{}
	parameters.Set("action", "wbgetentities")
	failed, err := inBatches(ctx, c, endpoint, ids, func(c *Client, batch []string) error {
		for len(batch) > 0 {
			parameters.Set("ids", strings.Join(batch, "|"))
			r, err := c.call(ctx, endpoint, parameters)
			refusal, refused := errors.AsType[*apiError](err)
			if !refused || !slices.Contains(batch, refusal.ID) {
				maps.Copy(entities, r.Entities)
				return err
			}
			batch = slices.DeleteFunc(slices.Clone(batch), func(id string) bool { return id == refusal.ID })
		}
		return nil
	})
	for id, failure := range failed {
		entities[id] = entity{failure: failure}
	}
	return entities, err
}

func personProperties() url.Values {
	return url.Values{
		"props":      {"labels|descriptions|aliases|claims|sitelinks"},
		"sitefilter": {"commonswiki"},
		"languages":  {"en|mul"},
	}
}

// People reads the items that are humans, or categories about one, under the ids that were asked for.
func (c *Client) People(ctx context.Context, ids []string) (map[string]*Person, error) {
	items, err := c.entities(ctx, c.Site.WikidataURL, ids, personProperties())
	if err != nil {
		return nil, err
	}
	return c.subjects(ctx, items)
}

// Merged reads the people into whom any of the items have been merged.
func (c *Client) Merged(ctx context.Context, ids []string) ([]*Person, error) {
	items, err := c.entities(ctx, c.Site.WikidataURL, ids, url.Values{"props": {"info"}})
	if err != nil {
		return nil, err
	}
	var merged []string
	for id, item := range items {
		if item.ID != "" && item.ID != id {
			merged = append(merged, id)
		}
	}
	people, err := c.People(ctx, merged)
	return slices.Collect(maps.Values(people)), err
}

// subjects follows category items to their topics, and keeps the humans.
func (c *Client) subjects(ctx context.Context, items map[string]entity) (map[string]*Person, error) {
	var topicIDs []string
	for _, item := range items {
		topicIDs = append(topicIDs, item.first("P301"))
	}
	topics, err := c.entities(ctx, c.Site.WikidataURL, topicIDs, personProperties())
	people := map[string]*Person{}
	for key, item := range items {
		asked, person := key, item.person()
		if person == nil {
			asked = item.first("P301")
			person = topics[asked].person()
		}
		if person == nil {
			continue
		}
		if asked != person.ID && entityID.MatchString(asked) {
			person.Former = []string{asked}
		}
		person.Category = cmp.Or(person.Category, item.category())
		people[key] = person
	}
	return people, err
}

// Subjects gives the person whom each category is about, or nil.
func (c *Client) Subjects(ctx context.Context, categories []Category) ([]*Person, error) {
	var ids, unlinked []string
	for _, category := range categories {
		if category.Item != "" {
			ids = append(ids, category.Item)
		} else if category.Exists {
			unlinked = append(unlinked, categoryPrefix+category.Title)
		}
	}
	items, err := c.entities(ctx, c.Site.WikidataURL, ids, personProperties())
	if err != nil {
		return nil, err
	}
	// Commons' copy of the link can lag behind Wikidata's.
	_, err = inBatches(ctx, c, c.Site.WikidataURL, unlinked, func(c *Client, batch []string) error {
		parameters := personProperties()
		parameters.Set("action", "wbgetentities")
		parameters.Set("sites", "commonswiki")
		parameters.Set("titles", strings.Join(batch, "|"))
		r, err := c.call(ctx, c.Site.WikidataURL, parameters)
		for _, item := range r.Entities {
			if item.Missing == nil {
				items[item.category()] = item
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	found, err := c.subjects(ctx, items)
	people := make([]*Person, len(categories))
	for i, category := range categories {
		people[i] = found[cmp.Or(category.Item, category.Title)]
	}
	return people, err
}
