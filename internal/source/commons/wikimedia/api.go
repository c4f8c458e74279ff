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

	"waldo/internal/source/fetch/paced"
)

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

// blank reports whether the reply has nothing that any request of the API gets.
func (r reply) blank() bool {
	return r.Complete == nil && r.Continue == nil && r.Query.Pages == nil && r.Entities == nil
}

// cursor is where the reply says to go on, or nil.
func (r reply) cursor() Cursor {
	if len(r.Continue) == 0 {
		return nil
	}
	cursor := Cursor{}
	for name, value := range r.Continue {
		cursor[name] = string(value)
	}
	return cursor
}

type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// An object is a JSON object, which PHP writes as [] when it is empty.
type object[T any] map[string]T

func (o *object[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		*o = object[T]{}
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
	const longestQuery = 2000
	parameters = maps.Clone(parameters)
	parameters.Set("format", "json")
	parameters.Set("formatversion", "2")
	// Wikidata's lag includes its query service's, which would block a reader for hours.
	if endpoint == c.Site.CommonsURL {
		parameters.Set("maxlag", "5")
	}
	query := parameters.Encode()
	request := paced.Request{URL: endpoint + "?" + query, Header: http.Header{}}
	if len(query) > longestQuery {
		request.URL, request.Form = endpoint, query
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	err = c.HTTP.Do(ctx, c.Site.APILane(c.budget), request, func(answer paced.Answer) (err error) {
		r, err = decodeReply(answer)
		// Taken at its word, it would say that every page is missing.
		if err == nil && r.blank() {
			return &paced.TransientError{Err: errors.New("the answer is empty")}
		}
		return err
	})
	// One such answer may be a stray, but a site that gives them every time wants the crawl to stop.
	status, _ := errors.AsType[paced.StatusError](err)
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return r, fmt.Errorf("%w with %w; check --contact and --token", ErrRefused, status)
	}
	return r, err
}

func decodeReply(answer paced.Answer) (r reply, err error) {
	if err := answer.Failure(); err != nil {
		return r, err
	}
	if err := json.Unmarshal(answer.Body, &r); err != nil {
		return r, &paced.TransientError{Err: fmt.Errorf("the answer is not the API's JSON: %w", err)}
	}
	if r.Error == nil {
		return r, nil
	}
	switch cause := fmt.Errorf("the error %q", r.Error.Code); {
	case r.Error.Code == "maxlag" || r.Error.Code == "ratelimited":
		return r, &paced.TransientError{Err: cause, Busy: true, Wait: answer.RetryAfter()}
	case r.Error.Code == "readonly" || strings.HasPrefix(r.Error.Code, "internal_api_error"):
		return r, &paced.TransientError{Err: cause}
	default:
		return r, r.Error
	}
}

// Ping checks that both addresses are APIs that take this client's requests. One that asks it to wait passes, since
// later requests wait as long as they must.
func (c *Client) Ping(ctx context.Context) error {
	for _, endpoint := range []string{c.Site.CommonsURL, c.Site.WikidataURL} {
		if err := c.withAttempts(4).probe(ctx, endpoint); err != nil && !paced.IsBusy(err) {
			return fmt.Errorf("%s: %w", endpoint, err)
		}
	}
	return nil
}

// probe makes the lightest request that one of the two APIs takes.
func (c *Client) probe(ctx context.Context, endpoint string) error {
	parameters := url.Values{"action": {"query"}, "meta": {"siteinfo"}}
	if endpoint == c.Site.WikidataURL {
		parameters = url.Values{"action": {"wbgetentities"}, "ids": {human}, "props": {"info"}}
	}
	_, err := c.call(ctx, endpoint, parameters)
	if hasCode(err, "no-such-entity") {
		return nil
	}
	return err
}

func joinIDs(prefix string, ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = prefix + strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, "|")
}
