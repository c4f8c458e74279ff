package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/export"
	"waldo/internal/model/detect"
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

// BenchmarkImportAndExport times each command on a release of real photos. Run it with -benchtime 1x.
func BenchmarkImportAndExport(b *testing.B) {
	const samples = 2000
	u, release := newUser(b), generateRelease(b, samples)
	u.up("--queues", "")
	measure := func(name string, arguments ...string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				u.run(arguments...)
			}
			b.ReportMetric(samples/b.Elapsed().Seconds(), "samples/s")
		})
	}
	measure("import", "import", "release", release)
	for _, format := range export.Formats {
		measure("export "+format, "export", "release", "--format", format, "--out", b.TempDir())
	}
}

// generateRelease repeats the outside photos, each time with other bytes, and gives each three boxes with features.
func generateRelease(tb testing.TB, samples int) string {
	var photos []string
	for _, set := range []string{"data/captioned", "data/archive"} {
		table := testenv.Read(tb, testenv.Shared(tb, set+"/metadata.jsonl"))
		for _, row := range lines[sceneRow](tb, string(table)) {
			photos = append(photos, string(testenv.Read(tb, testenv.Shared(tb, set+"/"+row.FileName))))
		}
	}
	points := strings.Repeat("[0.25, 0.25, 0.9], ", 132) + "[0, 0, 0]"
	box := `{"bbox": [0.1, 0.1, 0.6, 0.9, 1], "keypoints": [` + points + "]}"
	files := map[string]string{"splits/val.json": "{}", "splits/test.json": "{}"}
	for i := range samples {
		id := fmt.Sprintf("%06d", i)
		files["splits/train.txt"] += id + "\n"
		for name, content := range map[string]string{
			"image.jpg": photos[i%len(photos)] + id, "features.f16": strings.Repeat(id, 2048),
			"caption.txt": "[NAME] greets [NAME].", "coreferences.json": "[[[0, 6]], [[14, 20]]]",
			"detections.json": "[" + box + "," + box + "," + box + "]", "ground_truth.json": `{"0": 1}`,
			"sidecar.json": fmt.Sprintf(`{"extractor": %q}`, detect.Version),
		} {
			files["data/"+id+"/"+name] = content
		}
	}
	return testenv.Folder(tb, files)
}

func peakMegabytes(tb testing.TB, p *process) float64 {
	tb.Helper()
	_, after, _ := strings.Cut(string(testenv.Read(tb, fmt.Sprintf("/proc/%d/status", p.Process.Pid))), "VmHWM:")
	var kilobytes float64
	_, err := fmt.Sscan(after, &kilobytes)
	require.NoError(tb, err)
	return kilobytes / 1024
}
