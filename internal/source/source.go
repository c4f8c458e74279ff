// Package source defines where captioned photos come from. Each kind of source is a package below this one.
package source

import (
	"context"
	"encoding/json"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
)

// A Source lists items, describes them and opens their images. Any call may be repeated, on any worker. An error is
// retried, unless it is a [PermanentError] or an [ImageError].
type Source interface {
	Traits() Traits
	// Check fails if a mine should not begin.
	Check(ctx context.Context) error
	// List records more of the source, and reports whether that was the last of it.
	List(ctx context.Context, record Recorder) (done bool, err error)
	// Describe records again, with their descriptions, items of one group that were listed without.
	Describe(ctx context.Context, items []Item, record Recorder) error
	// Open reads a photo or a portrait. It is called concurrently.
	Open(ctx context.Context, image Image) ([]byte, error)
}

// A PortraitLocator is a source that looks up its portraits' locations only when they are wanted.
type PortraitLocator interface {
	LocatePortraits(ctx context.Context, names []string) (locations []string, err error)
}

// A DeletionChecker is a source whose deletions must also leave the versions that were built.
type DeletionChecker interface {
	Deleted(ctx context.Context, keys []string) (deleted []string, err error)
}

// Traits say how a source is best mined.
type Traits struct {
	// BatchSize is how many items make a unit of work. It is larger where few reach the photo models.
	BatchSize int
	// Exhaustive means that one call of List gives everything, each item with all its candidates. What it leaves out
	// is gone. Any other source keeps its own place, and applies the mine's limit.
	Exhaustive bool
}

// A Recorder stores a page. Storing it again changes nothing.
type Recorder func(Page) error

// A Page is part of a listing.
type Page struct {
	People []Person
	Items  []Item
}

// An Image is what a source needs to find a photo or a portrait again.
type Image struct {
	Key      string // unique among the source's items; empty for a portrait
	Name     string // what users call it
	Location string
	Stamp    string // changes with the pixels
	Group    int    // items are described with others of their group
}

// An Item is a captioned photo.
type Item struct {
	Image
	Position   int64    // its place in the source's order
	Revision   string   // changes with the description
	Candidates []string // the identities that the caption may name
	Dropped    drop.Reason

	Described   bool
	Description string
	Attribution dataset.Attribution
	Reading     Reading
}

// A Reading is what a source may keep of how it read an item's description, so that it need not read it again.
type Reading struct {
	// Version stands for the files that were read, as they then were. It is empty if nothing is worth keeping.
	Version string `json:",omitzero"`
	// Number counts the items of one version from 1, and the last is marked.
	Number int    `json:",omitzero"`
	Last   bool   `json:",omitzero"`
	Date   string `json:",omitzero"`
	// Failure sets the item aside, until a listing gives it with another revision.
	Failure string `json:",omitzero"`
}

// A Person is someone whom a source knows.
type Person struct {
	caption.Known
	Gender      string
	Occupations []string
	Portraits   []Image
	// Former are identities that the source has merged into this one.
	Former []string
}

// Settings are what a user asked of a source. They are stored as a JSON object, with a field named for their kind.
type Settings interface {
	// Origin tells the source from a collection's others: a path or an address.
	Origin() string
}

// An Opener makes the source of a mine from its stored settings.
type Opener func(ctx context.Context, mine int64, settings json.RawMessage) (Source, error)

// Kinds are the openers that a worker has, by the field that marks their settings.
type Kinds map[string]Opener

// Open makes a source of the kind that the settings name.
func (k Kinds) Open(ctx context.Context, mine int64, settings json.RawMessage) (Source, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(settings, &fields); err != nil {
		return nil, err
	}
	for kind, open := range k {
		if fields[kind] != nil {
			return open(ctx, mine, settings)
		}
	}
	return nil, Unreadable("this worker does not know its kind; upgrade the worker")
}
