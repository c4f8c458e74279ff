// Package commons is the source that crawls people's categories on Wikimedia Commons.
package commons

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strconv"

	"waldo/internal/dataset/drop"

	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
)

// Kind is the field that marks a crawl's settings.
const Kind = "site"

// Settings say which site is crawled, and how far. The seeds and the limit are the mine's.
type Settings struct {
	Site  wikimedia.Site `json:"site"`
	Depth int            `json:"depth,omitempty"` // levels of subcategories below a person's own
}

// Origin is the address of the site's API.
func (s Settings) Origin() string { return s.Site.CommonsURL }

// Options belong to the process that makes the requests, and are never stored.
type Options struct {
	Token string
	Retry paced.RetryPolicy
}

// Client reads a site within the budget that all of a catalog's workers share.
func (o Options) Client(rows *catalog.Catalog, site wikimedia.Site, keep drop.Keep) (*wikimedia.Client, error) {
	client, err := wikimedia.NewClient(site, o.Token, rows.Budget(site.BudgetName()))
	if err != nil {
		return nil, err
	}
	client.HTTP.Retry, client.Keep = o.Retry, keep
	return client, nil
}

// Opener makes crawls that keep their frontier in a catalog.
func (o Options) Opener(rows *catalog.Catalog) source.Opener {
	return func(ctx context.Context, id int64, stored json.RawMessage) (source.Source, error) {
		var settings Settings
		if err := json.Unmarshal(stored, &settings); err != nil {
			return nil, err
		}
		mine, err := rows.Mine(ctx, id)
		if err != nil {
			return nil, err
		}
		client, err := o.Client(rows, settings.Site, mine.Spec.Keep)
		return crawl{rows, client, mine, settings.Depth}, err
	}
}

type crawl struct {
	catalog *catalog.Catalog
	client  *wikimedia.Client
	mine    catalog.Mine
	depth   int
}

// Traits has large batches, since few of a site's files reach the photo models.
func (crawl) Traits() source.Traits { return source.Traits{BatchSize: 200} }

// Check takes a site that never answers for a wrong address. One that goes down later is waited for.
func (c crawl) Check(ctx context.Context) error {
	err := c.client.Ping(ctx)
	if errors.Is(err, paced.ErrUnanswered) {
		return source.Unreadable("%w; check --commons-url, --wikidata-url and the crawl worker's network", err)
	}
	return err
}

// Open takes only the API's word for it that an image is gone. The media hosts give stray 404s.
func (c crawl) Open(ctx context.Context, image source.Image) ([]byte, error) {
	var notFound error
	if image.Location != "" {
		content, err := c.client.Download(ctx, image.Location)
		if !errors.Is(err, paced.StatusError(http.StatusNotFound)) {
			return content, err
		}
		notFound = err
	}
	// A renamed file keeps its page, and loses its address.
	file, err := c.lookUp(ctx, image)
	switch {
	case err != nil:
		return nil, err
	case file.Failure != nil:
		return nil, source.ImageError{Err: file.Failure}
	case file.URL == "":
		return nil, source.ImageError{Err: fs.ErrNotExist, Dropped: drop.MissingImage}
	case file.URL == image.Location:
		return nil, notFound
	}
	return c.client.Download(ctx, file.URL)
}

func (c crawl) lookUp(ctx context.Context, image source.Image) (file wikimedia.File, err error) {
	var files []wikimedia.File
	if image.Key == "" {
		files, err = c.client.Portraits(ctx, []string{image.Name})
	} else {
		files, err = c.client.Describe(ctx, []int64{pageID(image.Key)}, image.Group)
	}
	if err != nil {
		return file, err
	}
	return files[0], nil
}

func (c crawl) LocatePortraits(ctx context.Context, names []string) (locations []string, err error) {
	files, err := c.client.Portraits(ctx, names)
	for _, file := range files {
		locations = append(locations, file.URL)
	}
	return locations, err
}

func (c crawl) Deleted(ctx context.Context, keys []string) (deleted []string, err error) {
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = pageID(key)
	}
	slices.Sort(ids)
	ids, err = c.client.Deleted(ctx, ids)
	for _, id := range ids {
		deleted = append(deleted, itemKey(id))
	}
	return deleted, err
}

func itemKey(pageID int64) string { return strconv.FormatInt(pageID, 10) }

func pageID(key string) int64 {
	id, _ := strconv.ParseInt(key, 10, 64)
	return id
}
