package paced

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
)

// A Router gives the lane for an address, or the reason not to ask for it. It sees every hop of a redirect.
type Router func(*url.URL) (Lane, error)

// Image downloads an image. What concerns that image alone is a [source.ImageError], with a verdict only where trying
// again could not help. A 404, an empty answer and a page of text all could pass, so they get none.
func (c Client) Image(ctx context.Context, address *url.URL, route Router) (Answer, error) {
	answer, err := c.follow(ctx, address, route)
	switch {
	case errors.Is(err, ErrForbidden):
		err = source.ImageError{Err: err, Dropped: drop.ForbiddenPath}
	case errors.Is(err, ErrTooLong):
		err = source.ImageError{Err: err, Dropped: drop.OversizedImage}
	case errors.Is(err, ErrUnanswered) || errors.Is(err, ErrPaused):
		err = source.ImageError{Err: err}
	case err == nil && answer.Status == http.StatusGone:
		err = source.ImageError{Err: StatusError(answer.Status), Dropped: drop.MissingImage}
	}
	return answer, err
}

func (c Client) follow(ctx context.Context, address *url.URL, route Router) (answer Answer, err error) {
	const mostRedirects = 5
	for range mostRedirects + 1 {
		lane, err := route(address)
		if err != nil {
			return Answer{}, err
		}
		request := Request{URL: address.String(), Header: http.Header{"Accept-Encoding": {"identity"}}}
		err = c.Do(ctx, lane, request, func(a Answer) error {
			answer = a
			return a.imageFailure()
		})
		if err != nil || !answer.redirects() {
			return answer, err
		}
		address, err = address.Parse(answer.Header.Get("Location"))
		if err != nil {
			return Answer{}, fmt.Errorf("%w: it redirects to a malformed one", ErrForbidden)
		}
	}
	return Answer{}, fmt.Errorf("%w with the image: over %d redirects", ErrUnanswered, mostRedirects)
}

func (a Answer) redirects() bool { return a.Status/100 == 3 && a.Header.Get("Location") != "" }

func (a Answer) imageFailure() error {
	// Wikimedia's thumbnailer says this, with status 429, of one file that it has failed to render.
	const unrenderable = "thumbnail requests for failing image"
	// An empty body counts as text too.
	isText := strings.HasPrefix(http.DetectContentType(a.Body), "text/")
	isDrawing := strings.HasPrefix(a.Header.Get("Content-Type"), "image/svg")
	switch {
	case a.redirects() || a.Status == http.StatusGone:
		return nil
	case a.Status == http.StatusTooManyRequests && bytes.Contains(a.Body, []byte(unrenderable)):
		return &TransientError{Err: errors.New("it cannot render this image")}
	case a.Status == http.StatusOK && isText && !isDrawing:
		return &TransientError{Err: errors.New("it sent text or nothing in place of the image")}
	default:
		return a.Failure()
	}
}
