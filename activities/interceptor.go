package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"waldo/internal/servers/metrics"
)

// Interceptor makes every activity heartbeat, measures it, and stops the retries of errors that cannot pass.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
	FailureLevel slog.Level
	// Stall is how long a first attempt may make no progress before it is interrupted. Zero is no limit.
	Stall time.Duration
	// Hung is called if an activity is still running as long again after that. It is needed if Stall is set.
	Hung func(error)
	// CheckRoom, if set, is called before and during each activity. Its error ends the workflow.
	CheckRoom func() error
}

// InterceptActivity wraps one execution.
func (i *Interceptor) InterceptActivity(
	_ context.Context,
	next interceptor.ActivityInboundInterceptor,
) interceptor.ActivityInboundInterceptor {
	return &execution{interceptor.ActivityInboundInterceptorBase{Next: next}, i}
}

func (i *Interceptor) checkRoom() error {
	if i.CheckRoom == nil {
		return nil
	}
	if err := i.CheckRoom(); err != nil {
		return temporal.NewNonRetryableApplicationError(err.Error(), Permanent, nil)
	}
	return nil
}

type execution struct {
	interceptor.ActivityInboundInterceptorBase
	settings *Interceptor
}

func (e *execution) ExecuteActivity(ctx context.Context, input *interceptor.ExecuteActivityInput) (any, error) {
	info, started := activity.GetInfo(ctx), time.Now()
	running := metrics.ActivitiesRunning.WithLabelValues(info.TaskQueue)
	running.Inc()
	defer running.Dec()
	if err := e.settings.checkRoom(); err != nil {
		return nil, err
	}
	ctx, returned := e.settings.heartbeating(ctx)
	defer returned()

	result, err := e.Next.ExecuteActivity(ctx, input)
	outcome, level := "retried", e.settings.FailureLevel
	switch {
	case err == nil:
		outcome, level = "done", slog.LevelDebug
	case temporal.IsApplicationError(context.Cause(ctx)):
		outcome, err = "failed", context.Cause(ctx)
	case errors.Is(context.Cause(ctx), errStalled):
		err = context.Cause(ctx)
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
