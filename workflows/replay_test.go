package workflows

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

var recordTo = flag.String("record", "", "save the workflows' histories in this folder")

func TestMain(m *testing.M) { testservers.Main(m) }

// A failure here means that the change would break workflows in flight: guard it with workflow.GetVersion.
func TestRecordedHistoriesReplay(t *testing.T) {
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
		DisableDeadlockDetection: true,
	})
	require.NoError(t, err)
	quiet, continued := log.NewStructuredLogger(slog.New(slog.DiscardHandler)), false
	for name, workflow := range map[string]any{"Mine": Mine, "Run": Run, "Refresh": Refresh, "Train": Train} {
		replayer.RegisterWorkflow(workflow)
		paths, err := filepath.Glob("testdata/*/" + name + "-*.json*")
		require.NoError(t, err)
		require.NotEmpty(t, paths, name)
		for _, path := range paths {
			whole := readHistory(t, path)
			continued = continued || continuesAsNew(whole)
			assert.NoError(t, replayer.ReplayWorkflowHistory(quiet, whole), path)
		}
	}
	assert.True(t, continued, "no history continues as new")
}

func readHistory(t *testing.T, path string) *history.History {
	t.Helper()
	var content io.Reader = bytes.NewReader(testenv.Read(t, path))
	if filepath.Ext(path) == ".gz" {
		var err error
		content, err = gzip.NewReader(content)
		require.NoError(t, err)
	}
	whole, err := client.HistoryFromJSON(content, client.HistoryJSONOptions{})
	require.NoError(t, err)
	return whole
}

// The mine is long enough to continue as new on a real Temporal. `make histories` records both of its runs.
func TestFullALongMineContinuesAsNew(t *testing.T) {
	const files = 240
	temporal, _ := testservers.Temporal(t)
	s := newStages(files)
	for _, queue := range []string{CrawlQueue, AnnotateQueue} {
		w := worker.New(temporal, queue, worker.Options{DeadlockDetectionTimeout: time.Minute})
		w.RegisterWorkflow(Mine)
		w.RegisterActivity(s)
		require.NoError(t, w.Start())
		defer w.Stop()
	}
	options := client.StartWorkflowOptions{ID: MineID(album.Collection), TaskQueue: CrawlQueue}
	run, err := temporal.ExecuteWorkflow(t.Context(), options, Mine, album)
	require.NoError(t, err)
	firstRun := run.GetRunID()
	var funnel catalog.Funnel
	require.NoError(t, run.Get(t.Context(), &funnel))
	assert.Equal(t, []int{files, files}, []int{funnel.Kept, s.counts()["Annotate"]})

	first := testservers.History(t, temporal, options.ID, firstRun)
	require.True(t, continuesAsNew(first))
	assert.Less(t, len(first.Events), historyLength+1000)
	if *recordTo != "" {
		testservers.Record(t, *recordTo, "continuing", first)
		testservers.Record(t, *recordTo, "continued", testservers.History(t, temporal, options.ID, ""))
	}
}

func continuesAsNew(whole *history.History) bool {
	return whole.Events[len(whole.Events)-1].GetWorkflowExecutionContinuedAsNewEventAttributes() != nil
}
