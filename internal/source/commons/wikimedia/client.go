package wikimedia

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/source/fetch/paced"
)

// ErrRefused marks an answer that asking again would not change.
var ErrRefused error = source.PermanentError{Err: errors.New("the site refused the request")}

// DefaultRetryPolicy follows Wikimedia's robot policy.
var DefaultRetryPolicy = paced.RetryPolicy{Attempts: 6, Backoff: 5 * time.Second, Stall: time.Minute}

// A Client is safe for concurrent use.
type Client struct {
	Site   Site
	HTTP   paced.Client
	Keep   drop.Keep // the filters that drop no file
	token  string
	budget paced.Budget
}

var transport = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	return transport
}()

// NewClient reads a site. The token, which may be empty, goes only to the two APIs.
func NewClient(site Site, token string, budget paced.Budget) (*Client, error) {
	if err := site.Check(token != ""); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	sender := paced.Client{Transport: transport, Retry: DefaultRetryPolicy, Contact: site.Contact}
	return &Client{Site: site, HTTP: sender, token: token, budget: budget}, nil
}

// withAttempts gives a copy that tries each request at most so often.
func (c *Client) withAttempts(attempts int) *Client {
	brief := *c
	brief.HTTP.Retry.Attempts = min(attempts, c.HTTP.Retry.Attempts)
	return &brief
}
