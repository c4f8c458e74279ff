package wikimedia

import (
	"context"
	"fmt"
	"net/url"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/fetch/paced"
)

var errForeignHost = fmt.Errorf("%w: the media is on another host than the site's", paced.ErrForbidden)

// Download fetches an image. What concerns that image alone is a [source.ImageError].
func (c *Client) Download(ctx context.Context, address string) ([]byte, error) {
	site, err := url.Parse(c.Site.CommonsURL)
	if err != nil {
		return nil, err
	}
	// MediaWiki may leave the scheme out.
	at, err := site.Parse(address)
	if err != nil {
		return nil, source.ImageError{Err: errForeignHost, Dropped: drop.ForbiddenPath}
	}
	answer, err := c.HTTP.Image(ctx, at, func(hop *url.URL) (paced.Lane, error) {
		if !c.Site.servesMedia(hop) {
			return paced.Lane{}, errForeignHost
		}
		return c.Site.MediaLane(c.budget), nil
	})
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}

// Wikimedia renders thumbnails at these widths only.
var standardWidths = []int{20, 40, 60, 120, 250, 330, 500, 960, 1280}

// The widest thumbnails that are fetched.
const (
	PhotoWidth    = 1280
	PortraitWidth = 500
)

// ThumbnailWidth is the widest standard width, up to most, that is narrower than the file: at any other, the site
// would hand over the original, which it throttles far harder. It is zero for a file too small to have a thumbnail.
func ThumbnailWidth(fileWidth, most int) int {
	best := 0
	for _, width := range standardWidths {
		if width < fileWidth && width <= most {
			best = width
		}
	}
	return best
}
