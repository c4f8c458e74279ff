package wikimedia

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A page is what a query says of one title.
type page struct {
	ID         int64             `json:"pageid"`
	Namespace  int               `json:"ns"`
	Title      string            `json:"title"`
	Missing    flag              `json:"missing"`
	Invalid    flag              `json:"invalid"`
	Revision   int64             `json:"lastrevid"`
	Properties object[looseText] `json:"pageprops"`
	Uploads    []upload          `json:"imageinfo"`
	Templates  []json.RawMessage `json:"templates"`
	Category   *struct {
		Files   int `json:"files"`
		Subcats int `json:"subcats"`
	} `json:"categoryinfo"`
	Revisions []struct {
		Slots object[struct {
			Content string `json:"content"`
		}] `json:"slots"`
	} `json:"revisions"`
}

// A flag is true in format version 2, and an empty string in version 1.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = string(data) != "false"
	return nil
}

// A pageList is a list in format version 2, and an object keyed by id in version 1.
type pageList []page

func (l *pageList) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]page)(l))
	}
	var byID map[string]page
	err := json.Unmarshal(data, &byID)
	*l = slices.Collect(maps.Values(byID))
	return err
}

// merge adds a later step's news of the page. What came first stays: later uploads in a reply are older ones.
func (p *page) merge(later page) {
	p.Revision, p.Category = cmp.Or(p.Revision, later.Revision), cmp.Or(p.Category, later.Category)
	p.Templates, p.Revisions = append(p.Templates, later.Templates...), append(p.Revisions, later.Revisions...)
	p.Uploads = append(p.Uploads, later.Uploads...)
	if p.Properties == nil {
		p.Properties = later.Properties
	}
}

// A Cursor is a place in a listing. Nil is its start, and also its end.
type Cursor map[string]string

// A result is one whole batch of pages.
type result struct {
	pages   []*page
	renamed map[string]string
	next    Cursor
}

// find gives the page that a title led to, or nil.
func (r result) find(title string) *page {
	for range len(r.renamed) {
		title = cmp.Or(r.renamed[title], title)
	}
	if at := slices.IndexFunc(r.pages, func(p *page) bool { return p.Title == title }); at >= 0 {
		return r.pages[at]
	}
	return nil
}

// query follows continuation until a batch of pages is whole.
func (c *Client) query(ctx context.Context, parameters url.Values, from Cursor) (result, error) {
	all := result{renamed: map[string]string{}, next: from}
	type key struct {
		id    int64
		title string
	}
	seen := map[key]*page{}
	for {
		request := maps.Clone(parameters)
		request.Set("action", "query")
		for name, value := range all.next {
			request.Set(name, value)
		}
		r, err := c.call(ctx, c.Site.CommonsURL, request)
		if err != nil {
			return result{}, err
		}
		for _, change := range slices.Concat(r.Query.Normalized, r.Query.Redirects) {
			all.renamed[change.From] = change.To
		}
		for _, p := range r.Query.Pages {
			if earlier := seen[key{p.ID, p.Title}]; earlier != nil {
				earlier.merge(p)
			} else {
				seen[key{p.ID, p.Title}], all.pages = &p, append(all.pages, &p)
			}
		}
		all.next = nil
		if len(r.Continue) > 0 {
			all.next = Cursor{}
		}
		for name, value := range r.Continue {
			all.next[name] = string(value)
		}
		// Asked about exactly one file, the API goes on through its older uploads. Only a listing must follow it.
		if _, olderUploads := all.next["iistart"]; olderUploads && !parameters.Has("generator") {
			all.next = nil
		}
		if r.Complete != nil || all.next == nil {
			return all, nil
		}
	}
}

// byTitles asks about pages by title, following hard redirects. A title that leads nowhere gets a missing page.
func (c *Client) byTitles(ctx context.Context, titles []string, parameters url.Values) ([]*page, error) {
	var pages []*page
	for batch := range slices.Chunk(titles, BatchSize) {
		request := maps.Clone(parameters)
		// No title has a bar, which would count as two.
		legal := slices.DeleteFunc(slices.Clone(batch), func(title string) bool { return strings.Contains(title, "|") })
		request.Set("titles", strings.Join(legal, "|"))
		request.Set("redirects", "1")
		found, err := c.query(ctx, request, nil)
		if err != nil {
			return nil, err
		}
		for _, title := range batch {
			pages = append(pages, cmp.Or(found.find(title), &page{Title: title, Missing: true}))
		}
	}
	return pages, nil
}
