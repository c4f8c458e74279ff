// Package e2e tests the waldo binary as its users run it, on real servers and model weights.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"waldo/internal/curate"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "waldo-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "waldo")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "waldo/cmd/waldo")
	output, err := build.CombinedOutput()
	if err != nil {
		panic(string(output))
	}
	m.Run()
}

// A user runs waldo with a home of their own.
type user struct {
	t         testing.TB
	program   string
	home      string
	variables []string
}

func newUser(t testing.TB) *user {
	t.Helper()
	// A path that is long, has a space and marks, and is below a folder that only its owner can enter.
	u := &user{t: t, program: binary, home: filepath.Join(t.TempDir(), strings.Repeat("waldo #?%41 ", 10))}
	t.Cleanup(u.awaitNoServers)
	return u
}

// A process is a command under way.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr lockedBuffer
	wait           func() error
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

func (u *user) command(arguments ...string) *process {
	p := &process{Cmd: exec.CommandContext(u.t.Context(), u.program, arguments...), t: u.t}
	// The tester's own settings could point at real servers.
	p.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "WALDO_") })
	p.Env = slices.Concat(p.Env, []string{"WALDO_HOME=" + u.home}, u.variables)
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	require.NoError(p.t, p.Start())
	p.wait = sync.OnceValue(p.Wait)
	p.t.Cleanup(func() { _ = p.wait() })
	return p
}

func (u *user) start(arguments ...string) *process { return u.command(arguments...).start() }

func (u *user) startWith(input string, arguments ...string) *process {
	p := u.command(arguments...)
	p.Stdin = strings.NewReader(input)
	return p.start()
}

// output waits for success, and gives standard output.
func (p *process) output() string {
	p.t.Helper()
	require.NoError(p.t, p.wait(), "%v\n%s", p.Args[1:], p.stderr.String())
	return p.stdout.String()
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.Process.Signal(signal))
	_ = p.wait()
}

func (p *process) awaitSaying(text string) {
	p.t.Helper()
	await(p.t, func() bool { return strings.Contains(p.stderr.String(), text) })
}

func await(t testing.TB, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the wait timed out")
	}
}

func (u *user) run(arguments ...string) string {
	u.t.Helper()
	return u.start(arguments...).output()
}

// fail expects an exit code, and gives standard error.
func (u *user) fail(code int, arguments ...string) string {
	u.t.Helper()
	p := u.start(arguments...)
	_ = p.wait()
	require.Equal(u.t, code, p.ProcessState.ExitCode(), "%v\n%s", arguments, p.stderr.String())
	return p.stderr.String()
}

// up keeps servers and workers running for the rest of the test.
func (u *user) up(arguments ...string) *process {
	u.t.Helper()
	p := u.start(append([]string{"up"}, arguments...)...)
	p.awaitSaying("Serving")
	return p
}

// endpoints are the variables that `waldo up` publishes.
func (u *user) endpoints() map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(string(testenv.Read(u.t, filepath.Join(u.home, "servers.env")))) {
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		variables[name] = strings.Trim(value, "'\n")
	}
	return variables
}

// client is another user, for whom this one's servers are external.
func (u *user) client() *user {
	other := newUser(u.t)
	for name, value := range u.endpoints() {
		other.variables = append(other.variables, name+"="+value)
	}
	return other
}

// servers gives the process ids of the supervisor and all below it, by the first word of their command lines.
func (u *user) servers() map[string][]int {
	found := map[string][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/fd/[0-9]*")
	for _, path := range paths {
		if target, _ := os.Readlink(path); target == filepath.Join(u.home, "run", "data.lock") {
			var id int
			_, _ = fmt.Sscanf(path, "/proc/%d", &id)
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
			name := filepath.Base(strings.Split(string(command), "\x00")[0])
			found[name] = append(found[name], id)
		}
	}
	return found
}

// awaitNoServers spares Garage the ten minutes for which it would stay after a deletion.
func (u *user) awaitNoServers() {
	await(u.t, func() bool {
		_ = os.Remove(filepath.Join(u.home, "run", "deleting"))
		return len(u.servers()) == 0
	})
}

func lines[T any](t testing.TB, output string) []T {
	t.Helper()
	var rows []T
	for line := range strings.Lines(output) {
		var row T
		require.NoError(t, json.Unmarshal([]byte(line), &row), line)
		rows = append(rows, row)
	}
	return rows
}

type person struct {
	Name     string
	Mentions [][2]int
	Box      *int
}

type sample struct {
	Source, Text, Masked string
	People               []person
	Boxes                [][5]float64
	Dropped, Split       string
	State                string
}

func (u *user) samples(collection string) []sample {
	u.t.Helper()
	return lines[sample](u.t, u.run("samples", collection, "--json"))
}

func (u *user) bySource(collection string) map[string]sample {
	u.t.Helper()
	samples := map[string]sample{}
	for _, s := range u.samples(collection) {
		samples[s.Source] = s
	}
	return samples
}

type status struct {
	Funnel   catalog.Funnel
	Running  []struct{ Paused bool }
	Versions []catalog.Version
	Models   []curate.Run
}

func (u *user) status(collection string) status {
	u.t.Helper()
	return lines[status](u.t, u.run("status", collection, "--json"))[0]
}
