package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"waldo/internal/servers/state"
	"waldo/internal/servers/waits"
	"waldo/trainer"
)

func TestStatusSaysWhatEachWorkflowIsDoing(t *testing.T) {
	noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.Local)
	at := "2027-01-02 12:00 " + noon.Format("MST")
	work := state.Collection{
		Workflows: []state.Workflow{
			{ID: "mine/a", State: state.Running, PerSecond: 2.5, SecondsLeft: 90, Waits: []string{waits.NoWorker("x")}},
			{ID: "train/a/1", State: state.Failed, Ended: noon, Error: "no\n\x1b[2Jmodel"},
			{
				ID: "train/a/2", State: state.Running, PerSecond: 0.1, SecondsLeft: 70,
				Training: &trainer.Progress{Step: 3, Steps: 10, Loss: 0.5},
			},
			{ID: "train/a/3", State: state.Running, Stage: state.Scoring},
		},
		Schedule:  &state.Schedule{EverySeconds: 3600, NextStart: noon},
		NoWorkers: []string{"x", "y"},
	}
	var out strings.Builder
	printWork(&out, "a", work, true)
	assert.Equal(t, []string{
		"Workflow mine/a is running, 2.5 files a second, about 1m30s left",
		"  Waiting: " + waits.NoWorker("x"),
		"Workflow train/a/1 failed at " + at,
		"  Error: no \ufffd[2Jmodel",
		"Workflow train/a/2 is at step 3 of 10, loss 0.500, 6.0 steps a minute, about 1m10s left",
		"Workflow train/a/3 is scoring",
		"Schedule: mines every 1h0m0s, next at " + at + "; `waldo cancel a` ends it",
		"Note: " + waits.NoWorker("y"),
	}, strings.Split(strings.TrimSpace(out.String()), "\n"))

	out.Reset()
	printWork(&out, "a", state.Collection{Schedule: work.Schedule, NoWorkers: work.NoWorkers}, false)
	assert.Contains(t, out.String(), "only while `waldo up` is running")
	assert.NotContains(t, out.String(), "no worker")
}
