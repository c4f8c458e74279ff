// Package activities holds the steps that workflows run. Each takes ids, loads what they name, calls the package that
// has the rule, and stores the result. Running one again changes nothing.
package activities

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"waldo/internal/catalog"
	"waldo/internal/drop"
	"waldo/internal/hub"
	"waldo/internal/photo"
	"waldo/internal/wikimedia"
	"waldo/trainer"
)

// Work is a batch of one mine's files.
type Work struct {
	Mine  int64
	Batch catalog.Batch
}

// Permanent is the type of the application errors that are not retried.
const Permanent = "Permanent"

var errBadSource = errors.New("the source cannot be read")

var permanentErrors = []error{
	errBadSource, catalog.ErrConflict, catalog.ErrNotFound, hub.ErrUnavailable, wikimedia.ErrRefused, trainer.ErrUntrainable,
}

// verdict is the reason for which an error drops a file. It is empty for an error that says nothing of the file.
func verdict(err error) drop.Reason {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return drop.MissingImage
	case errors.Is(err, wikimedia.ErrForeignHost):
		return drop.ForbiddenPath
	case errors.Is(err, photo.ErrTooLarge):
		return drop.OversizedImage
	case errors.Is(err, photo.ErrUnreadable):
		return drop.BrokenImage
	default:
		return ""
	}
}

// Interceptor makes every activity heartbeat, and stops the retries of errors that cannot pass.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
}

// InterceptActivity wraps one execution.
func (*Interceptor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &execution{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type execution struct {
	interceptor.ActivityInboundInterceptorBase
}

type positionKey struct{}

// report sets what an activity's next heartbeat says.
func report(ctx context.Context, position any) {
	if latest, ok := ctx.Value(positionKey{}).(*atomic.Pointer[any]); ok {
		latest.Store(&position)
	}
}

func (e *execution) ExecuteActivity(ctx context.Context, input *interceptor.ExecuteActivityInput) (any, error) {
	var latest atomic.Pointer[any]
	ctx, stop := context.WithCancel(context.WithValue(ctx, positionKey{}, &latest))
	defer stop()
	// Waiting for a core or for the request budget can take long, and must not look like death.
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				activity.RecordHeartbeat(ctx, latest.Load())
			}
		}
	}()
	result, err := e.Next.ExecuteActivity(ctx, input)
	for _, permanent := range permanentErrors {
		if errors.Is(err, permanent) {
			return nil, temporal.NewNonRetryableApplicationError(err.Error(), Permanent, nil)
		}
	}
	return result, err
}
