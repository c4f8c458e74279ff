package wikimedia

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// BatchSize is the most titles or ids that one request may name.
const BatchSize = 50

// An apiError comes with status 200. Its text may hold a title, so it is left out.
type apiError struct {
	Code string `json:"code"`
	ID   string `json:"id"`
}

func (e *apiError) Error() string { return fmt.Sprintf("%s with the error %q", ErrRefused, e.Code) }
func (e *apiError) Unwrap() error { return ErrRefused }

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && failure.Code == code
}

// A reply is an answer of the Action API.
type reply struct {
	Error    *apiError            `json:"error"`
	Continue map[string]looseText `json:"continue"`
	Complete json.RawMessage      `json:"batchcomplete"`
	Query    struct {
		Pages      pageList `json:"pages"`
		Normalized []rename `json:"normalized"`
		Redirects  []rename `json:"redirects"`
	} `json:"query"`
	Entities object[entity] `json:"entities"`
}

type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// An object is a JSON object, which PHP writes as [] when it is empty.
type object[T any] map[string]T

func (o *object[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return nil
	}
	return json.Unmarshal(data, (*map[string]T)(o))
}

// looseText is a string or a number.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		*t = looseText(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// call makes one API request.
func (c *Client) call(ctx context.Context, endpoint string, parameters url.Values) (r reply, err error) {
	const (
		longestQuery = 2000
		// Requests do not arrive as evenly as they leave.
		headroom = 1.02
	)
	parameters = maps.Clone(parameters)
	parameters.Set("format", "json")
	parameters.Set("formatversion", "2")
	// Wikidata's lag includes its query service's, which would block a reader for hours.
	if endpoint == c.Site.CommonsURL {
		parameters.Set("maxlag", "5")
	}
	l := lane{name: "api", slots: c.Site.Limits.APIConnections, mostBytes: 64 << 20}
	if rate := c.Site.Limits.RequestsPerMinute; rate > 0 {
		l.spacing, l.slowPause = time.Duration(headroom*float64(time.Minute)/float64(rate)), 5*time.Second
	}
	query := parameters.Encode()
	err = c.exchange(ctx, l, func(ctx context.Context) (*http.Request, error) {
		method, address, body := http.MethodGet, endpoint+"?"+query, ""
		if len(query) > longestQuery {
			method, address, body = http.MethodPost, endpoint, query
		}
		request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		if body != "" {
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		if c.token != "" {
			request.Header.Set("Authorization", "Bearer "+c.token)
		}
		return request, nil
	}, func(got answer) (err error) {
		r, err = decodeReply(got)
		return err
	})
	return r, err
}

func decodeReply(got answer) (reply, error) {
	var r reply
	switch {
	case got.status == http.StatusUnauthorized || got.status == http.StatusForbidden:
		return r, fmt.Errorf("%w with status %d; check --contact and --token", ErrRefused, got.status)
	case got.status != http.StatusOK:
		return r, fmt.Errorf("%w with status %d; check that the address is an api.php", ErrRefused, got.status)
	}
	if err := json.Unmarshal(got.body, &r); err != nil {
		return r, &transientError{cause: fmt.Errorf("the answer is not the API's JSON: %w", err)}
	}
	if r.Error == nil {
		return r, nil
	}
	switch cause := fmt.Errorf("the error %q", r.Error.Code); {
	case r.Error.Code == "maxlag" || r.Error.Code == "ratelimited":
		return r, &transientError{cause: cause, busy: true, wait: retryAfter(got.header)}
	case r.Error.Code == "readonly" || strings.HasPrefix(r.Error.Code, "internal_api_error"):
		return r, &transientError{cause: cause}
	default:
		return r, r.Error
	}
}

// Ping checks that both addresses are APIs that take this client's requests.
func (c *Client) Ping(ctx context.Context) error {
	brief := *c
	brief.Retry.Attempts = 3
	_, err := brief.call(ctx, c.Site.CommonsURL, url.Values{"action": {"query"}, "meta": {"siteinfo"}})
	if err != nil {
		return fmt.Errorf("%s: %w", c.Site.CommonsURL, err)
	}
	oneItem := url.Values{"action": {"wbgetentities"}, "ids": {human}, "props": {"info"}}
	_, err = brief.call(ctx, c.Site.WikidataURL, oneItem)
	if err != nil && !hasCode(err, "no-such-entity") {
		return fmt.Errorf("%s: %w", c.Site.WikidataURL, err)
	}
	return nil
}

func joinIDs(prefix string, ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = prefix + strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, "|")
}
