package wikimedia

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"

	"waldo/internal/photo"
)

// ErrForeignHost marks media that is not on an allowed host.
var ErrForeignHost = errors.New("the media is on a host that is not allowed")

// Download fetches an image. It gives fs.ErrNotExist where the site has none at that address.
func (c *Client) Download(ctx context.Context, address string) ([]byte, error) {
	const (
		mostRedirects = 5
		// Answers already on their way when the budget runs out still count, so some of it is left unspent.
		headroom = 0.9
	)
	l := lane{name: "media", slots: c.Site.Limits.MediaConnections, mostBytes: photo.MaxBytes}
	if megabits := c.Site.Limits.MediaMegabits; megabits > 0 {
		l.perByte = 8e3 / (megabits * headroom)
	}
	// MediaWiki may leave the scheme out.
	at, err := url.Parse(c.Site.CommonsURL)
	if err != nil {
		return nil, err
	}
	for range mostRedirects {
		at, err = at.Parse(address)
		if err != nil || !c.Site.servesMedia(at) {
			return nil, ErrForeignHost
		}
		var got answer
		err := c.exchange(ctx, l, func(ctx context.Context) (*http.Request, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
			if err == nil {
				request.Header.Set("Accept-Encoding", "identity")
			}
			return request, err
		}, func(a answer) error {
			got = a
			return nil
		})
		address = got.header.Get("Location")
		switch {
		case errors.Is(err, errTooLong):
			return nil, photo.ErrTooLarge
		case err != nil:
			return nil, err
		case got.status == http.StatusOK:
			return got.body, nil
		case got.status == http.StatusNotFound || got.status == http.StatusGone:
			return nil, fs.ErrNotExist
		case got.status/100 != 3:
			return nil, fmt.Errorf("%w with the image: status %d", ErrUnanswered, got.status)
		}
	}
	return nil, fmt.Errorf("%w with the image: over %d redirects", ErrUnanswered, mostRedirects)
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
