package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"waldo/internal/servers/heartbeat"
)

// Tests shorten these.
var (
	stallTimeout = time.Minute
	retryPause   = time.Second
)

// fruitlessAttempts is how many attempts may add nothing to a file before its download fails.
const fruitlessAttempts = 3

var errStalled = errors.New("the server stopped sending")

// download puts a file at path, whole or not at all. What a failure leaves beside it is continued by the next call.
func download(ctx context.Context, model Model, file, path string) error {
	if offline, _ := strconv.ParseBool(os.Getenv("HF_HUB_OFFLINE")); offline {
		return fmt.Errorf("%w, as HF_HUB_OFFLINE says", ErrOffline)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "..", "..", "waldo.lock"))
	defer lock.Close()
	stopWaiting := heartbeat.Waiting(ctx)
	_, err := lock.TryLockContext(ctx, 200*time.Millisecond)
	stopWaiting()
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		return nil
	}

	slog.Info("downloading", "model", model.Name, "file", file)
	endpoint := cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")
	t := transfer{
		address: strings.Join([]string{endpoint, model.Name, "resolve", model.Revision, file}, "/"),
		// Only a checksum can show that two parts are of the same file.
		resumable: model.Files[file] != "",
	}
	t.partial, err = os.OpenFile(path+".part", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer t.partial.Close()
	if err := t.complete(ctx, model.Files[file]); err != nil {
		return err
	}
	if err := t.partial.Sync(); err != nil {
		return err
	}
	return os.Rename(t.partial.Name(), path)
}

// A transfer appends a remote file to a partial one.
type transfer struct {
	address   string
	resumable bool
	partial   *os.File
	resumed   bool // the content comes from more than one answer
}

// complete tries for as long as the file grows.
func (t *transfer) complete(ctx context.Context, checksum string) error {
	var longest int64
	for failures := 0; ; {
		err := t.attempt(ctx)
		if err == nil {
			err = verifyFile(t.partial.Name(), checksum)
			if err == nil {
				return nil
			}
			if err := t.partial.Truncate(0); err != nil {
				return err
			}
			// The earlier part may be what is wrong.
			if t.resumed {
				err = errors.New("the parts of the download do not fit together")
			}
		}
		if size := t.size(); size > longest {
			longest = size
		} else {
			failures++
		}
		if failures == fruitlessAttempts || errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOffline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func (t *transfer) size() int64 {
	size, _ := t.partial.Seek(0, io.SeekEnd)
	return size
}

// attempt asks for the rest of the file.
func (t *transfer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer stall.Stop()

	response, err := t.request(ctx)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	t.resumed = response.StatusCode != http.StatusOK
	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable:
		return nil // All of it is here already.
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w: %s; if the server wants a login, set HF_TOKEN", ErrUnavailable, response.Status)
	case status == http.StatusNotFound, status == http.StatusGone:
		return fmt.Errorf("%w: %s", ErrUnavailable, response.Status)
	case status != http.StatusOK && status != http.StatusPartialContent:
		return errors.New(response.Status)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return errors.New("the answer is a web page, perhaps from a proxy")
	case !t.resumed:
		if err := t.partial.Truncate(0); err != nil {
			return err
		}
	}
	_, err = io.Copy(t.partial, notifyingReader{response.Body, func() {
		stall.Reset(stallTimeout)
		heartbeat.Progress(ctx)
	}})
	return err
}

func (t *transfer) request(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.address, nil)
	if err != nil {
		return nil, err
	}
	// net/http leaves this header out when it follows a redirect to another domain.
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if size := t.size(); size > 0 && t.resumable {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", size))
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && (failure.Op == "dial" || failure.Op == "proxyconnect") {
		return nil, fmt.Errorf("%w: %w", ErrOffline, err)
	}
	return response, err
}

type notifyingReader struct {
	io.Reader
	onRead func()
}

func (r notifyingReader) Read(p []byte) (int, error) {
	defer r.onRead()
	return r.Reader.Read(p)
}
