// Package commons is the source that crawls people's categories on Wikimedia Commons.
package commons

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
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
	Retry wikimedia.RetryPolicy
}

// Client reads a site within the budget that all of a catalog's workers share.
func (o Options) Client(rows *catalog.Catalog, site wikimedia.Site) (*wikimedia.Client, error) {
	client, err := wikimedia.NewClient(site, o.Token, rows.Budget(site.BudgetName()))
	if err != nil {
		return nil, err
	}
	client.Retry = o.Retry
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
		client, err := o.Client(rows, settings.Site)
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
	if errors.Is(err, wikimedia.ErrUnanswered) {
		return source.Unreadable("%w; check --commons-url, --wikidata-url and the crawl worker's network", err)
	}
	return err
}

func (c crawl) Open(ctx context.Context, image source.Image) ([]byte, error) {
	content, err := c.download(ctx, image.Location)
	if !errors.Is(err, fs.ErrNotExist) || image.Key == "" {
		return content, err
	}
	// A renamed file keeps its page id, and loses its address.
	again, err := c.client.Describe(ctx, []int64{pageID(image.Key)}, image.Group)
	if err != nil {
		return nil, err
	}
	return c.download(ctx, again[0].URL)
}

func (c crawl) download(ctx context.Context, address string) ([]byte, error) {
	if address == "" {
		return nil, source.ImageError{Err: fs.ErrNotExist, Dropped: drop.MissingImage}
	}
	content, err := c.client.Download(ctx, address)
	reason := photo.DropReason(err)
	if errors.Is(err, wikimedia.ErrForeignHost) {
		reason = drop.ForbiddenPath
	}
	if reason != "" || errors.Is(err, wikimedia.ErrUnanswered) {
		return nil, source.ImageError{Err: err, Dropped: reason}
	}
	return content, err
}

func (c crawl) LocatePortraits(ctx context.Context, names []string) ([]string, error) {
	return c.client.Portraits(ctx, names)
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
