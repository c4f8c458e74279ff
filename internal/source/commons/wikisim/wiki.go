// Package wikisim simulates Commons and Wikidata for tests: the API's pages and continuation, Commons' metadata,
// thumbnails, and faults. It logs every request, so that tests can hold a crawl to the limits.
package wikisim

import (
	"crypto/sha1"
	"fmt"
	"slices"
)

// A Wiki is the content of both sites. Change a served one only inside [Server.Edit].
type Wiki struct {
	Categories map[string]*Category // by title, without the prefix
	Files      map[int64]*File
	Items      map[string]*Item
	byName     map[string]*File
	lastID     int64
}

// NewWiki is empty.
func NewWiki() *Wiki {
	return &Wiki{
		Categories: map[string]*Category{},
		Files:      map[int64]*File{},
		Items:      map[string]*Item{},
		byName:     map[string]*File{},
	}
}

// A Category lists files and other categories.
type Category struct {
	ID        int64
	Item      string
	Redirect  string // the target of a soft redirect
	Reason    string // for the redirect; it comes first in the template
	Ambiguous bool
	Files     []int64
	Subcats   []string
}

// A File is a page with its newest upload.
type File struct {
	ID            int64
	Name          string
	Revision      int64
	Width, Height int
	MIME          string
	// Content is served for the original and for every thumbnail.
	Content func() []byte
	// Upload counts re-uploads.
	Upload       int
	Metadata     map[string]any // extmetadata values
	Caption      string         // from structured data
	Depicts      []string
	Unrenderable bool
	// Breaks names a value of iiprop. Any request for it that takes in this file fails.
	Breaks string
}

// SHA1 changes with each upload.
func (f *File) SHA1() string { return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, f.ID, f.Upload))) }

// An Item is a Wikidata entity.
type Item struct {
	Labels      map[string]string
	Description string
	Aliases     []string
	Sitelink    string              // its page on Commons, with any prefix
	Claims      map[string][]string // a value may end in " preferred" or " deprecated"
	MergedTo    string
	Breaks      bool // any request that takes in the item fails
}

// Category finds or makes a category, and puts it in its parents.
func (w *Wiki) Category(title string, parents ...string) *Category {
	if w.Categories[title] == nil {
		w.lastID++
		w.Categories[title] = &Category{ID: w.lastID}
	}
	for _, parent := range parents {
		w.Category(parent).Subcats = append(w.Category(parent).Subcats, title)
	}
	return w.Categories[title]
}

// Person adds a human, and their category under "People by name".
func (w *Wiki) Person(id, name string, portraits ...string) *Item {
	w.Category(name, "People by name").Item = id
	w.Items[id] = &Item{
		Labels:   map[string]string{"en": name},
		Sitelink: "Category:" + name,
		Claims:   map[string][]string{"P31": {"Q5"}, "P18": portraits},
	}
	return w.Items[id]
}

// Photo adds a recent, freely licensed JPEG.
func (w *Wiki) Photo(name string, description any, content func() []byte, categories ...string) *File {
	w.lastID++
	f := &File{
		ID:       w.lastID,
		Name:     name,
		Revision: 1,
		Width:    3000,
		Height:   2000,
		MIME:     "image/jpeg",
		Content:  content,
		Metadata: map[string]any{
			"ImageDescription": description,
			"LicenseShortName": "CC BY-SA 4.0",
			"DateTimeOriginal": "2015-06-01",
		},
	}
	w.Files[f.ID], w.byName[name] = f, f
	for _, title := range categories {
		w.Category(title).Files = append(w.Category(title).Files, f.ID)
	}
	return f
}

// Rename moves a category, leaving nothing at its old title.
func (w *Wiki) Rename(from, to string) {
	w.Categories[to] = w.Categories[from]
	delete(w.Categories, from)
	for _, parent := range w.Categories {
		if at := slices.Index(parent.Subcats, from); at >= 0 {
			parent.Subcats[at] = to
		}
	}
	if item := w.Items[w.Categories[to].Item]; item != nil {
		item.Sitelink = "Category:" + to
	}
}

// Merge makes an item redirect to a new one, which takes over its content and its category.
func (w *Wiki) Merge(from, to string) {
	w.Items[to], w.Items[from] = w.Items[from], &Item{MergedTo: to}
	for _, category := range w.Categories {
		if category.Item == from {
			category.Item = to
		}
	}
}

// File finds a file by its name, or gives nil.
func (w *Wiki) File(name string) *File {
	if f := w.byName[name]; f != nil {
		return w.Files[f.ID]
	}
	return nil
}
