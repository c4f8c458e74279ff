package wikimedia

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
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
	// failure is set where the site fails every request about the page.
	failure error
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

// add takes in one step of a batch.
func (r *result) add(step reply) {
	for _, change := range slices.Concat(step.Query.Normalized, step.Query.Redirects) {
		r.renamed[change.From] = change.To
	}
	for _, p := range step.Query.Pages {
		same := func(earlier *page) bool { return earlier.ID == p.ID && earlier.Title == p.Title }
		if at := slices.IndexFunc(r.pages, same); at >= 0 {
			r.pages[at].merge(p)
		} else {
			r.pages = append(r.pages, &p)
		}
	}
}

// query follows continuation until a batch of pages is whole. A step that leads back is asked for again.
func (c *Client) query(ctx context.Context, parameters url.Values, from Cursor) (result, error) {
	const mostRepeats = 3
	all := result{renamed: map[string]string{}}
	at, visited, repeats := from, from.visited(), 0
	for repeats < mostRepeats {
		request := at.token()
		maps.Copy(request, parameters)
		request.Set("action", "query")
		step, err := c.call(ctx, c.Site.CommonsURL, request)
		if err != nil {
			return result{}, err
		}
		next := step.cursor()
		// Asked about exactly one file, the API goes on through its older uploads. Only a listing must follow it.
		if _, olderUploads := next["iistart"]; olderUploads && !parameters.Has("generator") {
			next = nil
		}
		if next.among(visited) {
			repeats++
			continue
		}
		all.add(step)
		if step.Complete != nil || next == nil {
			all.next = next.after(from)
			return all, nil
		}
		at, visited, repeats = next, append(visited, next.digest()), 0
	}
	return result{}, ErrEndless
}

// byTitles asks about pages by title, following hard redirects. A title that leads nowhere gets a missing page.
func (c *Client) byTitles(ctx context.Context, titles []string, parameters url.Values) ([]*page, error) {
	// No title has a bar or a control character, and the API would split a list at one.
	legal := slices.DeleteFunc(slices.Clone(titles), func(title string) bool {
		return strings.ContainsFunc(title, func(r rune) bool { return r == '|' || unicode.IsControl(r) })
	})
	found := map[string]*page{}
	failed, err := inBatches(ctx, c, c.Site.CommonsURL, legal, func(c *Client, batch []string) error {
		request := maps.Clone(parameters)
		request.Set("titles", norm.NFC.String(strings.Join(batch, "|")))
		request.Set("redirects", "1")
		answered, err := c.query(ctx, request, nil)
		for _, title := range batch {
			found[title] = answered.find(norm.NFC.String(title))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	pages := make([]*page, len(titles))
	for i, title := range titles {
		pages[i] = cmp.Or(found[title], &page{Title: title, Missing: true, failure: failed[title]})
	}
	return pages, nil
}

// byIDs asks about pages by id. The site says which are missing, so one that it says nothing of has failed.
func (c *Client) byIDs(ctx context.Context, ids []int64, parameters url.Values) ([]*page, error) {
	found := map[int64]*page{}
	failed, err := inBatches(ctx, c, c.Site.CommonsURL, ids, func(c *Client, batch []int64) error {
		request := maps.Clone(parameters)
		request.Set("pageids", joinIDs("", batch))
		answered, err := c.query(ctx, request, nil)
		for _, p := range answered.pages {
			found[p.ID] = p
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	pages := make([]*page, len(ids))
	for i, id := range ids {
		pages[i] = cmp.Or(found[id], &page{ID: id, failure: cmp.Or(failed[id], errLeftOut)})
	}
	return pages, nil
}

var errLeftOut = errors.New("the site left the page out of its answer")
