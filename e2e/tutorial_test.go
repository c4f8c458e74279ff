package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// A step is a command on a page, and the lines that the page shows under it.
type step struct {
	command string
	shown   []string
}

// consoleSteps reads a page's console blocks, where a command begins with "$ ".
func consoleSteps(page string) (steps []step) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		for line := range strings.SplitSeq(block[1], "\n") {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				steps = append(steps, step{command: command})
			} else {
				last := &steps[len(steps)-1]
				last.shown = append(last.shown, line)
			}
		}
	}
	return steps
}

// Fractions differ with the face model and the CPU, and columns' widths with the fractions.
var fraction = regexp.MustCompile(`\d+\.\d+`)

func stableForm(line string) string {
	return fraction.ReplaceAllString(strings.Join(strings.Fields(line), " "), "0.0")
}

// check finds the shown lines in the output, in order. A page may leave lines out, and "…" stands for any text.
func (s step) check(t *testing.T, output string) {
	t.Helper()
	printed := strings.Split(output, "\n")
	for _, line := range s.shown {
		if line == "…" {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(stableForm(line)), "…", ".*") + "$")
		found := slices.IndexFunc(printed, func(other string) bool { return pattern.MatchString(stableForm(other)) })
		if !assert.GreaterOrEqual(t, found, 0, "$ %s\ndid not print\n%s\nin\n%s", s.command, line, output) {
			return
		}
		printed = printed[found+1:]
	}
}

// reviewAll answers as the tutorial tells its reader to: yes to each link, and not pictured to the name without one.
func (g guest) reviewAll(collection, reviewer string) {
	g.t.Helper()
	base := "/c/" + collection
	g.post(base+"/reviewer", url.Values{"name": {reviewer}})
	question := regexp.MustCompile(`(?s)<h1>(Is this|Which box is) .*?action="(` + base + `/review/\d+/\d+)`)
	answers := map[string]string{"Is this": "yes", "Which box is": "absent"}
	for _, queue := range []string{"/review", "/review?queue=unlinked"} {
		for {
			asked := question.FindStringSubmatch(g.get(base+queue, http.StatusOK))
			if asked == nil {
				break
			}
			g.answer(collection, asked[2], reviewer, answers[asked[1]])
		}
	}
}

func TestFullTheTutorialRunsAsWritten(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	u.program = "bash"
	u.variables = []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	steps := consoleSteps(string(testenv.Read(t, filepath.Join(testenv.Root(), "docs/tutorial.md"))))
	require.NotEmpty(t, steps)
	for _, s := range steps {
		// Given one plain command, bash becomes that command, so a signal reaches waldo.
		p := u.command("-o", "pipefail", "-c", s.command)
		p.Dir, p.Stderr = dir, &p.stdout
		p.start()
		if s.command == "waldo serve" {
			link := regexp.MustCompile(`Serving (\S+)\n`)
			await(t, func() bool { return link.MatchString(p.stdout.String()) })
			site := newGuest(t, link.FindStringSubmatch(p.stdout.String())[1])
			site.reviewAll("tour", "first")
			site.reviewAll("tour", "second")
			p.signal(syscall.SIGINT)
		} else {
			require.NoError(t, p.wait(), "$ %s\n%s", s.command, p.stdout.String())
		}
		t.Logf("$ %s\n%s", s.command, p.stdout.String())
		s.check(t, p.stdout.String())
	}
}
