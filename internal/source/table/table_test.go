package table

import (
	"bytes"
	"encoding/base64"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"waldo/internal/testenv"
)

var photoColumns = []Column{
	{Name: "caption", Headings: []string{"caption", "description"}, Required: true, Flag: "--caption-column"},
	{Name: "file_name", Headings: []string{"file_name", "image", "url", "jpg"}, Required: true, Image: true},
	{Name: "date", Headings: []string{"date"}},
}

func saved(t *testing.T, name, content string) string {
	t.Helper()
	return filepath.Join(testenv.Folder(t, map[string]string{name: content}), name)
}

func fileOf(name, content string) File {
	return File{Name: name, Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}
}

func cellsOf(file File) (rows []map[string]string, err error) {
	err = Read(file, photoColumns, func(row Row) error {
		rows = append(rows, row.Cells)
		return nil
	})
	return rows, err
}

func imagesOf(t *testing.T, file File, rowGroup int) map[int]string {
	t.Helper()
	images := map[int]string{}
	require.NoError(t, Images(file, photoColumns, rowGroup, func(line int, image []byte) error {
		images[line] = string(image)
		return nil
	}))
	return images
}

func parquetOf[T any](t *testing.T, rows ...T) File {
	t.Helper()
	var content bytes.Buffer
	require.NoError(t, parquet.Write(&content, rows, parquet.MaxRowsPerRowGroup(2)))
	return fileOf("m.parquet", content.String())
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
		rows, err := cellsOf(fileOf(name, content))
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
		"file_name,note\n":                          {"m.csv", "say which to read with --caption-column"},
		"file_name,caption\na.jpg,A\x00":            {"m.csv", "line 2: remove its NUL character"},
		"PK":                                        {"m.xlsx", "not a workbook"},
		"PAR1":                                      {"m.parquet", "not a whole Parquet file"},
		"[]":                                        {"m.json", "Save it as CSV"},
		"{\"file_name\": \"a\"}\n[1":                {"m.jsonl", "line 2: each line must be one JSON object"},
	} {
		_, err := cellsOf(fileOf(want[0], content))
		require.ErrorContains(t, err, want[1])
	}
}

func TestAnEncodingIsNeverGuessed(t *testing.T) {
	for encoding, name := range map[string]string{"windows-1252": "Zo\xeb", "macintosh": "Zo\x91"} {
		file := fileOf("m.csv", "file_name,caption\na.jpg,"+name)
		_, err := cellsOf(file)
		require.ErrorContains(t, err, "--encoding")
		file.Encoding = encoding
		rows, err := cellsOf(file)
		require.NoError(t, err)
		assert.Equal(t, "Zoë", rows[0]["caption"])
	}
	for _, marked := range []string{"Zoë", "\xff\xfeZ\x00o\x00\xeb\x00"} {
		file := fileOf("a.txt", marked)
		file.Encoding = "windows-1252"
		text, err := Text(file)
		require.NoError(t, err)
		assert.Equal(t, "Zoë\n", text)
	}
	assert.ErrorContains(t, CheckEncoding("klingon"), "not known")
}

func TestLineEndsAtTheEdgeOfABuffer(t *testing.T) {
	for length := 4090; length < 4100; length++ {
		line := strings.Repeat("a", length)
		text, err := Text(fileOf("a.txt", line+"\r\n"+line+"\rb"))
		require.NoError(t, err)
		require.Equal(t, line+"\n"+line+"\nb\n", text)
	}
}

func TestAWorkbookWithNotesAndATitle(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetCellStr("Sheet1", "A1", "Notes on this archive"))
	_, err := book.NewSheet("Photos")
	require.NoError(t, err)
	for cell, values := range map[string][]any{
		"A1": {"My photos"}, "B30": {"DESCRIPTION", "File Name", "Date"},
		"B31": {" Zoë waves ", "a.jpg", time.Date(1931, 1, 2, 0, 0, 0, 0, time.UTC)}, "B34": {"Tom waves", "b.jpg"},
	} {
		require.NoError(t, book.SetSheetRow("Photos", cell, &values))
	}
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	rows, err := cellsOf(fileOf("m.XLSX", content.String()))
	require.NoError(t, err)
	assert.Equal(t, []map[string]string{
		{"caption": "Zoë waves", "file_name": "a.jpg", "date": "11325"}, {"caption": "Tom waves", "file_name": "b.jpg"},
	}, rows)
}

func TestParquetListsDatesAndImages(t *testing.T) {
	type row struct {
		Caption []string  `parquet:"Caption,list"`
		URL     string    `parquet:"url"`
		JPG     []byte    `parquet:"jpg,optional"`
		Date    time.Time `parquet:"date,timestamp(millisecond)"`
	}
	taken := time.Date(1985, 6, 12, 9, 0, 0, 0, time.UTC)
	file := parquetOf(t, row{[]string{"a", "b"}, "u", []byte("1"), taken}, row{nil, "u", nil, taken},
		row{[]string{"c"}, "u", []byte("3"), taken})
	var rows []Row
	require.NoError(t, Read(file, photoColumns, func(r Row) error { rows = append(rows, r); return nil }))
	require.Len(t, rows, 3)
	headings := map[string]string{"caption": "Caption", "file_name": "jpg", "date": "date"}
	assert.Equal(t, Row{1, map[string]string{"caption": "a\nb", "date": "1985-06-12"}, headings, true, 0}, rows[0])
	assert.Empty(t, rows[1].Cells["caption"])
	assert.Equal(t, Row{3, map[string]string{"caption": "c", "date": "1985-06-12"}, headings, true, 1}, rows[2])
	assert.Equal(t, map[int]string{1: "1", 2: ""}, imagesOf(t, file, 0))
	assert.Equal(t, map[int]string{3: "3"}, imagesOf(t, file, 1))
}

func TestHuggingFaceImagesAreBytesOrPaths(t *testing.T) {
	type image struct {
		Bytes []byte `parquet:"bytes,optional"`
		Path  string `parquet:"path,optional"`
	}
	type row struct {
		Image   image  `parquet:"image"`
		Caption string `parquet:"caption"`
	}
	assert.Equal(t, map[int]string{1: "1"}, imagesOf(t, parquetOf(t, row{image{[]byte("1"), "a.jpg"}, "x"}), 0))
	for _, file := range []File{
		parquetOf(t, row{image{nil, "a.jpg"}, "x"}),
		fileOf("m.jsonl", `{"image": {"bytes": null, "path": "a.jpg"}, "caption": "x"}`),
	} {
		rows, err := cellsOf(file)
		require.NoError(t, err)
		assert.Equal(t, []map[string]string{{"caption": "x", "file_name": "a.jpg"}}, rows)
	}
}

func TestImagesInBase64(t *testing.T) {
	jpeg := "\xff\xd8\xff" + strings.Repeat("pixels", 20) + "!"
	encoded := base64.StdEncoding.EncodeToString([]byte(jpeg))
	file := fileOf("m.tsv", "image\tcaption\n"+encoded+"\ta\n/9j/a.jpg\tb\ndata:image/jpeg;base64,"+encoded+"\tc")
	assert.Equal(t, map[int]string{2: jpeg, 4: jpeg}, imagesOf(t, file, 0))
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
		_ = Read(fileOf("m.csv", string(text)), photoColumns, func(row Row) error {
			require.Greater(t, row.Line, last)
			last = row.Line
			return nil
		})
	})
}
