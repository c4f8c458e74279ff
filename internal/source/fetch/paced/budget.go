package paced

import (
	"context"
	"errors"
	"sync"
	"time"

	"waldo/internal/source"
)

// A Lane is a kind of request with limits of its own. A limit of zero is none.
type Lane struct {
	Budget  Budget
	Name    string
	Slots   int           // requests at once
	Spacing time.Duration // from the start of one request to the start of the next
	// BytesPerSecond is kept by delaying later requests, and the rest of a long answer.
	BytesPerSecond float64
	// SlowPause follows an answer that took longer than [Slow].
	SlowPause time.Duration
	// LongestWait is the longest pause that a request sits out. In a longer one it fails with [ErrPaused].
	LongestWait time.Duration
	// PausesAll means that when the site asks this lane to wait, all the budget's lanes do.
	PausesAll bool
	MostBytes int64 // of one answer; required
}

// Slow is how long an answer may take before it counts as a sign of load.
const Slow = time.Second

// Interval is the time from one request to the next in a busy lane, if each answer takes so long.
func (l Lane) Interval(took time.Duration) time.Duration {
	interval := l.Spacing
	if l.Slots > 0 {
		interval = max(interval, took/time.Duration(l.Slots))
	}
	if took > Slow {
		interval += l.SlowPause
	}
	return interval
}

// ErrPaused marks a request that was not sent, because its host has asked for a long pause.
var ErrPaused = errors.New("the host has asked for a long pause")

// A Budget keeps the lanes of one site within their limits.
type Budget interface {
	// Enter waits for one of the lane's slots, for its next start time, and for the end of any pause. The start time
	// then moves on by the lane's spacing. The slot is held until leave is called.
	Enter(ctx context.Context, lane Lane) (leave func(), err error)
	// Delay moves a lane's next start time on, and says how far off it now is.
	Delay(ctx context.Context, lane string, by time.Duration) (time.Duration, error)
	// Pause stops a lane from starting a request for a while. The empty name stands for every lane.
	Pause(ctx context.Context, lane string, length time.Duration) error
}

// Await sleeps until claim says that no wait is left. It is how a [Budget] waits for a start time.
func (l Lane) Await(ctx context.Context, claim func() (wait time.Duration, err error)) error {
	for {
		wait, err := claim()
		if err != nil || wait <= 0 {
			return err
		}
		if l.LongestWait > 0 && wait > l.LongestWait {
			return ErrPaused
		}
		if err := source.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// A LocalBudget paces the requests of one process. Its zero value is ready for use.
type LocalBudget struct {
	mutex sync.Mutex
	lanes map[string]*localLane
}

type localLane struct {
	slots             chan struct{}
	next, pausedUntil time.Time
}

// lane needs the mutex held.
func (b *LocalBudget) lane(name string) *localLane {
	if b.lanes == nil {
		b.lanes = map[string]*localLane{}
	}
	if b.lanes[name] == nil {
		b.lanes[name] = &localLane{}
	}
	return b.lanes[name]
}

// Enter is described at [Budget].
func (b *LocalBudget) Enter(ctx context.Context, lane Lane) (leave func(), err error) {
	leave = func() {}
	if lane.Slots > 0 {
		slots := b.slots(lane)
		select {
		case slots <- struct{}{}:
			leave = func() { <-slots }
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err := lane.Await(ctx, func() (time.Duration, error) { return b.claimStart(lane), nil }); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (b *LocalBudget) slots(lane Lane) chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	state := b.lane(lane.Name)
	if state.slots == nil {
		state.slots = make(chan struct{}, lane.Slots)
	}
	return state.slots
}

func (b *LocalBudget) claimStart(lane Lane) (wait time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	state := b.lane(lane.Name)
	wait = max(time.Until(state.next), time.Until(state.pausedUntil), time.Until(b.lane("").pausedUntil))
	if wait <= 0 {
		state.next = time.Now().Add(lane.Spacing)
	}
	return wait
}

// Delay is described at [Budget].
func (b *LocalBudget) Delay(_ context.Context, lane string, by time.Duration) (time.Duration, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	state := b.lane(lane)
	wait := max(time.Until(state.next), 0) + by
	state.next = time.Now().Add(wait)
	return wait, nil
}

// Pause is described at [Budget].
func (b *LocalBudget) Pause(_ context.Context, lane string, length time.Duration) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	state := b.lane(lane)
	state.pausedUntil = time.Now().Add(max(time.Until(state.pausedUntil), length))
	return nil
}
