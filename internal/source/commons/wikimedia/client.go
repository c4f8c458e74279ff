package wikimedia

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"time"

	"waldo/internal/servers/metrics"
	"waldo/internal/source"
)

// A Budget paces requests across every worker. A lane is a kind of request with limits of its own.
type Budget interface {
	// Enter waits for one of the lane's slots (zero slots are unlimited), for its next start time, and for the end of
	// any pause. The start time then moves on by spacing. The slot is held until leave is called.
	Enter(ctx context.Context, lane string, slots int, spacing time.Duration) (leave func(), err error)
	// Delay moves the lane's next start time on, and says how far off it now is.
	Delay(ctx context.Context, lane string, by time.Duration) (time.Duration, error)
	// Pause stops every lane from starting a request for a while.
	Pause(ctx context.Context, length time.Duration) error
}

// ErrRefused marks an answer that asking again would not change.
var ErrRefused error = source.PermanentError{Err: errors.New("the site refused the request")}

// ErrUnanswered marks a request that the site failed every time, for reasons that could pass.
var ErrUnanswered = errors.New("the site did not answer")

// RetryPolicy says how a client meets failure.
type RetryPolicy struct {
	Attempts int
	Backoff  time.Duration // the first wait where the site names none; it doubles
	Stall    time.Duration // the longest silence in an answer
}

// DefaultRetryPolicy follows Wikimedia's robot policy.
var DefaultRetryPolicy = RetryPolicy{Attempts: 6, Backoff: 5 * time.Second, Stall: time.Minute}

// A Client is safe for concurrent use.
type Client struct {
	Site   Site
	Retry  RetryPolicy
	token  string
	budget Budget
}

// NewClient reads a site. The token, which may be empty, goes only to the two APIs.
func NewClient(site Site, token string, budget Budget) (*Client, error) {
	if err := site.Check(token != ""); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return &Client{Site: site, Retry: DefaultRetryPolicy, token: token, budget: budget}, nil
}

// Each hop of a redirect must be checked and paid for, so the HTTP client follows none.
var httpClient = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}()

// A lane is a kind of request.
type lane struct {
	name      string
	slots     int
	spacing   time.Duration
	perByte   float64 // nanoseconds
	mostBytes int64
	slowPause time.Duration // the wait after an answer that took over a second
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// A transientError is a failure that could pass.
type transientError struct {
	cause error
	// busy means that the site asked everyone to wait: for wait, or for the backoff if it named no time.
	busy bool
	wait time.Duration
}

func (s *transientError) Error() string { return s.cause.Error() }

var errTooLong = errors.New("the answer is too long")

// exchange sends a request until accept takes its answer or gives an error that is no transientError.
func (c *Client) exchange(
	ctx context.Context,
	l lane,
	build func(context.Context) (*http.Request, error),
	accept func(answer) error,
) error {
	for attempt := 1; ; attempt++ {
		backoff := c.Retry.Backoff << (attempt - 1)
		err := c.attempt(ctx, l, build, accept, backoff)
		failure, passing := errors.AsType[*transientError](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !passing:
			return err
		case attempt == c.Retry.Attempts:
			return fmt.Errorf("%w in %d attempts: %w", ErrUnanswered, attempt, failure.cause)
		case !failure.busy:
			// A lone fault says nothing of the site's load, so only this request waits, and less.
			if err := source.Sleep(ctx, backoff/10); err != nil {
				return err
			}
		}
	}
}

func (c *Client) attempt(
	ctx context.Context,
	l lane,
	build func(context.Context) (*http.Request, error),
	accept func(answer) error,
	backoff time.Duration,
) error {
	leave, err := c.budget.Enter(ctx, l.name, l.slots, l.spacing)
	if err != nil {
		return err
	}
	// Waits are recorded before the slot is given up, so that its next holder sees them.
	defer leave()
	started := time.Now()
	got, err := c.send(ctx, l, build)
	metrics.SiteRequests.WithLabelValues(l.name, strconv.Itoa(got.status)).Inc()
	metrics.SiteBytes.WithLabelValues(l.name).Add(float64(len(got.body)))
	if err == nil {
		err = accept(got)
	}
	if failure, ok := errors.AsType[*transientError](err); ok && failure.busy {
		if failure.wait == 0 {
			failure.wait = backoff
		}
		if err := c.budget.Pause(ctx, failure.wait); err != nil {
			return err
		}
	}
	if l.slowPause > 0 && time.Since(started) > time.Second {
		if _, err := c.budget.Delay(ctx, l.name, l.slowPause); err != nil {
			return err
		}
	}
	return err
}

func (c *Client) send(ctx context.Context, l lane, build func(context.Context) (*http.Request, error)) (answer, error) {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Retry.Stall, func() { cancel(errors.New("the answer stalled")) })
	defer watchdog.Stop()
	request, err := build(watched)
	if err != nil {
		return answer{}, fmt.Errorf("%w: its address is malformed", ErrRefused)
	}
	request.Header.Set("User-Agent", fmt.Sprintf("waldo/1 (%s) %s", c.Site.Contact, "Go/"+runtime.Version()[2:]))
	response, err := httpClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return answer{}, &transientError{cause: failure.Err}
	}
	defer response.Body.Close()

	got := answer{status: response.StatusCode, header: response.Header}
	switch cause := errors.New(response.Status); {
	case got.status == http.StatusTooManyRequests || got.status == http.StatusServiceUnavailable:
		return got, &transientError{cause: cause, busy: true, wait: retryAfter(got.header)}
	case got.status >= 500 || got.status == http.StatusRequestTimeout:
		return got, &transientError{cause: cause}
	case response.ContentLength > l.mostBytes:
		return got, errTooLong
	}
	got.body, err = c.receive(ctx, l, response, watchdog)
	return got, err
}

// receive reads a body, paying for its bytes as they come.
func (c *Client) receive(ctx context.Context, l lane, response *http.Response, watchdog *time.Timer) ([]byte, error) {
	const instalment = 512 << 10
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	for {
		watchdog.Reset(c.Retry.Stall)
		count, readErr := body.ReadFrom(io.LimitReader(response.Body, instalment))
		watchdog.Stop()
		var wait time.Duration
		if l.perByte > 0 {
			var err error
			wait, err = c.budget.Delay(ctx, l.name, time.Duration(float64(count)*l.perByte))
			if err != nil {
				return nil, err
			}
		}
		switch {
		case readErr != nil:
			return nil, &transientError{cause: readErr}
		case int64(body.Len()) > l.mostBytes:
			return nil, errTooLong
		case count < instalment:
			return body.Bytes(), nil
		}
		if err := source.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// retryAfter reads seconds, which may have a fraction, or a date. It is zero where there is neither.
func retryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), longest)
	}
	return 0
}
