package activities_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"waldo/activities"
	"waldo/internal/servers/heartbeat"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/testenv/testservers"
)

// Progress is looked for once a second, so this is the shortest limit that tells the cases apart.
const stall = 1500 * time.Millisecond

func intercepted(around *activities.Interceptor, work func(context.Context) error) error {
	environment := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	environment.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{around}})
	environment.RegisterActivityWithOptions(work, activity.RegisterOptions{Name: "Work"})
	_, err := environment.ExecuteActivity("Work")
	return err
}

func TestWorkThatMakesProgressOrWaitsOutlastsTheStallLimit(t *testing.T) {
	t.Parallel()
	rows, blobs := testservers.Catalog(t), testservers.Blobs(t)
	var all sync.WaitGroup
	for name, step := range map[string]func(context.Context) error{
		"reporting": func(ctx context.Context) error { heartbeat.Report(ctx, 1); return ctx.Err() },
		"querying":  func(ctx context.Context) error { _, err := rows.Collections(ctx); return err },
		"storing":   func(ctx context.Context) error { return blobs.Write(ctx, "key", []byte("x")) },
		"waiting":   func(ctx context.Context) error { return source.Sleep(ctx, 3*stall) },
	} {
		all.Go(func() {
			err := intercepted(&activities.Interceptor{Stall: 2 * stall}, func(ctx context.Context) error {
				for end := time.Now().Add(3 * stall); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
					if err := step(ctx); err != nil {
						return err
					}
				}
				return ctx.Err()
			})
			assert.NoError(t, err, name)
		})
	}
	all.Wait()
}

func TestAHungCallIsInterruptedAndTriedAgain(t *testing.T) {
	t.Parallel()
	// This store sends the start of an object, and then nothing.
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/hangs") {
			fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
			return
		}
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Length", "100")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer store.Close()
	config := blob.Config{URL: store.URL + "/bucket", Region: "test", AccessKey: "key", SecretKey: "secret"}
	blobs, err := blob.Open(t.Context(), config, nil)
	require.NoError(t, err)
	var hung atomic.Bool
	around := &activities.Interceptor{Stall: stall, Hung: func(error) { hung.Store(true) }}
	err = intercepted(around, func(ctx context.Context) error {
		_, err := blobs.Get(ctx, "hangs")
		return err
	})
	var failure *temporal.ApplicationError
	require.ErrorAs(t, err, &failure)
	assert.Contains(t, failure.Message(), "no progress")
	assert.False(t, failure.NonRetryable())
	assert.False(t, hung.Load())
}

func TestACallThatCannotBeInterruptedIsReported(t *testing.T) {
	t.Parallel()
	reported := make(chan error, 1)
	around := &activities.Interceptor{Stall: stall, Hung: func(err error) { reported <- err }}
	var report error
	_ = intercepted(around, func(context.Context) error {
		report = <-reported
		return nil
	})
	assert.ErrorContains(t, report, "Work is hung")
}

func TestAFullDiskStopsWorkBeforeAndAfterItStarts(t *testing.T) {
	t.Parallel()
	var full atomic.Bool
	around := &activities.Interceptor{CheckRoom: func() error {
		if full.Load() {
			return errors.New("the disk is full")
		}
		return nil
	}}
	starts := 0
	for range 2 {
		err := intercepted(around, func(ctx context.Context) error {
			starts++
			full.Store(true)
			<-ctx.Done()
			return ctx.Err()
		})
		var failure *temporal.ApplicationError
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, "the disk is full", failure.Message())
		assert.True(t, failure.NonRetryable())
	}
	assert.Equal(t, 1, starts)
}
