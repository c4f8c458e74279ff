package workflows

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"waldo/activities"
	"waldo/internal/store/catalog"
)

var album = MineInput{Collection: "album", Mine: 1}

var errPermanent = temporal.NewNonRetryableApplicationError("the folder is gone", activities.Permanent, nil)

// environment runs workflows on a clock that skips every wait.
func environment(s *stages) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute).SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	env.RegisterWorkflow(Mine)
	env.RegisterWorkflow(Train)
	env.RegisterActivity(s)
	return env
}

// onceAt acts when an activity first starts.
func onceAt(env *testsuite.TestWorkflowEnvironment, name string, act func()) {
	var once sync.Once
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		if info.ActivityType.Name == name {
			once.Do(act)
		}
	})
}

func requireKept(t *testing.T, env *testsuite.TestWorkflowEnvironment, files int) {
	t.Helper()
	var funnel catalog.Funnel
	require.NoError(t, env.GetWorkflowResult(&funnel))
	require.Equal(t, files, funnel.Kept)
}

func requireContinued(t *testing.T, env *testsuite.TestWorkflowEnvironment) (next MineInput) {
	t.Helper()
	var continued *workflow.ContinueAsNewError
	require.ErrorAs(t, env.GetWorkflowError(), &continued)
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	return next
}

func TestAMineTakesEachFileAsFarAsAskedOnce(t *testing.T) {
	const files = 25
	for until, want := range map[catalog.Stage][]int{
		catalog.Captioned: {files, 0, 0, 0}, catalog.Stored: {files, files, 0, 0},
		catalog.Annotated: {files, files, files, 1},
	} {
		s := newStages(files)
		s.until = until
		env := environment(s)
		env.ExecuteWorkflow(Mine, album)
		requireKept(t, env, files)
		ran := s.counts()
		assert.Equal(t, want, []int{ran["Caption"], ran["Download"], ran["Annotate"], ran["Link"]}, until)
	}
}

func TestARetryNeitherListsNorPrunes(t *testing.T) {
	s, retry := newStages(3), album
	retry.RetryOnly = true
	env := environment(s)
	env.ExecuteWorkflow(Mine, retry)
	requireKept(t, env, 3)
	assert.NotContains(t, s.counts(), "Discover")
	assert.NotContains(t, s.counts(), "Prune")
}

func TestAPausedMineStartsNothingUntilItIsResumed(t *testing.T) {
	s := newStages(40)
	env := environment(s)
	onceAt(env, "Download", func() { env.SignalWorkflow(PauseSignal, true) })
	var early, late map[string]int
	env.RegisterDelayedCallback(func() { early = s.counts() }, time.Hour)
	env.RegisterDelayedCallback(func() {
		late = s.counts()
		env.SignalWorkflow(PauseSignal, false)
	}, 3*time.Hour)
	env.ExecuteWorkflow(Mine, album)
	requireKept(t, env, 40)
	require.NotEmpty(t, early)
	assert.Less(t, early["Annotate"], 40)
	assert.Equal(t, early, late)
}

func TestACancelledMineEndsWithoutFinishing(t *testing.T) {
	for _, paused := range []bool{false, true} {
		s := newStages(40)
		env := environment(s)
		if paused {
			onceAt(env, "Download", func() { env.SignalWorkflow(PauseSignal, true) })
			env.RegisterDelayedCallback(env.CancelWorkflow, time.Hour)
		} else {
			onceAt(env, "Download", env.CancelWorkflow)
		}
		env.ExecuteWorkflow(Mine, album)
		assert.True(t, temporal.IsCanceledError(env.GetWorkflowError()), env.GetWorkflowError())
		assert.NotContains(t, s.counts(), "Finish")
	}
}

func TestABatchThatFailsForAWhileIsTriedAgainAlone(t *testing.T) {
	s := newStages(5)
	var attempts atomic.Int64
	s.before = func(activity string, file int64) error {
		if activity == "Download" && file == 2 && attempts.Add(1) <= 4 {
			return errors.New("the connection was reset")
		}
		return nil
	}
	env := environment(s)
	env.ExecuteWorkflow(Mine, album)
	requireKept(t, env, 5)
	assert.Equal(t, 5+4, s.counts()["Download"])
	assert.Equal(t, 5, s.counts()["Caption"])
}

func TestABatchThatFailsForGoodEndsTheMineWithItsCause(t *testing.T) {
	s := newStages(200)
	s.before = func(activity string, file int64) error {
		if activity == "Caption" && file == 2 {
			return errPermanent
		}
		return nil
	}
	env := environment(s)
	env.ExecuteWorkflow(Mine, album)
	assert.ErrorContains(t, env.GetWorkflowError(), "the folder is gone")
	assert.Less(t, s.counts()["Caption"], 200)
	assert.NotContains(t, s.counts(), "Finish")
}

func TestAMineContinuesAsNewFromAnyPhaseAndRepeatsNoFile(t *testing.T) {
	for _, at := range []string{"Discover", "Download", "Prune", "Collate", "Link"} {
		s := newStages(40)
		first := environment(s)
		onceAt(first, at, func() { first.SetCurrentHistoryLength(historyLength) })
		first.ExecuteWorkflow(Mine, album)

		second := environment(s)
		second.ExecuteWorkflow(Mine, requireContinued(t, first))
		requireKept(t, second, 40)
		ran := s.counts()
		assert.Equal(t, []int{1, 40, 40, 1}, []int{ran["Begin"], ran["Caption"], ran["Annotate"], ran["Link"]}, at)
	}
}

func TestTheNextSourceFollowsEvenIfNothingIsKeptYet(t *testing.T) {
	s, both := newStages(2), album
	both.Next = []int64{5}
	s.before = func(activity string, _ int64) error {
		if activity == "Finish" {
			return errPermanent
		}
		return nil
	}
	first := environment(s)
	first.ExecuteWorkflow(Mine, both)
	next := requireContinued(t, first)
	assert.Equal(t, "mine 5", next.Settings())

	second := environment(newStages(3))
	second.ExecuteWorkflow(Mine, next)
	requireKept(t, second, 3)
}

func TestAPauseOutlastsContinuingAsNew(t *testing.T) {
	s := newStages(3)
	first := environment(s)
	onceAt(first, "Prune", func() {
		first.SetCurrentHistoryLength(historyLength)
		first.SignalWorkflow(PauseSignal, true)
	})
	first.ExecuteWorkflow(Mine, album)

	second, before := environment(s), s.counts()
	var meanwhile map[string]int
	second.RegisterDelayedCallback(func() {
		meanwhile = s.counts()
		second.SignalWorkflow(PauseSignal, false)
	}, time.Hour)
	second.ExecuteWorkflow(Mine, requireContinued(t, first))
	requireKept(t, second, 3)
	assert.Equal(t, before, meanwhile)
}

func TestARunGoesThroughItsStagesInOrderAndStopsAtAFailure(t *testing.T) {
	stagesOfARun := []string{"Finish", "Prepare", "Train", "Score"}
	for failing := range len(stagesOfARun) + 1 {
		s := newStages(2)
		var ran []string
		s.before = func(activity string, _ int64) error {
			if !slices.Contains(stagesOfARun, activity) {
				return nil
			}
			ran = append(ran, activity)
			if len(ran) == failing+1 {
				return errPermanent
			}
			return nil
		}
		env := environment(s)
		env.ExecuteWorkflow(Run, RunInput{Mine: album, Training: 1})
		if failing < len(stagesOfARun) {
			assert.ErrorContains(t, env.GetWorkflowError(), "the folder is gone")
			assert.Equal(t, stagesOfARun[:failing+1], ran)
			continue
		}
		var run int64
		require.NoError(t, env.GetWorkflowResult(&run))
		assert.EqualValues(t, 7, run)
		assert.Equal(t, stagesOfARun, ran)
	}
}
