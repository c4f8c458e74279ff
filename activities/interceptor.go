package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"waldo/internal/servers/heartbeat"
	"waldo/internal/servers/metrics"
)

// Interceptor makes every activity heartbeat, measures it, and stops the retries of errors that cannot pass.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
	FailureLevel slog.Level
}

// InterceptActivity wraps one execution.
func (i *Interceptor) InterceptActivity(
	_ context.Context,
	next interceptor.ActivityInboundInterceptor,
) interceptor.ActivityInboundInterceptor {
	return &execution{interceptor.ActivityInboundInterceptorBase{Next: next}, i.FailureLevel}
}

type execution struct {
	interceptor.ActivityInboundInterceptorBase
	failureLevel slog.Level
}

func (e *execution) ExecuteActivity(ctx context.Context, input *interceptor.ExecuteActivityInput) (any, error) {
	info, started := activity.GetInfo(ctx), time.Now()
	running := metrics.ActivitiesRunning.WithLabelValues(info.TaskQueue)
	running.Inc()
	defer running.Dec()
	ctx, stop := heartbeating(ctx, info.HeartbeatTimeout)
	defer stop()

	result, err := e.Next.ExecuteActivity(ctx, input)
	outcome, level := "retried", e.failureLevel
	switch {
	case err == nil:
		outcome, level = "done", slog.LevelDebug
	case isPermanent(err):
		outcome, err = "failed", temporal.NewNonRetryableApplicationError(err.Error(), Permanent, nil)
	case ctx.Err() != nil:
		outcome, level = "interrupted", slog.LevelDebug
	}
	seconds := time.Since(started).Seconds()
	metrics.ActivitySeconds.WithLabelValues(info.TaskQueue, info.ActivityType.Name, outcome).Observe(seconds)
	slog.Log(ctx, level, "activity "+outcome, "workflow", info.WorkflowExecution.ID, "activity", info.ActivityType.Name,
		"attempt", info.Attempt, "seconds", seconds, "error", err)
	return result, err
}

// report sets what an activity's next heartbeat says.
func report(ctx context.Context, position any) { heartbeat.Report(ctx, position) }

// heartbeating keeps an activity alive: waiting for a core or for the request budget must not look like death.
func heartbeating(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	ctx, tracker := heartbeat.Track(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		var sent *any
		for sentAt := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			// Each heartbeat is a write for Temporal, so one with no news waits.
			if silence, position := time.Since(sentAt), tracker.Position(); silence > timeout {
				cancel(errors.New("the process was suspended, and another has the work by now"))
			} else if position != sent || silence > timeout/5 {
				sent, sentAt = position, time.Now()
				activity.RecordHeartbeat(ctx, position)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
