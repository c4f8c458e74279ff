// Package folder is the source that reads a user's own photos: a folder or a table, on a disk or in a bucket.
package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/fetch"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// The fields that mark the settings of a folder, and of a table.
const (
	Kind      = "folder"
	TableKind = "table"
)

// Settings name a folder or a table, and say how to read it. Their addresses are absolute.
type Settings struct {
	Folder string `json:"folder,omitempty"`
	Table  string `json:"table,omitempty"`
	// Portraits is a table or a folder. Empty means the portraits table beside the photos, if there is one.
	Portraits string `json:"portraits,omitempty"`
	// ImageRoot is a second folder in which a table's images may lie.
	ImageRoot     string `json:"image_root,omitempty"`
	CaptionColumn string `json:"caption_column,omitempty"`
	ImageColumn   string `json:"image_column,omitempty"`
	Encoding      string `json:"encoding,omitempty"`
	fetch.Settings
}

// Origin is the folder or the table.
func (s Settings) Origin() string { return cmp.Or(s.Folder, s.Table) }

// root is the folder that names are relative to.
func (s Settings) root() string { return cmp.Or(s.Folder, files.Join(s.Table, "..")) }

func (s *Settings) addresses() []*string {
	return []*string{&s.Folder, &s.Table, &s.Portraits, &s.ImageRoot}
}

// InBucket reports whether anything is to be read from S3.
func (s Settings) InBucket() bool {
	return slices.ContainsFunc(s.addresses(), func(address *string) bool { return files.InBucket(*address) })
}

// Resolve checks the settings as a user typed them, and makes their addresses absolute.
func (s *Settings) Resolve() (err error) {
	for _, address := range s.addresses() {
		*address, err = files.Absolute(*address)
		if err != nil {
			return err
		}
	}
	return errors.Join(table.CheckEncoding(s.Encoding), s.Check())
}

// An Opener makes a process's folder sources, which share the images that it has unpacked.
type Opener struct {
	files    files.System
	catalog  *catalog.Catalog
	unpacker *unpacker
}

// NewOpener takes a nil catalog where there are no servers.
func NewOpener(rows *catalog.Catalog, buckets *blob.Buckets) Opener {
	return Opener{files.System{Buckets: buckets}, rows, &unpacker{}}
}

// A Source is a folder or a table that every crawl worker can read.
type Source struct {
	Opener
	settings Settings
	keep     drop.Keep
	fetcher  *fetch.Fetcher
	// id is the source's in the catalog, or zero if it is not being mined.
	id int64
}

// Source reads a folder or a table apart from any mine, with no filter on dates or names.
func (o Opener) Source(settings Settings) *Source {
	return &Source{Opener: o, settings: settings, keep: drop.Optional, fetcher: fetch.New(o.catalog, settings.Settings)}
}

// ForMine is a [source.Opener].
func (o Opener) ForMine(ctx context.Context, id int64, stored json.RawMessage) (source.Source, error) {
	mine, err := o.catalog.Mine(ctx, id)
	if err != nil {
		return nil, err
	}
	var settings Settings
	if err := json.Unmarshal(stored, &settings); err != nil {
		return nil, err
	}
	s := o.Source(settings)
	s.keep, s.id = mine.Spec.Keep, mine.SourceID
	return s, nil
}

// Traits has small batches, since most of a folder's files reach the photo models.
func (*Source) Traits() source.Traits { return source.Traits{BatchSize: 48, Exhaustive: true} }

// Check leaves the tables to List, which a retry does without.
func (*Source) Check(context.Context) error { return nil }

// Describe has nothing to add to the listing.
func (*Source) Describe(context.Context, []source.Item, source.Recorder) error { return nil }
