package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/sdk/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
	"waldo/internal/testenv/browser"
	"waldo/internal/testenv/testservers"
)

var recordTo = flag.String("record", "", "save the workflows' histories in this folder")

// monitored starts a long-lived command, and gives a way to ask its monitor.
func (u *user) monitored(arguments ...string) (*process, func(path string) (int, string)) {
	p := u.start(append(arguments, "--monitor=127.0.0.1:0", "--log-format=json")...)
	p.awaitSaying("monitoring")
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(p.stderr.String())
	return p, func(path string) (int, string) {
		return guest{u.t, http.DefaultClient, "http://" + address}.fetch(http.MethodGet, path, "", nil)
	}
}

func details(t *testing.T, temporal client.Client, id string) string {
	t.Helper()
	var metadata sdk.WorkflowMetadata
	if answer, err := temporal.QueryWorkflow(t.Context(), id, "", "__temporal_workflow_metadata"); err == nil {
		require.NoError(t, answer.Get(&metadata))
	}
	return metadata.GetCurrentDetails()
}

func TestOperatorsSeeWhatIsGoingOn(t *testing.T) {
	operator := newUser(t)
	operator.up("--queues", "")
	u, temporal := operator.client(), operator.temporal()
	u.visit(smallWiki(), wikisim.Behaviour{})
	u.variables = append(u.variables, "WALDO_NO_LIMITS=true", "WALDO_TOKEN=a-secret-token")
	awaitFound := func(query string) {
		await(t, func() bool {
			found, err := temporal.CountWorkflow(t.Context(),
				&workflowservice.CountWorkflowExecutionsRequest{Query: "WaldoCollection = 'wiki' AND " + query})
			return assert.NoError(t, err) && found.GetCount() > 0
		})
	}

	crawler, askCrawler := u.monitored("worker", "--queues=crawl")
	u.run("run", "wiki", "--all", "--preset=small", "--steps=20", "--detach")
	await(t, func() bool {
		return strings.Contains(details(t, temporal, "mine/wiki"), "no worker is serving the annotate queue")
	})
	assert.Contains(t, details(t, temporal, "mine/wiki"), "4 files: 0 kept")
	assert.Contains(t, u.run("doctor"), "no worker is serving the train queue")
	u.run("pause", "wiki")
	awaitFound("WorkflowType = 'Mine' AND WaldoStage = 'paused'")
	u.run("resume", "wiki")

	worker, askWorker := u.monitored("worker", "--queues=annotate,train")
	var scraped string
	await(t, func() bool {
		_, scraped = askWorker("/metrics")
		return strings.Contains(scraped, "waldo_training_loss")
	})
	awaitFound("WorkflowType = 'Run' AND WaldoStage = 'done'")
	_, more := askCrawler("/metrics")
	assert.Contains(t, more, `waldo_files{collection="wiki",detail="",state="kept"} 2`)
	dashboard := testenv.Read(t, filepath.Join(testenv.Root(), "deploy/dashboard.json"))
	assert.True(t, json.Valid(dashboard))
	for _, metric := range regexp.MustCompile(`(waldo|process)_\w+`).FindAllString(string(dashboard), -1) {
		assert.Regexp(t, "\n"+metric+"[{ ]", scraped+more)
	}
	u.run("mine", "wiki", "--all", "--every=1h")
	awaitFound("WorkflowType = 'Refresh' AND ExecutionStatus = 'Completed'")
	u.run("cancel", "wiki")
	operator.checkHistories()

	for _, p := range []*process{crawler, worker} {
		p.signal(syscall.SIGTERM)
		p.output()
		assert.NotEmpty(t, lines[map[string]any](t, p.stderr.String()), "every line is JSON")
		keys := operator.endpoints()
		secrets := []string{"a-secret-token", "Hopper", keys["WALDO_S3_SECRET_KEY"], keys["WALDO_POSTGRES_URL"]}
		for _, secret := range secrets {
			assert.NotContains(t, p.stderr.String()+scraped+more, secret)
		}
	}
}

// checkHistories looks for a summary on everything, and records the histories if asked.
func (u *user) checkHistories() {
	for i, history := range u.histories() {
		for _, event := range history.GetEvents() {
			if event.GetWorkflowExecutionStartedEventAttributes() != nil ||
				event.GetActivityTaskScheduledEventAttributes() != nil {
				assert.NotEmpty(u.t, event.GetUserMetadata().GetSummary().GetData(), "%v has no summary", event)
			}
		}
		if *recordTo != "" {
			testservers.Record(u.t, *recordTo, i, history)
		}
	}
}

func TestAStoppedWorkerFinishesWhatItHas(t *testing.T) {
	operator := newUser(t)
	operator.up("--queues", "crawl")
	u := operator.client()
	worker, ask := u.monitored("worker", "--queues=annotate", "--drain=2m", "--verbose")
	u.run("mine", "album", "--folder", hopperFolder(t, 4), "--detach")
	await(t, func() bool {
		_, scraped := ask("/metrics")
		return strings.Contains(scraped, `waldo_model_seconds_count{stage="people"}`)
	})
	worker.signal(syscall.SIGTERM)
	worker.output()
	assert.Equal(t, 4, u.status("album").Funnel.Kept)
	assert.NotContains(t, worker.stderr.String(), "activity interrupted")
}

func TestABackupRestoresInAnotherPlace(t *testing.T) {
	u, other := newUser(t), newUser(t)
	u.run("mine", "album", "--folder", hopperFolder(t, 2))
	require.NoError(t, os.MkdirAll(other.home, 0o700))
	shell(t, u.home, nil, `cp -a servers "$1"`, other.home)
	assert.Equal(t, u.samples("album"), other.samples("album"))
	assert.Contains(t, other.run("doctor"), "every row has its own")
}

func TestFullTheTemporalUIShowsAMine(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	u.up("--queues", "crawl")
	u.run("sample", dir)
	u.run("mine", "album", "--folder", dir, "--detach")
	temporal, tab := u.temporal(), browser.Open(t)
	await(t, func() bool { return strings.Contains(details(t, temporal, "mine/album"), "no worker") })
	running, err := temporal.DescribeWorkflow(t.Context(), "mine/album", "")
	require.NoError(t, err)
	workflow := "/mine%2Falbum/" + running.WorkflowExecution.RunID
	for name, page := range map[string][2]string{
		"list":     {"?query=WaldoCollection%3D%22album%22", "mine/album"},
		"timeline": {workflow + "/timeline", "Read captions: files 1 to"},
		"details":  {workflow + "/user-metadata", "Current Details"},
	} {
		tab.Do(chromedp.EmulateViewport(1280, 900),
			chromedp.Navigate(u.endpoints()["WALDO_TEMPORAL_UI"]+"/namespaces/default/workflows"+page[0]))
		tab.Await(fmt.Sprintf(`document.body.textContent.includes(%q)`, page[1]))
		tab.Screenshot("temporal-" + name)
	}
}
