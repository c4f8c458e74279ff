package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// asCommand makes the test binary act as waldo.
const asCommand = "_WALDO_TEST_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// A process is a command whose two outputs go to one file.
type process struct {
	*exec.Cmd
	t   *testing.T
	log string
}

func start(t *testing.T, home string, arguments ...string) process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	p := process{exec.CommandContext(t.Context(), os.Args[0], arguments...), t, log.Name()}
	// The tester's own settings could point at real servers.
	p.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "WALDO_") })
	p.Env = append(p.Env, asCommand+"=1", "WALDO_HOME="+home)
	p.Stdout, p.Stderr = log, log
	p.Cancel = func() error { return p.Process.Signal(os.Interrupt) }
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

func (p process) said() string { return string(testenv.Read(p.t, p.log)) }

func (p process) awaitSaying(text string) {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return strings.Contains(p.said(), text) }, time.Minute, 20*time.Millisecond)
}

// exits waits for an exit code, and gives all that was printed.
func (p process) exits(code int) string {
	p.t.Helper()
	_ = p.Wait()
	require.Equal(p.t, code, p.ProcessState.ExitCode(), "%v\n%s", p.Args[1:], p.said())
	return p.said()
}

func captionsFolder(t *testing.T) string {
	return testenv.Folder(t, map[string]string{"metadata.csv": "file_name,caption\na.jpg,Grace Hopper waves"})
}

func TestFaultyCommandLinesAreNamedBeforeAnyServerStarts(t *testing.T) {
	t.Parallel()
	home, folder := filepath.Join(t.TempDir(), "home"), captionsFolder(t)
	for _, c := range []struct {
		code      int
		cause     string
		arguments []string
	}{
		{exitUsage, "unknown command", []string{"mien"}},
		{exitUsage, "not one of text, json", []string{"status", "--log-format", "xml"}},
		{exitUsage, "not one of small, base, paper", []string{"train", "a", "--preset", "huge"}},
		{exitUsage, "not one of crawl, annotate, train", []string{"worker", "--queues", "gpu"}},
		{exitUsage, "under a minute", []string{"mine", "a", "--folder", folder, "--every", "1s"}},
		{exitFailure, "cannot be a name", []string{"mine", "a/b", "--folder", folder}},
		{exitFailure, "waldo up", []string{"mine", "a", "--folder", folder, "--detach"}},
		{exitFailure, "set all of", []string{"status", "--temporal-address", "127.0.0.1:1"}},
	} {
		assert.Contains(t, start(t, home, c.arguments...).exits(c.code), c.cause)
	}
	assert.NoDirExists(t, home)
}

func TestAnInterruptUnderUpSaysThatTheMineGoesOn(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	start(t, home, "up", "--queues", "").awaitSaying("Serving")
	mine := start(t, home, "mine", "album", "--folder", captionsFolder(t))
	mine.awaitSaying("workflow mine/album")
	require.NoError(t, mine.Process.Signal(os.Interrupt))
	assert.Regexp(t, "mine/album goes on.*`waldo cancel album`", mine.exits(exitInterrupted))
	assert.Contains(t, start(t, home, "status").exits(0),
		"Workflow mine/album is running\n  Waiting: no worker is serving the crawl queue")

	start(t, home, "cancel", "album").exits(0)
	status := start(t, home, "status", "album", "--json").exits(0)
	assert.Contains(t, status, `"workflow":"mine/album","state":"cancelled"`)
	assert.Contains(t, status, `"running":[]`)
}
