package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/servers/waits"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/workflows"
)

// Reader reads the state of collections from the given servers.
func Reader(s *servers.Clients) state.Reader {
	return func(ctx context.Context, collection catalog.Collection) (state.Collection, error) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		now, err := readState(ctx, s, collection)
		if err != nil {
			return now, fmt.Errorf("ask what is running for %s: %w", collection.Name, err)
		}
		return now, nil
	}
}

func readState(ctx context.Context, s *servers.Clients, of catalog.Collection) (now state.Collection, err error) {
	described, models, err := describeAll(ctx, s, of)
	if err != nil {
		return now, err
	}
	now.NoWorkers, err = waits.Unserved(ctx, s.Temporal, workflows.Queues, described...)
	if err != nil {
		return now, err
	}
	now.Workflows = []state.Workflow{}
	for _, d := range described {
		w := summarise(ctx, s, d)
		w.Model = models[w.ID]
		if w.ID == workflows.RunID(of.Name) && (len(d.GetPendingChildren()) > 0 || !addsTo(now.Workflows, w)) {
			continue
		}
		if w.Open() {
			addUnserved(&w, d, now.NoWorkers)
		}
		if w.State == state.Running && w.Mining && !slices.Contains(now.NoWorkers, workflows.CrawlQueue) {
			addRate(ctx, s, &w)
		}
		now.Workflows = append(now.Workflows, w)
	}
	now.Schedule, err = readSchedule(ctx, s, of.Name)
	return now, err
}

// describeAll describes a collection's mine, its unfinished training runs, and last its `waldo run`. It also gives the
// training runs' names by workflow id.
func describeAll(
	ctx context.Context, s *servers.Clients, of catalog.Collection,
) (described []*description, models map[string]string, err error) {
	created, err := s.Catalog.CreatedAt(ctx, of.ID)
	if err != nil {
		return nil, nil, err
	}
	runs, err := s.Runs(ctx, of.ID)
	if err != nil {
		return nil, nil, err
	}
	models = map[string]string{}
	for _, run := range runs {
		models[workflows.TrainID(of.Name, run.Name)] = run.Name
	}
	for _, id := range append(stageWorkflows(of.Name, runs), workflows.RunID(of.Name)) {
		d, err := describe(ctx, s, id)
		if err != nil {
			return nil, nil, err
		}
		// Temporal also remembers the workflows of a removed collection that had this name.
		if isRunning(d) || d.GetWorkflowExecutionInfo().GetCloseTime().AsTime().After(created) {
			described = append(described, d)
		}
	}
	return described, models, nil
}

// addsTo reports whether a `waldo run` says anything that its stages, and what was started since, do not.
func addsTo(stages []state.Workflow, run state.Workflow) bool {
	if run.Open() || run.State == state.Done {
		return run.Open()
	}
	return !slices.ContainsFunc(stages, func(stage state.Workflow) bool {
		endedIt := stage.State == run.State && stage.Started.After(run.Started)
		return endedIt || stage.Started.After(run.Ended)
	})
}

// addUnserved names each queue that a workflow will need and that has no worker, whether or not it waits there yet.
func addUnserved(w *state.Workflow, d *description, unserved []string) {
	needed := []string{d.GetExecutionConfig().GetTaskQueue().GetName()}
	if w.Mining {
		needed = append(needed, workflows.AnnotateQueue)
	}
	for _, queue := range needed {
		if reason := waits.NoWorker(queue); slices.Contains(unserved, queue) && !slices.Contains(w.Waits, reason) {
			w.Waits = append(w.Waits, reason)
		}
	}
}

// addRate asks a mine's worker. Without an answer soon, the rate stays unknown.
func addRate(ctx context.Context, s *servers.Clients, w *state.Workflow) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	answer, err := s.Temporal.QueryWorkflow(ctx, w.ID, "", workflows.RateQuery)
	if err != nil {
		return
	}
	var rate workflows.Rate
	if err := answer.Get(&rate); err == nil {
		w.PerSecond, w.SecondsLeft = rate.PerSecond, rate.Left.Seconds()
	}
}

func readSchedule(ctx context.Context, s *servers.Clients, collection string) (*state.Schedule, error) {
	d, err := describeSchedule(ctx, s, collection)
	if d == nil {
		return nil, err
	}
	var schedule state.Schedule
	if intervals := d.Schedule.Spec.Intervals; len(intervals) > 0 {
		schedule.EverySeconds = intervals[0].Every.Seconds()
	}
	if starts := d.Info.NextActionTimes; len(starts) > 0 {
		schedule.NextStart = starts[0]
	}
	return &schedule, nil
}

// Watch calls show about once a second with the job or its running child, until the context ends.
func (j Started) Watch(ctx context.Context, show func(state.Workflow)) {
	for pause := time.Second; source.Sleep(ctx, pause) == nil; {
		started := time.Now()
		// Progress that cannot be read now is read next time.
		d, _ := describe(ctx, j.servers, j.ID)
		if children := d.GetPendingChildren(); len(children) > 0 {
			d, _ = describe(ctx, j.servers, children[0].GetWorkflowId())
		}
		if isRunning(d) {
			show(summarise(ctx, j.servers, d))
		}
		// Counting millions of files takes a while, and must not become the load.
		pause = max(time.Second, 30*time.Since(started))
	}
}
