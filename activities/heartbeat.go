package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"waldo/internal/servers/heartbeat"
)

// report sets what an activity's next heartbeat says.
func report(ctx context.Context, position any) { heartbeat.Report(ctx, position) }

var (
	errSuspended = errors.New("the process was suspended, and another has the work by now")
	errStalled   = errors.New("a call made no progress")
)

// stallLimit doubles with each of the first attempts, so that a call which is only slow gets through in the end.
func (i *Interceptor) stallLimit(attempt int32) time.Duration {
	return i.Stall << min(max(attempt-1, 0), 5)
}

// heartbeating heartbeats for an activity, with its position and its count of steps, for as long as it makes progress
// or is in a declared wait. After that it cancels the context, and Temporal gives the work to another attempt.
func (i *Interceptor) heartbeating(ctx context.Context) (_ context.Context, returned func()) {
	ctx, tracker := heartbeat.Track(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		err := i.beat(ctx, tracker)
		cancel(err)
		if !errors.Is(err, errStalled) {
			return
		}
		// A call in native code ignores its context, and keeps its slot and its core until the process ends.
		select {
		case <-done:
		case <-time.After(i.Stall):
			name := activity.GetInfo(ctx).ActivityType.Name
			i.Hung(fmt.Errorf("%s is hung: %w, and cannot be interrupted", name, err))
		}
	}()
	return ctx, func() {
		close(done)
		cancel(nil)
	}
}

// beat returns when the context ends, or with the reason to end it.
func (i *Interceptor) beat(ctx context.Context, tracker *heartbeat.Tracker) error {
	info := activity.GetInfo(ctx)
	limit := i.stallLimit(info.Attempt)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var sent *any
	sentAt, advancedAt, steps := time.Now(), time.Now(), int64(0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if now := tracker.Steps(); now != steps || tracker.IsWaiting() {
			steps, advancedAt = now, time.Now()
		}
		// One checkpoint can fill the disk.
		if err := i.checkRoom(); err != nil {
			return err
		}
		silence, position := time.Since(sentAt), tracker.Position()
		switch {
		case info.HeartbeatTimeout > 0 && silence > info.HeartbeatTimeout:
			return errSuspended
		case limit > 0 && time.Since(advancedAt) > limit:
			return fmt.Errorf("%w for %s", errStalled, limit)
		// Each heartbeat is a write for Temporal, so one with no new position waits.
		case position != sent || silence > info.HeartbeatTimeout/5:
			sent, sentAt = position, time.Now()
			activity.RecordHeartbeat(ctx, position, steps)
		}
	}
}
