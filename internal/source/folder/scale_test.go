package folder

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"waldo/internal/source"
	"waldo/internal/testenv"
)

var largeForms = []string{"metadata.csv", "metadata.jsonl", "metadata.xlsx", "0.parquet", "0.tar"}

// large is a source of one file with many rows.
func large(t testing.TB, name string, count int) *Source {
	var csv, jsonl strings.Builder
	var rows []imageRow
	var members []string
	csv.WriteString("file_name,caption\n")
	for i := range count {
		image, caption := fmt.Sprintf("%09d.jpg", i), fmt.Sprint("Ann Lee (left) talks to reporters at press event ", i)
		fmt.Fprintf(&csv, "%s,%s\n", image, caption)
		fmt.Fprintf(&jsonl, `{"file_name": %q, "caption": %q}`+"\n", image, caption)
		rows = append(rows, imageRow{caption, []byte("A")})
		members = append(members, image, "A", stem(image)+".txt", caption)
	}
	content := map[string]func() string{
		"metadata.csv": csv.String, "metadata.jsonl": jsonl.String,
		"metadata.xlsx": func() string { return workbookOf(t, csv.String()) },
		"0.parquet":     func() string { return parquetOf(t, int64(count), rows...) },
		"0.tar":         func() string { return tarOf(t, members...) },
	}[name]()
	files := map[string]string{name: content, "portraits.csv": "file_name,name\n,Ann Lee"}
	return NewOpener(nil, nil).Source(Settings{Folder: testenv.Folder(t, files)})
}

func workbookOf(t testing.TB, csv string) string {
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter("Sheet1")
	require.NoError(t, err)
	for i, line := range strings.Split(csv, "\n") {
		image, caption, _ := strings.Cut(line, ",")
		require.NoError(t, sheet.SetRow(fmt.Sprint("A", i+1), []any{image, caption}))
	}
	require.NoError(t, sheet.Flush())
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

// liveHeap is the most memory that a listing holds, beyond what was held before, looking at every fifth page.
func liveHeap(t testing.TB, s *Source, count int) (most int64) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, listed := live(), 0
	_, err := s.List(t.Context(), func(page source.Page) error {
		listed += len(page.Items)
		if listed%(5*pageSize) == 0 {
			most = max(most, live()-before)
		}
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, count, listed)
	return most
}

func TestListingHoldsNoRows(t *testing.T) {
	const few, many = 10_000, 25_000
	for _, name := range largeForms {
		growth := liveHeap(t, large(t, name, many), many) - liveHeap(t, large(t, name, few), few)
		// A row is over 60 bytes in its file, and over 300 as an item. What stays is the hash of its name.
		assert.Less(t, growth/(many-few), int64(60), name)
	}
}

func BenchmarkList(b *testing.B) {
	for _, name := range largeForms {
		for _, count := range []int{20_000, 200_000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				s := large(b, name, count)
				held := liveHeap(b, s, count)
				for b.Loop() {
					_, err := s.List(b.Context(), func(source.Page) error { return nil })
					require.NoError(b, err)
				}
				b.ReportMetric(float64(held)/1e6, "MB-held")
			})
		}
	}
}
