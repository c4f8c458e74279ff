package folder

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/photo"
	"waldo/internal/source"
)

// Kind is the field that marks a folder's settings.
const Kind = "folder"

const pageSize = 1000

// A Source is a folder that every crawl worker can read. It is its own settings.
type Source struct {
	Path string `json:"folder"`
}

// NewSource is a [source.Opener].
func NewSource(_ context.Context, _ int64, settings json.RawMessage) (source.Source, error) {
	var s Source
	err := json.Unmarshal(settings, &s)
	return s, err
}

// Origin is the absolute path.
func (s Source) Origin() string { return s.Path }

// Traits has small batches, since most of a folder's files reach the photo models.
func (Source) Traits() source.Traits { return source.Traits{BatchSize: 24, Exhaustive: true} }

// Check leaves the tables to List, which a retry does without.
func (Source) Check(context.Context) error { return nil }

// List records all the people, and then all the photos.
func (s Source) List(_ context.Context, record source.Recorder) (done bool, err error) {
	f, err := Open(s.Path)
	if err == nil {
		err = f.Check()
	}
	if err != nil {
		return false, source.PermanentError{Err: fmt.Errorf("the source cannot be read on this worker: %w", err)}
	}
	people, err := f.People()
	if err != nil {
		return false, err
	}
	for some := range slices.Chunk(people, pageSize) {
		if err := record(source.Page{People: some}); err != nil {
			return false, err
		}
	}
	var items []source.Item
	var position int64
	err = f.Photos(people, func(p Photo) error {
		position++
		items = append(items, p.item(position))
		if len(items) < pageSize {
			return nil
		}
		page := source.Page{Items: items}
		items = nil
		return record(page)
	})
	if err != nil {
		return false, err
	}
	return true, record(source.Page{Items: items})
}

func (p Photo) item(position int64) source.Item {
	item := source.Item{
		Image: p.Image, Position: position, Dropped: p.Dropped, Described: true, Description: p.Caption,
		Attribution: dataset.Attribution{License: p.Licence, Artist: p.Credit},
	}
	for _, person := range p.Candidates {
		item.Candidates = append(item.Candidates, person.Identity)
	}
	content := fmt.Appendf(nil, "%q", []any{p.Caption, p.Dropped, p.Licence, p.Credit, item.Candidates})
	item.Revision = fmt.Sprintf("%.12x", sha256.Sum256(content))
	return item
}

// Describe has nothing to add to the listing.
func (Source) Describe(context.Context, []source.Item, source.Recorder) error { return nil }

// Open reads an image file.
func (s Source) Open(_ context.Context, image source.Image) ([]byte, error) {
	content, err := Read(image.Location)
	if err == nil {
		return content, nil
	}
	// An unmounted folder would make every file look missing.
	if _, err := os.Stat(s.Path); err != nil {
		return nil, err
	}
	return nil, source.ImageError{Err: err, Dropped: photo.DropReason(err)}
}
