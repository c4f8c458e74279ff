package control_test

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"waldo/activities"
	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/servers/waits"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
	"waldo/trainer"
	"waldo/worker/control"
	"waldo/workflows"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// An operator controls one collection on real servers. The workflows are real, and each test gives their activities.
type operator struct {
	*servers.Clients
	t          *testing.T
	collection catalog.Collection
}

func newOperator(t *testing.T) operator {
	t.Parallel()
	settings := servers.Settings{Endpoints: testservers.Endpoints(t), TemporalTLS: "off"}
	_, settings.Namespace = testservers.Temporal(t)
	settings.Postgres, settings.S3 = testservers.Database(t), testservers.Prefix(t)
	s, err := servers.Open(t.Context(), settings)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	collection, err := s.Catalog.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	return operator{s, t, collection}
}

// serve starts a worker whose activities all call one function, with their names.
func (o operator) serve(queue string, do func(ctx context.Context, name string) (any, error)) {
	w := worker.New(o.Temporal, queue, worker.Options{DeadlockDetectionTimeout: time.Minute})
	for _, workflow := range []any{workflows.Mine, workflows.Run, workflows.Refresh, workflows.Train} {
		w.RegisterWorkflow(workflow)
	}
	w.RegisterDynamicActivity(func(ctx context.Context, _ converter.EncodedValues) (any, error) {
		return do(ctx, activity.GetInfo(ctx).ActivityType.Name)
	}, activity.DynamicRegisterOptions{})
	require.NoError(o.t, w.Start())
	o.t.Cleanup(w.Stop)
}

var input = workflows.MineInput{Collection: "album", Mine: 1}

func (o operator) mine() control.Job { return control.MineJob(o.collection, input, catalog.Annotated) }

func (o operator) start(job control.Job) control.Started {
	started, err := control.Start(o.t.Context(), o.Clients, job)
	require.NoError(o.t, err)
	return started
}

func (o operator) state() state.Collection {
	now, err := control.Reader(o.Clients)(o.t.Context(), o.collection)
	require.NoError(o.t, err)
	return now
}

// await gives the last of the workflows, once it meets a condition.
func (o operator) await(condition func(state.Workflow) bool) state.Workflow {
	o.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		all := o.state().Workflows
		if len(all) > 0 && condition(all[len(all)-1]) {
			return all[len(all)-1]
		}
		require.True(o.t, time.Now().Before(deadline), "%+v", all)
	}
}

func (o operator) cancel() bool {
	stopped, err := control.Cancel(o.t.Context(), o.Clients, o.collection)
	require.NoError(o.t, err)
	return stopped
}

// emptyMine answers as the activities of a mine with nothing to do.
func emptyMine(name string) any {
	return map[string]any{"Begin": activities.Outline{Until: catalog.Captioned}, "Discover": true}[name]
}

func permanent(message string) error {
	return temporal.NewNonRetryableApplicationError(message, activities.Permanent, nil)
}

func TestAMineWithNoWorkerSaysSoAndOutlivesAnInterrupt(t *testing.T) {
	o := newOperator(t)
	assert.Equal(t, state.Collection{Workflows: []state.Workflow{}, NoWorkers: workflows.Queues}, o.state())
	started := o.start(o.mine())
	mine := o.state().Workflows[0]
	assert.Equal(t, state.Running, mine.State)
	assert.ElementsMatch(t, []string{waits.NoWorker("crawl"), waits.NoWorker("annotate")}, mine.Waits)

	other := input
	other.Mine++
	_, err := control.Start(t.Context(), o.Clients, control.MineJob(o.collection, other, catalog.Annotated))
	assert.ErrorContains(t, err, "other settings")

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	assert.ErrorContains(t, started.Wait(interrupted, nil), "mine/album goes on")
	assert.Equal(t, state.Running, o.state().Workflows[0].State)

	assert.True(t, o.cancel())
	assert.Equal(t, state.Cancelled, o.state().Workflows[0].State)
	assert.ErrorContains(t, started.Wait(t.Context(), nil), "cancelled")
	assert.False(t, o.cancel())
	assert.ErrorContains(t, control.SetPaused(t.Context(), o.Clients, "album", true), "not being mined")
}

func TestADetachedMineShowsItsLastErrorAndThenItsFailure(t *testing.T) {
	o := newOperator(t)
	var givenUp atomic.Bool
	o.serve(workflows.CrawlQueue, func(context.Context, string) (any, error) {
		if givenUp.Load() {
			return nil, permanent("the folder is gone")
		}
		return nil, errors.New("the connection was reset")
	})
	o.start(o.mine())
	retrying := o.await(func(w state.Workflow) bool { return w.Error != "" })
	assert.Equal(t, []any{state.Running, "the connection was reset"}, []any{retrying.State, retrying.Error})
	assert.NotContains(t, o.state().NoWorkers, workflows.CrawlQueue)

	givenUp.Store(true)
	failed := o.await(func(w state.Workflow) bool { return !w.Open() })
	assert.Equal(t, []any{state.Failed, "the folder is gone"}, []any{failed.State, failed.Error})
	assert.NotZero(t, failed.Ended)

	// A collection that is newer than the workflow stands for one that was removed and made again.
	later, err := o.Catalog.AddCollection(t.Context(), "later")
	require.NoError(t, err)
	o.collection.ID = later.ID
	assert.Empty(t, o.state().Workflows)
}

func TestAMineShowsItsRateAndItsPause(t *testing.T) {
	o := newOperator(t)
	began := time.Now()
	o.serve(workflows.CrawlQueue, func(_ context.Context, name string) (any, error) {
		switch name {
		case "Discover":
			time.Sleep(time.Second)
			return false, nil
		case "Survey":
			const files = 10_000
			waiting := map[catalog.Stage]int{catalog.Found: files - int(10*time.Since(began).Seconds())}
			return activities.Survey{Funnel: catalog.Funnel{Files: files, Waiting: waiting}}, nil
		}
		return emptyMine(name), nil
	})
	o.start(o.mine())
	mine := o.await(func(w state.Workflow) bool { return w.PerSecond > 0 })
	assert.InEpsilon(t, 10, mine.PerSecond, 0.5)
	assert.InEpsilon(t, 10_000, mine.SecondsLeft*mine.PerSecond, 0.1)

	require.NoError(t, control.SetPaused(t.Context(), o.Clients, "album", true))
	assert.Zero(t, o.await(func(w state.Workflow) bool { return w.State == state.Paused }).PerSecond)
	require.NoError(t, control.SetPaused(t.Context(), o.Clients, "album", false))
	o.await(func(w state.Workflow) bool { return w.State == state.Running })
}

func TestARunThatFailsBetweenItsStagesIsShownUntilTheNextMine(t *testing.T) {
	o := newOperator(t)
	o.serve(workflows.CrawlQueue, func(_ context.Context, name string) (any, error) {
		if name == "Prepare" {
			return nil, permanent("there are no links")
		}
		return emptyMine(name), nil
	})
	err := o.start(control.RunJob(o.collection, workflows.RunInput{Mine: input})).Wait(t.Context(), nil)
	require.EqualError(t, err, "there are no links")
	all := o.state().Workflows
	require.Len(t, all, 2)
	assert.Equal(t, state.Done, all[0].State)
	assert.Equal(t, []any{state.Failed, state.Building, err.Error()}, []any{all[1].State, all[1].Stage, all[1].Error})

	require.NoError(t, o.start(o.mine()).Wait(t.Context(), nil))
	assert.Len(t, o.state().Workflows, 1)
}

func TestTrainingShowsItsStepsAndThenThatItIsScoring(t *testing.T) {
	o := newOperator(t)
	manifest, statistics := dataset.NewManifest(), dataset.NewStatistics()
	version, err := o.Catalog.AddVersion(t.Context(), o.collection.ID, manifest, statistics, nil)
	require.NoError(t, err)
	row, err := o.Catalog.AddRun(t.Context(), version, "first", trainer.Request{Preset: "small"})
	require.NoError(t, err)
	run, err := o.RunByID(t.Context(), row.ID)
	require.NoError(t, err)
	next := make(chan error, 2)
	defer close(next)
	o.serve(workflows.TrainQueue, func(ctx context.Context, _ string) (any, error) {
		activity.RecordHeartbeat(ctx, trainer.Progress{Step: 10, Steps: 110, SecondsLeft: 50})
		return nil, <-next
	})
	o.start(control.TrainJob(run, version))
	w := o.await(func(w state.Workflow) bool { return w.Training != nil })
	assert.Equal(t, []any{"first", 2.0, 50.0}, []any{w.Model, w.PerSecond, w.SecondsLeft})
	assert.Eventually(t, func() bool {
		tasks, err := waits.Tasks(t.Context(), o.Temporal, workflows.Queues)
		return err == nil && maps.Equal(tasks, map[string]int{"crawl": 0, "annotate": 0, "train": 1})
	}, time.Minute, 100*time.Millisecond, "a running task counts")
	next <- nil
	o.await(func(w state.Workflow) bool { return w.Stage == state.Scoring })
	next <- permanent("the model is missing")
	assert.Equal(t, "the model is missing", o.await(func(w state.Workflow) bool { return !w.Open() }).Error)
}

func TestAScheduleShowsItsNextStartUntilItIsCancelled(t *testing.T) {
	o := newOperator(t)
	o.serve(workflows.CrawlQueue, func(_ context.Context, name string) (any, error) { return emptyMine(name), nil })
	for _, every := range []time.Duration{time.Hour, 168 * time.Hour} {
		require.NoError(t, control.Schedule(t.Context(), o.Clients, input, every))
		schedule := o.state().Schedule
		require.NotNil(t, schedule)
		assert.InDelta(t, every.Seconds(), schedule.EverySeconds, 0)
		assert.WithinDuration(t, time.Now().Add(every), schedule.NextStart, 10*time.Minute)
	}
	o.await(func(w state.Workflow) bool { return w.State == state.Done })
	assert.True(t, o.cancel())
	assert.Nil(t, o.state().Schedule)
}

func TestCancelStopsAScheduledMineThatIsWaitingForAWorker(t *testing.T) {
	o := newOperator(t)
	require.NoError(t, control.Schedule(t.Context(), o.Clients, input, time.Hour))
	var started []client.ScheduleWorkflowExecution
	require.Eventually(t, func() bool {
		d, err := o.Temporal.ScheduleClient().GetHandle(t.Context(), workflows.RefreshID("album")).Describe(t.Context())
		if err == nil {
			started = d.Info.RunningWorkflows
		}
		return len(started) > 0
	}, time.Minute, 100*time.Millisecond)
	o.cancel()
	refresh, err := o.Temporal.DescribeWorkflow(t.Context(), started[0].WorkflowID, "")
	require.NoError(t, err)
	assert.Equal(t, "Terminated", refresh.Status.String())
}
