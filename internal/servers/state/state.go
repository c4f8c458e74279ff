// Package state describes what a collection's workflows are doing, for whatever shows it. Package control reads it.
package state

import (
	"context"
	"time"

	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A Reader asks the servers about a collection. It fails within seconds if one of them is down.
type Reader func(context.Context, catalog.Collection) (Collection, error)

// A Collection is the work on one collection.
type Collection struct {
	// Workflows has the latest mine, each training run that is unfinished, and a `waldo run` that is between the two or
	// stopped there. One that ended longer ago than Temporal remembers is left out.
	Workflows []Workflow `json:"workflows"`
	Schedule  *Schedule  `json:"schedule"`
	// NoWorkers lists the queues that no worker serves.
	NoWorkers []string `json:"no_workers"`
}

// A Schedule mines a collection at an interval.
type Schedule struct {
	EverySeconds float64   `json:"every_seconds"`
	NextStart    time.Time `json:"next_start"`
}

// A State says whether a workflow has ended, and how.
type State string

// The states.
const (
	Running   State = "running"
	Paused    State = "paused"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Stage is the part of the job that a workflow is at.
type Stage string

// The stages.
const (
	Mining   Stage = "mining"
	Building Stage = "building"
	Training Stage = "training"
	Scoring  Stage = "scoring"
)

// A Workflow is one mine, training run, or `waldo run`.
type Workflow struct {
	ID      string    `json:"workflow"`
	Model   string    `json:"model,omitempty"` // the name of a training run
	State   State     `json:"state"`
	Stage   Stage     `json:"stage"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Error is why it failed, or while it runs, the latest failure of what is being tried again.
	Error string `json:"error,omitempty"`
	// PerSecond is files of a mine or steps of training. Like SecondsLeft, it is zero until it is known.
	PerSecond   float64 `json:"per_second,omitempty"`
	SecondsLeft float64 `json:"seconds_left,omitempty"`

	Paused   bool              `json:"paused"`
	Mining   bool              `json:"mining"`
	Training *trainer.Progress `json:"training,omitempty"`
	Waits    []string          `json:"waits"` // why it is held up
}

// Open reports whether the workflow has yet to end.
func (w Workflow) Open() bool { return w.State == Running || w.State == Paused }
