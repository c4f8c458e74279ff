package testservers

import (
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/types/known/durationpb"

	"waldo/internal/store/disk"
)

// Temporal makes an empty namespace, and connects to it.
func Temporal(t testing.TB) (temporal client.Client, namespace string) {
	t.Helper()
	namespace = uniqueName()
	temporal, err := client.DialContext(t.Context(), client.Options{
		HostPort: Endpoints(t).Temporal, Namespace: namespace,
		Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	_, err = temporal.WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace: namespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{})
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	return temporal, namespace
}

// History reads the events of one run of a workflow.
func History(t testing.TB, temporal client.Client, id, run string) *history.History {
	t.Helper()
	whole := &history.History{}
	for events := temporal.GetWorkflowHistory(t.Context(), id, run, false, 0); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		whole.Events = append(whole.Events, event)
	}
	return whole
}

// Record saves a history for the replay test as FOLDER/WORKFLOW-LABEL.json.gz, without this machine's name.
func Record(t testing.TB, folder string, label any, whole *history.History) {
	t.Helper()
	encoded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(whole)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	encoded = regexp.MustCompile(`"(\d+@)?`+regexp.QuoteMeta(host)+`\b`).ReplaceAll(encoded, []byte(`"worker`))
	workflow := whole.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName()
	path := filepath.Join(folder, fmt.Sprint(workflow, "-", label, ".json.gz"))
	require.NoError(t, disk.WriteFile(path, func(w io.Writer) error {
		compressed := gzip.NewWriter(w)
		if _, err := compressed.Write(encoded); err != nil {
			return err
		}
		return compressed.Close()
	}))
}
