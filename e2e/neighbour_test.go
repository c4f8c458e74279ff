package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"waldo/internal/dataset"
	"waldo/internal/source"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
)

// A neighbour is a second collection that is mined, built, forgotten from and removed, all at once. Its photos keep
// changing and are also the chaos test's own, so its sweeps are forever being offered objects that something needs.
type neighbour struct {
	user
	dir    string
	scenes []string
	mined  atomic.Int64 // the last round whose mine succeeded
}

// startNeighbour runs the commands until finish is called and each has succeeded. Faults may fail any of them.
func (c *cluster) startNeighbour(t *testing.T, scenes []string, seed uint64) (finish func()) {
	n := &neighbour{user: *c.user, dir: hopperFolder(t, 0), scenes: scenes}
	commands := map[string]func(round int, random *rand.Rand) bool{
		"mine": n.mine, "build": n.build, "forget": n.forget, "remove": n.removeVersion,
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	var loops sync.WaitGroup
	successes := map[string]*atomic.Int32{}
	for name, command := range commands {
		count, random := new(atomic.Int32), rand.New(rand.NewPCG(seed, dataset.Rank(0, name)))
		successes[name] = count
		loops.Go(func() {
			for round := 1; source.Sleep(ctx, time.Duration(random.IntN(8000))*time.Millisecond) == nil; round++ {
				if command(round, random) {
					count.Add(1)
				}
			}
		})
	}
	c.t.Cleanup(func() { cancel(); loops.Wait() })
	return func() {
		for _, count := range successes {
			await(c.t, func() bool { return count.Load() > 0 })
		}
		cancel()
		loops.Wait()
		for name, count := range successes {
			c.t.Log("the neighbour's", name, "succeeded", count.Load(), "times")
		}
		n.run("cancel", "neighbour")
		for _, version := range n.status("neighbour").Versions {
			n.run("export", fmt.Sprint("neighbour@v", version.Number), "--out", c.t.TempDir())
		}
	}
}

func (n *neighbour) succeeds(arguments ...string) bool { return n.start(arguments...).wait() == nil }

// mine puts other scenes under the same names, beside a photo of the neighbour's own.
func (n *neighbour) mine(round int, random *rand.Rand) bool {
	own := fmt.Sprintf("own-%d.jpg", round)
	files := map[string][]byte{own: testenv.PersonPicture(round)}
	table := "file_name,caption\n" + own + ",Grace Hopper gives a lecture.\n"
	for _, name := range []string{"first.jpg", "second.jpg"} {
		files[name] = testenv.Read(n.t, n.scenes[random.IntN(len(n.scenes))])
		table += name + ",Ada Quill meets the press.\n"
	}
	files["metadata.csv"] = []byte(table)
	for name, content := range files {
		assert.NoError(n.t, disk.WriteBytes(filepath.Join(n.dir, name), content))
	}
	if !n.succeeds("mine", "neighbour", "--folder", n.dir, "--allow-shrink") {
		return false
	}
	n.mined.Store(int64(round))
	return true
}

func (n *neighbour) build(int, *rand.Rand) bool { return n.succeeds("build", "neighbour") }

func (n *neighbour) forget(int, *rand.Rand) bool {
	return n.succeeds("forget", "--file", fmt.Sprintf("own-%d.jpg", n.mined.Load()), "--yes")
}

// removeVersion sweeps too. It leaves the newest version for doctor to check.
func (n *neighbour) removeVersion(int, *rand.Rand) bool {
	p := n.start("status", "neighbour", "--json")
	if p.wait() != nil {
		return false
	}
	versions := lines[status](n.t, p.stdout.String())[0].Versions
	return len(versions) > 1 && n.succeeds("remove", fmt.Sprint("neighbour@v", versions[0].Number), "--yes")
}
