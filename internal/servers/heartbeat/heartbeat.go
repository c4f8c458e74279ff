// Package heartbeat lets long work show, through its context, that it is getting on. An activity that shows no
// progress for too long is taken to be hung. Outside an activity these calls do nothing.
package heartbeat

import (
	"context"
	"sync/atomic"
)

// A Tracker follows one piece of work. It is safe for concurrent use.
type Tracker struct {
	steps    atomic.Int64
	waiters  atomic.Int64
	position atomic.Pointer[any]
}

type trackerKey struct{}

// Track gives the context for work that is to be followed.
func Track(ctx context.Context) (context.Context, *Tracker) {
	tracker := &Tracker{}
	return context.WithValue(ctx, trackerKey{}, tracker), tracker
}

func trackerOf(ctx context.Context) *Tracker {
	if tracker, ok := ctx.Value(trackerKey{}).(*Tracker); ok {
		return tracker
	}
	return &Tracker{}
}

// Progress says that a step has been completed. It is cheap enough to call for each row or each read.
func Progress(ctx context.Context) { trackerOf(ctx).steps.Add(1) }

// Report is Progress, with a position for the next heartbeat. Temporal keeps it, so it must hold no name.
func Report(ctx context.Context, position any) {
	trackerOf(ctx).position.Store(&position)
	Progress(ctx)
}

// Waiting marks a wait that is no fault however long it lasts, such as for a core or for a site's pause to end.
func Waiting(ctx context.Context) (done func()) {
	tracker := trackerOf(ctx)
	tracker.waiters.Add(1)
	return func() {
		tracker.steps.Add(1)
		tracker.waiters.Add(-1)
	}
}

// Steps counts the progress that has been made.
func (t *Tracker) Steps() int64 { return t.steps.Load() }

// IsWaiting reports whether the work is in a declared wait.
func (t *Tracker) IsWaiting() bool { return t.waiters.Load() > 0 }

// Position is what was reported last, or nil. Each report gives another pointer.
func (t *Tracker) Position() *any { return t.position.Load() }
