package wikimedia

import (
	"cmp"
	"context"
	"maps"
	"net/url"

	"slices"
	"strings"
)

// Everyone is the category whose subcategories are all the people on Commons.
const Everyone = "People by name"

const (
	categoryPrefix    = "Category:"
	fileNamespace     = 6
	categoryNamespace = 14
)

// A Category is named without its prefix.
type Category struct {
	Title          string
	Exists         bool
	Item           string // its Wikidata item, if it has one
	Files, Subcats int
	Ambiguous      bool // it only points to the categories of namesakes
	redirects      bool
}

// Empty reports whether listing the category would find nothing.
func (c Category) Empty() bool { return c.Files+c.Subcats == 0 }

func categoryProperties(more string) url.Values {
	return url.Values{
		"prop": {"categoryinfo|pageprops|templates" + more}, "ppprop": {"wikibase_item|disambiguation"},
		"tltemplates": {"Template:" + strings.Join(redirectTemplates, "|Template:")}, "tllimit": {"max"},
	}
}

func (p *page) category() Category {
	c := Category{Title: strings.TrimPrefix(p.Title, categoryPrefix), Item: string(p.Properties["wikibase_item"])}
	if p.Category != nil {
		c.Files, c.Subcats = p.Category.Files, p.Category.Subcats
	}
	_, c.Ambiguous = p.Properties["disambiguation"]
	// A category can have members and no page.
	c.Exists, c.redirects = !bool(p.Invalid) && (!bool(p.Missing) || !c.Empty()), len(p.Templates) > 0
	return c
}

// Categories looks up titles, and gives for each the category that it leads to.
func (c *Client) Categories(ctx context.Context, titles []string) ([]Category, error) {
	categories, err := c.lookUp(ctx, titles)
	if err != nil {
		return nil, err
	}
	return categories, c.followRedirects(ctx, categories)
}

func (c *Client) lookUp(ctx context.Context, titles []string) ([]Category, error) {
	pages, err := c.byTitles(ctx, prefixed(categoryPrefix, titles), categoryProperties(""))
	categories := make([]Category, len(pages))
	for i, p := range pages {
		categories[i] = p.category()
	}
	return categories, err
}

// followRedirects replaces soft redirects, which are templates that the API does not follow, with their targets.
func (c *Client) followRedirects(ctx context.Context, categories []Category) error {
	const mostHops = 3
	for range mostHops {
		var at []int
		var titles []string
		for i, category := range categories {
			if category.redirects {
				at, titles = append(at, i), append(titles, category.Title)
			}
		}
		pages, err := c.byTitles(ctx, prefixed(categoryPrefix, titles),
			url.Values{"prop": {"revisions"}, "rvprop": {"content"}, "rvslots": {"main"}})
		if err != nil || len(pages) == 0 {
			return err
		}
		for i, p := range pages {
			for _, revision := range p.Revisions {
				titles[i] = cmp.Or(redirectTarget(revision.Slots["main"].Content), titles[i])
			}
		}
		targets, err := c.lookUp(ctx, titles)
		if err != nil {
			return err
		}
		for i, target := range targets {
			categories[at[i]] = target
		}
	}
	return nil
}

// A Listing is one batch of a category's members.
type Listing struct {
	Files   []File // without their descriptions, in the order of their ids
	Subcats []Category
	Next    Cursor
}

// Members lists a category from a cursor on.
func (c *Client) Members(ctx context.Context, title string, from Cursor) (Listing, error) {
	found, err := c.members(ctx, title, from)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Next: found.next}
	slices.SortFunc(found.pages, func(a, b *page) int { return strings.Compare(a.Title, b.Title) })
	for _, p := range found.pages {
		switch p.Namespace {
		case fileNamespace:
			listing.Files = append(listing.Files, p.file(c.Keep))
		case categoryNamespace:
			listing.Subcats = append(listing.Subcats, p.category())
		}
	}
	slices.SortFunc(listing.Files, func(a, b File) int { return cmp.Compare(a.PageID, b.PageID) })
	return listing, c.followRedirects(ctx, listing.Subcats)
}

func (c *Client) members(ctx context.Context, title string, from Cursor) (result, error) {
	generator := url.Values{
		"generator": {"categorymembers"}, "gcmtitle": {categoryPrefix + title}, "gcmtype": {"file|subcat"},
		"gcmlimit": {"500"},
	}
	properties := categoryProperties("|info|imageinfo")
	properties.Set("iiprop", "size|sha1|mime|mediatype")
	both := maps.Clone(generator)
	maps.Copy(both, properties)
	found, err := c.query(ctx, both, from)
	if err == nil || !c.blamesPages(ctx, c.Site.CommonsURL, err) {
		return found, err
	}

	// One member can fail the whole listing, so they are listed bare, and then asked about in batches.
	found, err = c.query(ctx, generator, from)
	if err != nil {
		return result{}, err
	}
	ids := make([]int64, len(found.pages))
	for i, p := range found.pages {
		ids[i] = p.ID
	}
	pages, err := c.byIDs(ctx, ids, properties)
	for i, p := range pages {
		p.Title, p.Namespace = found.pages[i].Title, found.pages[i].Namespace
	}
	found.pages = pages
	return found, err
}

func prefixed(prefix string, titles []string) []string {
	full := make([]string, len(titles))
	for i, title := range titles {
		full[i] = prefix + title
	}
	return full
}
