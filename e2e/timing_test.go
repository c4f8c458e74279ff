package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"

	"waldo/internal/dataset/export"
)

var keptHomes = flag.String("homes", "", "keep BenchmarkEveryCommand's homes here, so that its steps can run apart")

// BenchmarkEveryCommand prints the time and memory of each command, on a small and a large generated collection. Each
// step needs those before it. Run it with -benchtime 1x.
func BenchmarkEveryCommand(b *testing.B) {
	// What reads every image or runs a model takes time in proportion, and too much of it for the large size.
	const small, large = 1000, 300_000
	for _, count := range []int{small, large} {
		dir := filepath.Join(cmp.Or(*keptHomes, b.TempDir()), strconv.Itoa(count))
		step := func(name string, work func(timer)) {
			b.Run(fmt.Sprint(count, "/", name), func(b *testing.B) {
				u := newUser(b)
				u.home = filepath.Join(dir, "home")
				t := timer{largeFolder{u, filepath.Join(dir, "folder"), count}, u.up()}
				for b.Loop() {
					work(t)
				}
				t.worker.signal(syscall.SIGTERM)
			})
		}
		step("list", timer.list)
		step("fill", timer.fill)
		step("first", func(t timer) { t.mine("mine, comparing every photo", "mine", "large", "--until", "links") })
		step("again", timer.mineAgain)
		step("rows", timer.rows)
		if count == small {
			step("images", timer.images)
		}
		step("forget", timer.forget)
	}
}

// A timer runs commands beside a `waldo up`.
type timer struct {
	largeFolder
	worker *process
}

func (t timer) time(label string, arguments ...string) { t.timeProcess(label, t.command(arguments...)) }

// timeProcess prints a command's time and peak memory, and the CPU time of it, the worker and the servers together.
func (t timer) timeProcess(label string, p *process) {
	t.t.Helper()
	p.Stdout = io.Discard
	started, before := time.Now(), t.serversTime()
	p.start().output()
	elapsed, state := time.Since(started), p.ProcessState
	used := t.serversTime() - before + state.UserTime() + state.SystemTime()
	fmt.Printf("%8.2f s %8.2f s of CPU %5d MB  %s\n",
		elapsed.Seconds(), used.Seconds(), state.SysUsage().(*syscall.Rusage).Maxrss/1024, label)
}

// serversTime is the CPU time of the worker and the servers, with their children that have ended.
func (t timer) serversTime() (total time.Duration) {
	ids := slices.Concat(slices.Collect(maps.Values(t.servers()))...)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(ids, t.worker.Process.Pid)))) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
		if err != nil {
			continue
		}
		_, afterName, _ := strings.Cut(string(status), ") ")
		for _, field := range strings.Fields(afterName)[11:15] {
			ticks, err := strconv.Atoi(field)
			require.NoError(t.t, err)
			total += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return total
}

// mine also prints how long each kind of activity took, and how long the workflow ran after its last file was listed or
// annotated.
func (t timer) mine(label string, arguments ...string) {
	started := time.Now()
	t.time(label, arguments...)
	spent := map[string]time.Duration{}
	var gathered, ended time.Time
	for _, run := range t.histories() {
		scheduled := map[int64]*history.HistoryEvent{}
		for _, event := range run.GetEvents() {
			scheduled[event.GetEventId()] = event
			at, completed := event.GetEventTime().AsTime(), event.GetActivityTaskCompletedEventAttributes()
			if at.After(ended) {
				ended = at
			}
			if completed == nil || at.Before(started) {
				continue
			}
			first := scheduled[completed.GetScheduledEventId()]
			name := first.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName()
			spent[name] += at.Sub(first.GetEventTime().AsTime())
			if slices.Contains([]string{"Begin", "Discover", "Annotate"}, name) && at.After(gathered) {
				gathered = at
			}
		}
	}
	fmt.Printf("%8.2f s after annotation; worker %.0f MB;", ended.Sub(gathered).Seconds(), peakMegabytes(t.t, t.worker))
	for _, name := range slices.Sorted(maps.Keys(spent)) {
		fmt.Printf(" %s %.2f", name, spent[name].Seconds())
	}
	fmt.Println()
}

func (t timer) list() {
	t.create()
	t.mine("list a folder", "mine", "large", "--until", "metadata")
}

func (t timer) mineAgain() {
	t.mine("mine, with nothing changed", "mine", "large")
	// The photo is a new one each time that this runs.
	row := t.count/2 + 1
	t.write(t.photo(row), fmt.Append(t.fromSample("photos/pair-3.jpg"), time.Now()))
	t.mine("mine, with one photo changed", "mine", "large")
	t.write(t.photo(row+4), fmt.Append(t.fromSample("photos/pair-2.jpg"), time.Now()))
	t.mine("mine, with one photo of a famous person changed", "mine", "large")
}

func (t timer) rows() {
	t.time("build", "build", "large")
	t.time("status", "status")
	t.time("status of the collection", "status", "large")
	t.time("samples", "samples", "large", "--json")
	predictions := filepath.Join(t.t.TempDir(), "predictions.json")
	require.NoError(t.t, os.WriteFile(predictions, []byte(`{"000000": {"0": 0}}`), 0o600))
	t.time("eval --predictions, on the train split", "eval", "large", "--split", "train", "--predictions", predictions)
	t.time("doctor", "doctor")
	t.time("cancel", "cancel", "large")
}

func (t timer) images() {
	out, first := t.t.TempDir(), filepath.Join(t.dir, t.photo(0))
	for _, format := range export.Formats {
		t.time("export as "+format, "export", "large", "--format", format, "--out", filepath.Join(out, format))
	}
	t.time("import", "import", "imported", filepath.Join(out, "waldo"))
	t.time("remove the imported collection", "remove", "imported", "--yes")
	t.time("sample", "sample", filepath.Join(out, "sample"))
	caption := personName(0) + " (left) talks with " + personName(1) + "."
	inspect := t.command("inspect", "caption")
	inspect.Stdin = strings.NewReader(caption)
	t.timeProcess("inspect a caption", inspect)
	t.time("inspect a photo", "inspect", "photo", first)
	t.time("link a photo with builtin", "link", first, caption)
}

func (t timer) forget() {
	left, _ := namedIn(t.count / 3)
	t.time("forget a file", "forget", "--file", t.photo(t.count/4), "--yes")
	t.time("forget a person", "forget", "--person", left, "--yes")
	t.time("forget a person who is in one photo in thirty", "forget", "--person", personName(3), "--yes")
	t.mine("mine, after forgetting", "mine", "large", "--allow-shrink")
	t.time("remove the version", "remove", "large@v1", "--yes")
	t.time("remove the collection", "remove", "large", "--yes")
}
