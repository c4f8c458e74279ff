package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

// BenchmarkMetadataCrawl lists and describes a generated site with the limits lifted. Run it with -benchtime 1x.
func BenchmarkMetadataCrawl(b *testing.B) {
	for _, people := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(people, "people"), func(b *testing.B) {
			u := newUser(b)
			wiki, _ := wikisim.Generate(people, 10*people, 0, pictures)
			u.visit(wiki, wikisim.Behaviour{Unlogged: true})
			u.up("--queues", "")
			worker := u.start("worker", "--queues", "crawl")
			worker.awaitSaying("Serving")
			for b.Loop() {
				u.run("mine", "all", "--all", "--no-limits", "--until", "metadata")
			}
			require.Equal(b, 10*people, u.status("all").Funnel.Files)
			b.ReportMetric(peakMegabytes(b, worker), "worker-MB")
			worker.signal(syscall.SIGTERM)
			longest := 0
			for _, history := range u.histories() {
				longest = max(longest, len(history.GetEvents()))
			}
			b.ReportMetric(float64(longest), "events")
		})
	}
}

func peakMegabytes(tb testing.TB, p *process) float64 {
	tb.Helper()
	_, after, _ := strings.Cut(string(testenv.Read(tb, fmt.Sprintf("/proc/%d/status", p.Process.Pid))), "VmHWM:")
	var kilobytes float64
	_, err := fmt.Sscan(after, &kilobytes)
	require.NoError(tb, err)
	return kilobytes / 1024
}
