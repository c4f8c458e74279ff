// Package paced sends HTTP requests within a budget, and tries again after faults that could pass.
//
// Its errors never hold an address, because they end up in workflow histories, which cannot forget a person.
package paced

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

	"waldo/internal/servers/heartbeat"
	"waldo/internal/servers/metrics"
	"waldo/internal/source"
)

var (
	// ErrUnanswered marks a request that failed every time, for reasons that could pass.
	ErrUnanswered = errors.New("the site did not answer")
	// ErrTooLong marks an answer past its lane's limit.
	ErrTooLong = errors.New("the answer is too long")
	// ErrForbidden marks an address that may not be asked. It is final, also when a dialer gives it.
	ErrForbidden = errors.New("the address is not allowed")
)

// A RetryPolicy says how a client meets failure.
type RetryPolicy struct {
	Attempts int
	Backoff  time.Duration // the first pause where the site names none; it doubles
	Stall    time.Duration // the longest silence in an answer
}

// A TransientError is the failure of one attempt, which could pass.
type TransientError struct {
	Err error
	// Busy means that the site asked everyone to wait: for Wait, or for the backoff if it named no time.
	Busy bool
	Wait time.Duration
}

func (e *TransientError) Error() string { return e.Err.Error() }
func (e *TransientError) Unwrap() error { return e.Err }

// IsBusy reports whether a request last failed because the site asked everyone to wait.
func IsBusy(err error) bool {
	failure, ok := errors.AsType[*TransientError](err)
	return ok && failure.Busy
}

// A Client is safe for concurrent use. It follows no redirect by itself, since each hop must be checked and paid for.
type Client struct {
	Transport http.RoundTripper
	Retry     RetryPolicy
	Contact   string // goes in the User-Agent
	// Observe, if set, is told how long each attempt took.
	Observe func(time.Duration)
}

// A Request is a GET, or with a form a POST.
type Request struct {
	URL    string
	Form   string
	Header http.Header
}

// An Answer has been read to its end. Of a body whose status is not 200, only the start is kept.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Failure is nil for status 200, and otherwise a [TransientError]: proxies and caches give stray answers of any status.
func (a Answer) Failure() error {
	if a.Status == http.StatusOK {
		return nil
	}
	busy := a.Status == http.StatusTooManyRequests || a.Status == http.StatusServiceUnavailable
	return &TransientError{Err: StatusError(a.Status), Busy: busy, Wait: a.RetryAfter()}
}

// A StatusError is an answer's status.
type StatusError int

func (e StatusError) Error() string { return fmt.Sprintf("status %d", int(e)) }

// RetryAfter reads seconds, which may have a fraction, or a date. It is zero where there is neither.
func (a Answer) RetryAfter() time.Duration {
	const longest = 24 * time.Hour
	value := a.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), longest)
	}
	return 0
}

// Do sends a request until accept takes its answer, or gives an error that is no [TransientError].
func (c Client) Do(ctx context.Context, lane Lane, request Request, accept func(Answer) error) error {
	for attempt := 1; ; attempt++ {
		backoff := c.Retry.Backoff << (attempt - 1)
		err := c.attempt(ctx, lane, request, accept, backoff)
		failure, transient := errors.AsType[*TransientError](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !transient:
			return err
		case attempt >= c.Retry.Attempts:
			return fmt.Errorf("%w in %d attempts: %w", ErrUnanswered, attempt, failure)
		case !failure.Busy:
			// A lone fault says nothing of the site's load, so only this request waits, and less.
			if err := source.Sleep(ctx, backoff/10); err != nil {
				return err
			}
		}
	}
}

func (c Client) attempt(
	ctx context.Context, lane Lane, request Request, accept func(Answer) error, backoff time.Duration,
) error {
	leave, err := lane.Budget.Enter(ctx, lane)
	if err != nil {
		return err
	}
	// Waits are recorded before the slot is given up, so that its next holder sees them.
	defer leave()
	started := time.Now()
	answer, err := c.send(ctx, lane, request)
	took := time.Since(started)
	metrics.SiteRequests.WithLabelValues(lane.Name, strconv.Itoa(answer.Status)).Inc()
	metrics.SiteBytes.WithLabelValues(lane.Name).Add(float64(len(answer.Body)))
	if c.Observe != nil {
		c.Observe(took)
	}
	if err == nil {
		err = accept(answer)
	}
	if failure, ok := errors.AsType[*TransientError](err); ok && failure.Busy {
		if err := lane.pause(ctx, failure.Wait, backoff); err != nil {
			return err
		}
	}
	if lane.SlowPause > 0 && took > Slow {
		if _, err := lane.Budget.Delay(ctx, lane.Name, lane.SlowPause); err != nil {
			return err
		}
	}
	return err
}

func (l Lane) pause(ctx context.Context, asked, backoff time.Duration) error {
	name, length := l.Name, asked
	if l.PausesAll {
		name = ""
	}
	if asked == 0 {
		length = backoff
	}
	return l.Budget.Pause(ctx, name, length)
}

func (c Client) send(ctx context.Context, lane Lane, r Request) (Answer, error) {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Retry.Stall, func() { cancel(errors.New("the answer stalled")) })
	defer watchdog.Stop()
	request, err := c.build(watched, r)
	if err != nil {
		return Answer{}, fmt.Errorf("%w: it is malformed", ErrForbidden)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.Transport, CheckRedirect: stay}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if errors.Is(err, ErrForbidden) {
			return Answer{}, failure.Err
		}
		return Answer{}, &TransientError{Err: failure.Err}
	}
	defer response.Body.Close()

	answer := Answer{Status: response.StatusCode, Header: response.Header}
	switch {
	case answer.Status != http.StatusOK:
		// The status is the news, so it stands even if its body is cut.
		answer.Body, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10))
	case response.ContentLength > lane.MostBytes:
		err = ErrTooLong
	default:
		answer.Body, err = c.receive(ctx, lane, response, watchdog)
	}
	return answer, err
}

func (c Client) build(ctx context.Context, r Request) (*http.Request, error) {
	method := http.MethodGet
	if r.Form != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewBufferString(r.Form))
	if err != nil {
		return nil, err
	}
	for name := range r.Header {
		request.Header.Set(name, r.Header.Get(name))
	}
	if r.Form != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	agent := Agent + "/1"
	if c.Contact != "" {
		agent += " (" + c.Contact + ")"
	}
	request.Header.Set("User-Agent", agent+" Go/"+runtime.Version()[2:])
	return request, nil
}

// Agent is the name that sites know this client by.
const Agent = "waldo"

// receive reads a body, paying for its bytes as they come.
func (c Client) receive(ctx context.Context, lane Lane, response *http.Response, watchdog *time.Timer) ([]byte, error) {
	const instalment = 512 << 10
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	// The spacing has already kept the next request back, which pays for the first bytes.
	for owed := -lane.Spacing; ; {
		watchdog.Reset(c.Retry.Stall)
		count, readErr := body.ReadFrom(io.LimitReader(response.Body, instalment))
		watchdog.Stop()
		heartbeat.Progress(ctx)
		if lane.BytesPerSecond > 0 {
			owed += time.Duration(float64(count) / lane.BytesPerSecond * float64(time.Second))
		}
		var wait time.Duration
		if owed > 0 {
			var err error
			wait, err = lane.Budget.Delay(ctx, lane.Name, owed)
			if err != nil {
				return nil, err
			}
			owed = 0
		}
		switch {
		case readErr != nil:
			return nil, &TransientError{Err: readErr}
		case int64(body.Len()) > lane.MostBytes:
			return nil, ErrTooLong
		case count < instalment:
			return body.Bytes(), nil
		}
		if err := source.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}
