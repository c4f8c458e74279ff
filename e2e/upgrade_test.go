package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/native"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
	"waldo/trainer"
)

const firstRelease = "b9f0db0"

// buildRelease builds a released commit from the repository's history, on the libraries that are installed.
func buildRelease(t *testing.T, commit string) (program string) {
	archive := filepath.Join(t.TempDir(), "release.tar")
	extract := exec.CommandContext(t.Context(), "git", "-C", testenv.Root(), "archive", "--output", archive, commit)
	if extract.Run() != nil {
		testenv.Skip(t, "a clone whose history has "+commit)
	}
	dir, libraries := t.TempDir(), filepath.Join(native.DataDir(), "..", "..")
	shell(t, dir, []string{"GOFLAGS=-trimpath", "MAKEFLAGS="}, `tar -xf "$1" && make build NATIVE="$2"`,
		archive, libraries)
	return filepath.Join(dir, "bin", "waldo")
}

// exportedLabels gives the captions, mentions and links of a version, by their paths in an export.
func exportedLabels(u *user, version string) map[string]string {
	out := filepath.Join(u.t.TempDir(), "export")
	u.run("export", version, "--out", out)
	labels := map[string]string{}
	for _, name := range []string{"caption.txt", "coreferences.json", "ground_truth.json"} {
		paths, err := filepath.Glob(filepath.Join(out, "data", "*", name))
		require.NoError(u.t, err)
		require.NotEmpty(u.t, paths)
		for _, path := range paths {
			labels[strings.TrimPrefix(path, out)] = string(testenv.Read(u.t, path))
		}
	}
	return labels
}

// stallingWiki has two photos of one person. A download of the second waits until release is called.
func stallingWiki(t *testing.T) (wiki *wikisim.Wiki, stalled <-chan struct{}, release func()) {
	asked, released := make(chan struct{}), make(chan struct{})
	noteAsked, release := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(released) })
	wiki = wikisim.NewWiki()
	wiki.Person("Q1", "Grace Hopper", "Portrait.jpg")
	wiki.Photo("Portrait.jpg", "", func() []byte { return testenv.PersonPicture(40) })
	wiki.Photo("First.jpg", "Grace Hopper reads.", func() []byte { return testenv.PersonPicture(41) }, "Grace Hopper")
	wiki.Photo("Second.jpg", "Grace Hopper writes.", func() []byte {
		noteAsked()
		select {
		case <-released:
		case <-t.Context().Done():
		}
		return testenv.PersonPicture(42)
	}, "Grace Hopper")
	return wiki, asked, release
}

func TestFullAHomeOfTheFirstReleaseOpensWhole(t *testing.T) {
	u, album := newUser(t), t.TempDir()
	u.program = buildRelease(t, firstRelease)
	wiki, stalled, release := stallingWiki(t)
	u.visit(wiki, wikisim.Behaviour{})
	visitors := testenv.Folder(t, map[string]string{
		"metadata.csv": "file_name,caption\n1.jpg,Angela Merkel waves.\n2.jpg,Tony Blair waves.\n",
		"1.jpg":        string(testenv.PersonPicture(31)),
		"2.jpg":        string(testenv.PersonPicture(32)),
	})
	score := func() trainer.Report {
		return lines[trainer.Report](t, u.run("eval", "album/first", "--split", "train", "--json"))[0]
	}
	type guesses struct {
		People []struct {
			Box        *int
			Confidence float64
		}
	}
	guess := func(flags ...string) guesses {
		link := []string{"link", filepath.Join(album, "photos/pair-1.jpg"), "Tony Blair (right) talks with Sally Ride."}
		return lines[guesses](t, u.run(slices.Concat(link, []string{"--model", "album/first", "--json"}, flags)...))[0]
	}

	servers := u.up("--drain", "0")
	u.run("sample", album)
	u.run("run", "album", "--folder", album, "--preset", "small", "--steps", "10", "--as", "first")
	u.run("mine", "visitors", "--folder", visitors)
	u.run("forget", "--person", "Angela Merkel", "--yes")
	site, serving := u.serve()
	site.answer("album", "/c/album/review", "first", "no")
	serving.signal(syscall.SIGTERM)
	labels, scored, guessed := exportedLabels(u, "album@v1"), score(), guess()
	u.run("mine", "wiki", "--category", "Grace Hopper", "--no-limits", "--detach")
	<-stalled
	servers.signal(syscall.SIGTERM)
	u.awaitNoServers()
	release()

	require.NoError(t, os.Remove(u.program))
	u.program = binary
	u.up()

	await(t, func() bool { return len(u.status("wiki").Running) == 0 })
	assert.Equal(t, 2, u.status("wiki").Funnel.Links, "the mine in flight finishes")
	assert.Equal(t, labels, exportedLabels(u, "album@v1"))
	rescored := score()
	assert.Equal(t, scored.Links, rescored.Links)
	for method, result := range scored.Methods {
		assert.Equal(t, result, rescored.Methods[method], method)
	}
	// The model reads which box ends lower. These two end level, so rounding can swap them, and move its confidence.
	rounded, exact := guess(), guess("--precision", "float32")
	for i, person := range guessed.People {
		assert.Equal(t, person.Box, rounded.People[i].Box)
		assert.Equal(t, person.Box, exact.People[i].Box)
		assert.InDelta(t, person.Confidence, exact.People[i].Confidence, 0.02)
	}

	u.run("mine", "album", "--folder", album)
	u.run("build", "album")
	versions := u.status("album").Versions
	assert.Equal(t, versions[0].Manifest.Splits["train"].Links-1, versions[1].Manifest.Splits["train"].Links,
		"the rejected link stays rejected, and no other is lost")

	write(t, visitors, "3.jpg", string(testenv.PersonPicture(33)))
	table := string(testenv.Read(t, filepath.Join(visitors, "metadata.csv")))
	write(t, visitors, "metadata.csv", table+"3.jpg,Chancellor Angela Merkel speaks.\n")
	u.run("mine", "visitors", "--folder", visitors)
	assert.NotContains(t, u.run("samples", "visitors", "--json"), "Merkel")
	assert.Contains(t, u.run("samples", "visitors", "--json"), "Blair")
	u.run("doctor")
}
