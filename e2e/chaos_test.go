package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

var (
	faultCount = flag.Int("faults", 12, "the least number of faults that the chaos tests cause")
	chaosSeed  = flag.Uint64("seed", 1, "of their choice and timing")
)

// A cluster is servers that restart when they die, with separate workers that do too.
type cluster struct {
	*user
	operator *user
	workers  map[string]*atomic.Pointer[process]
	refusal  atomic.Int32 // the status with which S3 answers writes; zero passes them on
	stop     func()
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{operator: newUser(t), workers: map[string]*atomic.Pointer[process]{}}
	c.operator.up("--queues", "")
	c.user = c.operator.client()
	s3, err := url.Parse(c.operator.endpoints()["WALDO_S3_URL"])
	require.NoError(t, err)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: s3.Scheme, Host: s3.Host})
	relay.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := c.refusal.Load(); status != 0 && (r.Method == http.MethodPut || r.Method == http.MethodPost) {
			w.WriteHeader(int(status))
			return
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	c.variables = append(c.variables, "WALDO_S3_URL="+front.URL+s3.Path)

	ctx, cancel := context.WithCancel(t.Context())
	var restarters sync.WaitGroup
	c.stop = func() { cancel(); restarters.Wait() }
	t.Cleanup(c.stop)
	for _, name := range []string{"crawl 1", "crawl 2", "annotate 1", "annotate 2", "train 1", "train 2"} {
		worker, starter := new(atomic.Pointer[process]), *c.user
		c.workers[name] = worker
		restarters.Go(func() {
			for ctx.Err() == nil {
				p := starter.start("worker", "--queues", strings.Fields(name)[0])
				worker.Store(p)
				forget := context.AfterFunc(ctx, func() { _ = p.Process.Kill() })
				_ = p.wait()
				forget()
				_ = source.Sleep(ctx, time.Second)
			}
		})
	}
	return c
}

func (c *cluster) signal(target string, signal syscall.Signal) {
	if worker := c.workers[target]; worker != nil {
		_ = worker.Load().Process.Signal(signal)
		return
	}
	for name, ids := range c.operator.servers() {
		for _, id := range ids {
			if strings.HasPrefix(name, target) {
				_ = syscall.Kill(id, signal)
			}
		}
	}
}

// query goes on trying while Postgres is away. It overrides a ban on writing, so that it can lift one.
func (c *cluster) query(sql string, into ...any) {
	address := c.operator.endpoints()["WALDO_POSTGRES_URL"] + "&default_transaction_read_only=off"
	for err := context.Canceled; err != nil && c.t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
		var database *pgx.Conn
		if database, err = pgx.Connect(c.t.Context(), address); err != nil {
			continue
		}
		if len(into) > 0 {
			err = database.QueryRow(c.t.Context(), sql).Scan(into...)
		} else {
			_, err = database.Exec(c.t.Context(), sql)
		}
		_ = database.Close(c.t.Context())
	}
}

// A fault begins, and after a while is undone, unless the cluster has to undo it.
type fault struct {
	name        string
	begin, undo func()
}

func (c *cluster) faults() (all []fault) {
	for _, target := range append(slices.Sorted(maps.Keys(c.workers)), "temporal", "postgres", "garage") {
		send := func(signal syscall.Signal) func() { return func() { c.signal(target, signal) } }
		all = append(all, fault{"kill " + target, send(syscall.SIGKILL), func() {}},
			fault{"freeze " + target, send(syscall.SIGSTOP), send(syscall.SIGCONT)})
	}
	refuse := func(status int32) func() { return func() { c.refusal.Store(status) } }
	for _, status := range []int32{http.StatusForbidden, http.StatusInsufficientStorage} {
		all = append(all, fault{fmt.Sprint("refuse objects ", status), refuse(status), refuse(0)})
	}
	readOnly := func(setting string) func() {
		return func() {
			c.query("ALTER SYSTEM SET default_transaction_read_only = " + setting)
			c.query("SELECT pg_reload_conf()")
		}
	}
	return append(all, fault{"refuse rows", readOnly("on"), readOnly("off")})
}

// injectFaults causes faults until a job ends. Half wait for the last photo, so that linking, building and training
// get theirs.
func (c *cluster) injectFaults(job *process, random *rand.Rand, most int) (count int) {
	ctx, ended := context.WithCancel(c.t.Context())
	go func() { _ = job.wait(); ended() }()
	var underWay sync.WaitGroup
	defer underWay.Wait()
	var remaining []fault
	for ; count < most && source.Sleep(ctx, time.Duration(random.IntN(4000))*time.Millisecond) == nil; count++ {
		for mining := count == most/2; mining && ctx.Err() == nil; {
			c.query(`SELECT count(*) = 0 OR bool_or(stage < 'annotated' AND dropped = '' AND failure = '')
				FROM files`, &mining)
		}
		if len(remaining) == 0 {
			remaining = c.faults()
			random.Shuffle(len(remaining), func(i, j int) { remaining[i], remaining[j] = remaining[j], remaining[i] })
		}
		// Some outlast an activity's heartbeat timeout, so that two workers come to have the same batch.
		next, length := remaining[0], []time.Duration{1, 3, 6, 20}[random.IntN(4)]*time.Second
		remaining = remaining[1:]
		c.t.Log(next.name, length)
		underWay.Go(func() {
			next.begin()
			_ = source.Sleep(ctx, length)
			next.undo()
		})
	}
	return count
}

// outcome is all that a run leaves, as lines of JSON: its files, shards and manifest, and its model's curve and scores.
func (c *cluster) outcome(job *process) []string {
	c.t.Helper()
	job.output()
	await(c.t, func() bool { return c.start("status").wait() == nil })
	c.stop()
	assert.Regexp(c.t, "(?s)every row has its own.*every version is whole", c.run("doctor"))
	status := c.status("scenes")
	require.True(c.t, len(status.Versions) == 1 && len(status.Models) == 1 && status.Funnel.Failed == 0, "%+v", status)
	left := bytes.NewBufferString(c.run("samples", "scenes", "--json"))
	manifest, model := status.Versions[0].Manifest, status.Models[0]
	require.Positive(c.t, model.Reports[dataset.Test].Links)
	for _, split := range dataset.Splits {
		require.NoError(c.t, c.operator.blobs().Copy(c.t.Context(), manifest.Splits[split].Shards[0], left))
	}
	require.NoError(c.t, json.NewEncoder(left).Encode([]any{manifest, model.Record, model.Reports}))
	return slices.Collect(strings.Lines(left.String()))
}

type sceneRow struct {
	FileName      string `json:"file_name"`
	Name, Caption string
}

// sceneWiki puts a folder of scenes on a simulated Commons.
func sceneWiki(t *testing.T, dir string) *wikisim.Wiki {
	t.Helper()
	wiki := wikisim.NewWiki()
	add := func(r sceneRow, categories ...string) string {
		content := testenv.Read(t, filepath.Join(dir, r.FileName))
		title := strings.ReplaceAll(filepath.Base(r.FileName), "_", " ")
		return wiki.Photo(title, r.Caption, func() []byte { return content }, categories...).Name
	}
	var names []string
	for i, r := range lines[sceneRow](t, string(testenv.Read(t, filepath.Join(dir, "portraits.jsonl")))) {
		wiki.Person(fmt.Sprint("Q", 100+i), r.Name, add(r))
		names = append(names, r.Name)
	}
	for _, r := range lines[sceneRow](t, string(testenv.Read(t, filepath.Join(dir, "metadata.jsonl")))) {
		unnamed := func(name string) bool { return !strings.Contains(r.Caption, name) }
		add(r, slices.DeleteFunc(slices.Clone(names), unnamed)...)
	}
	return wiki
}

func TestFullChaosLosesNothing(t *testing.T) {
	const mostInARun = 26
	scenes := filepath.Join(t.TempDir(), "scenes")
	script := testenv.Shared(t, "tools/scenes.py")
	testenv.Python(t, nil, script, scenes, "--count=48", fmt.Sprint("--seed=", *chaosSeed))
	var photos []string
	for _, r := range lines[sceneRow](t, string(testenv.Read(t, filepath.Join(scenes, "metadata.jsonl")))) {
		photos = append(photos, filepath.Join(scenes, r.FileName))
	}
	site := wikisim.Serve(sceneWiki(t, scenes), wikisim.Behaviour{Unlogged: true, Latency: 20 * time.Millisecond})
	defer site.Close()
	sources := [][]string{
		{
			"--all", "--no-limits", "--contact=tests@example.org",
			"--commons-url", site.CommonsURL(), "--wikidata-url", site.WikidataURL(),
		},
		{"--folder", scenes},
	}
	run := func(name string, source []string, disturb func(*testing.T, *cluster, *process)) (result []string) {
		require.True(t, t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			job := c.start(append([]string{"run", "scenes", "--preset=small", "--steps=30"}, source...)...)
			job.awaitSaying("Temporal UI")
			defer time.AfterFunc(10*time.Minute, func() { _ = job.Process.Kill() }).Stop()
			disturb(t, c, job)
			result = c.outcome(job)
		}))
		return result
	}

	random, undisturbed := rand.New(rand.NewPCG(*chaosSeed, 0)), map[int][]string{}
	caused := 0
	for turn := 0; caused < *faultCount; turn++ {
		// A short run has one turn, so the seed also chooses the first source.
		kind := (turn + int(*chaosSeed%2) + 1) % len(sources)
		if turn < len(sources) {
			undisturbed[kind] = run("undisturbed", sources[kind], func(*testing.T, *cluster, *process) {})
		}
		disturbed := run("disturbed", sources[kind], func(t *testing.T, c *cluster, job *process) {
			finishNeighbour := c.startNeighbour(t, photos, random.Uint64())
			caused += c.injectFaults(job, random, min(*faultCount, mostInARun))
			job.output()
			finishNeighbour()
		})
		require.Len(t, disturbed, len(undisturbed[kind]))
		for i, line := range undisturbed[kind] {
			require.JSONEq(t, line, disturbed[i])
		}
	}
	t.Log(caused, "faults changed nothing")
}

func TestFullChaosOfKillingTheCommand(t *testing.T) {
	undisturbed, dir := newUser(t), t.TempDir()
	undisturbed.run("sample", dir)
	mine, started := []string{"mine", "album", "--folder", dir}, time.Now()
	undisturbed.run(mine...)
	whole, want := time.Since(started), undisturbed.run("samples", "album", "--json")

	random := rand.New(rand.NewPCG(*chaosSeed, 1))
	for range max(*faultCount/20, 1) {
		u := newUser(t)
		// The first of these falls in the servers' first start.
		for _, share := range []float64{0.15, 0.4, 1} {
			p, after := u.start(mine...), time.Duration(share*random.Float64()*float64(whole))
			time.Sleep(after)
			victims := []int{p.Process.Pid}
			if random.IntN(2) == 0 {
				victims = slices.Concat(append(slices.Collect(maps.Values(u.servers())), victims)...)
			}
			for _, id := range victims {
				_ = syscall.Kill(id, syscall.SIGKILL)
			}
			_ = p.wait()
			t.Log("killed", len(victims), "processes after", after)
		}
		u.run(mine...)
		require.Equal(t, want, u.run("samples", "album", "--json"))
		assert.Contains(t, u.run("doctor"), "every row has its own")
	}
}
