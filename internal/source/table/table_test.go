package table

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

func saved(t *testing.T, name, content string) string {
	t.Helper()
	return filepath.Join(testenv.Folder(t, map[string]string{name: content}), name)
}

func read(t *testing.T, name, content string) (rows []map[string]string, err error) {
	t.Helper()
	err = Read(saved(t, name, content), Columns{Required: []string{"file_name", "caption"}}, func(row Row) error {
		rows = append(rows, row.Cells)
		return nil
	})
	return rows, err
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	want := []map[string]string{{"file_name": "a.jpg", "caption": `Zoë, "left"`}}
	for content, name := range map[string]string{
		"file_name,caption\na.jpg,\"Zoë, \"\"left\"\"\"":                            "m.csv",
		"\ufeffFile Name;CAPTION;Notes\r\n\r\n a.jpg ;Zoë, \"left\";x\r\n;;\r\n":    "m.csv",
		"sep=\t\rMy photos, 2020\r\rcaption\tfilename\rZoë, \"left\"\ta.jpg\t\r":    "m.csv",
		"```csv\nfile_name;caption\na.jpg;Zoë, \"left\"\n```\n":                     "m.csv",
		"file_name|caption\nfile_name|caption\na.jpg|Zoë, \"left\"\n":               "m.csv",
		"\n{\"File_Name\": \"a.jpg\", \"caption\": \"Zoë, \\\"left\\\"\"}\r\n{}\n ": "m.JSONL",
	} {
		rows, err := read(t, name, content)
		require.NoError(t, err, content)
		assert.Equal(t, want, rows, content)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string][2]string{
		"Photos\nfile_name;text\na;b":               {"m.csv", `line 2: no caption column; found ["file_name" "text"]`},
		"file_name,caption\na.jpg,Ann, left":        {"m.csv", "line 2: 3 cells under 2 headings"},
		"file_name,caption\na.jpg,\"Ann\nb.jpg,Tom": {"m.csv", "line 2: a quote is not closed"},
		"file_name,caption,Caption\n":               {"m.csv", `two columns are named "caption"`},
		"file_name,caption\na.jpg,Zo\xeb":           {"m.csv", "line 2: the text is not UTF-8"},
		`{"file_name": "a", "text": "b"}`:           {"m.jsonl", "no caption column"},
		"{\"file_name\": \"a\"}\n[1":                {"m.jsonl", "line 2: each line must be one JSON object"},
	} {
		_, err := read(t, want[0], content)
		require.ErrorContains(t, err, want[1])
	}
}

func TestReadList(t *testing.T) {
	for _, content := range []string{
		"Sally Ride\nMartin Luther King, Jr.\n", "# crew\r\n1. Sally Ride \r\n\r\n- \"Martin Luther King, Jr.\",\r\n",
		"People to mine\nBorn;Name\n1951;Sally Ride\n;\n1929;Martin Luther King, Jr.",
		"Name\nSally Ride\nMartin Luther King, Jr.\n",
		"qid,name\nSally Ride,x\n,\"Martin Luther King, Jr.\"",
	} {
		entries, err := ReadList(saved(t, "people.txt", content), "qid", "name")
		require.NoError(t, err, content)
		assert.Equal(t, []string{"Sally Ride", "Martin Luther King, Jr."}, entries, content)
	}
	_, err := ReadList(saved(t, "people.csv", "Sally Ride;1951"), "qid", "name")
	assert.ErrorContains(t, err, "several columns")
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("title\nfile_name;caption\n\"a\"\"b\";\"c\nd\"\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		last := 0
		_ = readCSV("m.csv", text, Columns{Required: []string{"file_name", "caption"}}, func(row Row) error {
			require.Greater(t, row.Line, last)
			last = row.Line
			return nil
		})
	})
}
