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
	ID         string          `json:"id"`
	Missing    json.RawMessage `json:"missing"`
	Labels     object[term]    `json:"labels"`
	Aliases    object[[]term]  `json:"aliases"`
	Claims     object[[]claim] `json:"claims"`
	Statements object[[]claim] `json:"statements"` // what Commons calls claims
	Sitelinks  object[struct {
		Title string `json:"title"`
	}] `json:"sitelinks"`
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
	var values []string
	for _, rank := range []string{"preferred", "normal"} {
		for _, c := range slices.Concat(e.Claims[property], e.Statements[property]) {
			if value := c.value(); c.Rank == rank && value != "" {
				values = append(values, value)
			}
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
	p.Portraits = e.values("P18")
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
	for batch := range slices.Chunk(ids, BatchSize) {
		for len(batch) > 0 {
			parameters.Set("ids", strings.Join(batch, "|"))
			r, err := c.call(ctx, endpoint, parameters)
			if refusal, ok := errors.AsType[*apiError](err); ok && slices.Contains(batch, refusal.ID) {
				batch = slices.DeleteFunc(batch, func(id string) bool { return id == refusal.ID })
				continue
			} else if err != nil {
				return nil, err
			}
			maps.Copy(entities, r.Entities)
			break
		}
	}
	return entities, nil
}

func personProperties() url.Values {
	return url.Values{
		"props":      {"labels|aliases|claims|sitelinks"},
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

// subjects follows category items to their topics, and keeps the humans.
func (c *Client) subjects(ctx context.Context, items map[string]entity) (map[string]*Person, error) {
	var topicIDs []string
	for _, item := range items {
		topicIDs = append(topicIDs, item.first("P301"))
	}
	topics, err := c.entities(ctx, c.Site.WikidataURL, topicIDs, personProperties())
	people := map[string]*Person{}
	for key, item := range items {
		if person := cmp.Or(item.person(), topics[item.first("P301")].person()); person != nil {
			person.Category = cmp.Or(person.Category, item.category())
			people[key] = person
		}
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
	for batch := range slices.Chunk(unlinked, BatchSize) {
		parameters := personProperties()
		parameters.Set("action", "wbgetentities")
		parameters.Set("sites", "commonswiki")
		parameters.Set("titles", strings.Join(batch, "|"))
		r, err := c.call(ctx, c.Site.WikidataURL, parameters)
		if err != nil {
			return nil, err
		}
		for _, item := range r.Entities {
			if item.Missing == nil {
				items[item.category()] = item
			}
		}
	}
	found, err := c.subjects(ctx, items)
	people := make([]*Person, len(categories))
	for i, category := range categories {
		people[i] = found[cmp.Or(category.Item, category.Title)]
	}
	return people, err
}
