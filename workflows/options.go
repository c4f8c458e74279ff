// Package workflows decides what runs, and when. It passes ids and cursors, never names, captions or pixels: a
// history cannot be edited to forget someone.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"waldo/activities"
)

// The task queues.
const (
	CrawlQueue    = "crawl"
	AnnotateQueue = "annotate"
	TrainQueue    = "train"
)

// Queues lists the task queues.
var Queues = []string{CrawlQueue, AnnotateQueue, TrainQueue}

// These only name methods; the workers hold the real ones.
var (
	crawler   *activities.Crawler
	annotator *activities.Annotator
	training  *activities.Trainer
)

// MineID is the id of the workflow that mines a collection. There is one at a time.
func MineID(collection string) string { return "mine/" + collection }

// RunID is the id of the workflow that takes a collection through every stage.
func RunID(collection string) string { return "run/" + collection }

// TrainID is the id of the workflow that trains one model.
func TrainID(collection, run string) string { return "train/" + collection + "/" + run }

// RefreshID is the id of the schedule that mines a collection again.
func RefreshID(collection string) string { return "refresh/" + collection }

// The fields of a workflow's memo.
const (
	// SettingsMemo tells a command whether a running workflow is the one that it would start.
	SettingsMemo = "settings"
	PausedMemo   = "paused"
)

// on gives the context for an activity. Whatever is not known to be permanent is tried again until it passes.
func on(ctx workflow.Context, queue, summary string) workflow.Context {
	longest := 24 * time.Hour
	if queue == TrainQueue {
		longest *= 365
	}
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, Summary: summary, StartToCloseTimeout: longest, HeartbeatTimeout: 15 * time.Second,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second},
	})
}
