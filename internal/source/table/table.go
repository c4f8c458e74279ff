// Package table reads CSV and JSON Lines files as people and spreadsheets save them.
package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 2 << 30

// A Row holds the cells of the wanted columns, by their names in lower case. A JSON list is its items, one a line.
type Row struct {
	Line  int
	Cells map[string]string
}

// Columns say what a table must and may have.
type Columns struct{ Required, Optional []string }

func (c Columns) wanted(name string) bool {
	return slices.Contains(c.Required, name) || slices.Contains(c.Optional, name)
}

// Read visits the rows of a .jsonl file, or of any other as CSV. Empty rows are passed over.
func Read(path string, columns Columns, visit func(Row) error) error {
	text, err := Text(path)
	if err != nil {
		return err
	}
	read := readCSV
	if strings.EqualFold(filepath.Ext(path), ".jsonl") {
		read = readJSONLines
	}
	return read(filepath.Base(path), text, columns, func(row Row) error {
		if !slices.ContainsFunc(slices.Collect(maps.Values(row.Cells)), func(cell string) bool { return cell != "" }) {
			return nil
		}
		return visit(row)
	})
}

// Text reads a UTF-8 file, or a UTF-16 one that is marked so, with every line ending in \n.
func Text(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s is over the limit of %d GiB; split it", path, MaxBytes>>30)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	content = bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// A table pasted from Markdown keeps its fences.
	content = bytes.TrimSuffix(bytes.TrimRight(openingFence.ReplaceAll(content, []byte("\n")), "\n"), []byte("\n```"))
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s line %d: the text is not UTF-8. Save the file as UTF-8", filepath.Base(path),
				number)
		}
	}
	return content, nil
}

var openingFence = regexp.MustCompile("^```\\w*\n")

var nameSeparators = strings.NewReplacer(" ", "_", "-", "_")

func columnName(heading string) string {
	name := nameSeparators.Replace(strings.ToLower(strings.TrimSpace(heading)))
	if spelling, ok := map[string]string{"filename": "file_name", "licence": "license"}[name]; ok {
		return spelling
	}
	return name
}

// A MissingColumn is the error for a table without a column that it must have.
type MissingColumn struct {
	File, Column string
	Line         int
	Found        []string
}

func (e *MissingColumn) Error() string {
	return fmt.Sprintf("%s line %d: no %s column; found %q. Rename one to %q", e.File, e.Line, e.Column, e.Found,
		e.Column)
}

func (c Columns) firstMissing(names []string) string {
	for _, required := range c.Required {
		if !slices.Contains(names, required) {
			return required
		}
	}
	return ""
}

func readJSONLines(file string, text []byte, columns Columns, visit func(Row) error) error {
	// One record may lack a field, which is then empty; the column is missing only if all do.
	seen := map[string]bool{}
	number, first := 0, 0
	for line := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var record map[string]json.RawMessage
		if err := json.Unmarshal(line, &record); err != nil {
			return fmt.Errorf("%s line %d: each line must be one JSON object: %w", file, number, err)
		}
		if first == 0 {
			first = number
		}
		row := Row{number, map[string]string{}}
		for key, value := range record {
			name := columnName(key)
			seen[name] = true
			if columns.wanted(name) {
				row.Cells[name] = cellText(value)
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	names := slices.Sorted(maps.Keys(seen))
	if missing := columns.firstMissing(names); missing != "" && first > 0 {
		return &MissingColumn{file, missing, first, names}
	}
	return nil
}

func cellText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(strings.ReplaceAll(text, "\x00", ""))
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return string(value)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = cellText(item)
	}
	return strings.Join(lines, "\n")
}

func newCSVReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findHeader tries each separator on the first rows, which may be titles. It returns a reader placed after the header.
func findHeader(file string, text []byte, columns Columns) (*csv.Reader, []string, error) {
	const mostTitleRows = 20
	closest, closestScore := &MissingColumn{File: file, Column: columns.Required[0], Line: 1}, 0
	for _, separator := range ",;\t|" {
		reader := newCSVReader(text, separator)
		for range mostTitleRows {
			headings, err := reader.Read()
			if err != nil {
				break
			}
			score, names := min(len(headings), 2), make([]string, len(headings))
			for i, heading := range headings {
				names[i] = columnName(heading)
				if columns.wanted(names[i]) {
					score += 10
				}
			}
			missing := columns.firstMissing(names)
			if missing == "" {
				// One column has no separator, so a comma in it is text.
				if len(names) == 1 {
					reader.Comma = '\x1f'
				}
				return reader, names, nil
			}
			if line, _ := reader.FieldPos(0); score > closestScore {
				closest, closestScore = &MissingColumn{file, missing, line, headings}, score
			}
		}
	}
	return nil, nil, closest
}

func readCSV(file string, text []byte, columns Columns, visit func(Row) error) error {
	reader, names, err := findHeader(file, text, columns)
	if err != nil {
		return err
	}
	for i, name := range names {
		if columns.wanted(name) && slices.Index(names, name) < i {
			return fmt.Errorf("%s: two columns are named %q. Remove one", file, name)
		}
	}
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		line, _ := reader.FieldPos(0)
		// A stray quote is harmless within a line; one that opens a cell and never closes swallows the rows below.
		raw := bytes.TrimSpace(text[start:reader.InputOffset()])
		if bytes.Contains(raw, []byte("\n")) && !wellQuoted(raw, reader.Comma) {
			return fmt.Errorf("%s line %d: a quote is not closed. Put the cell in quotes, and double those inside it",
				file, line)
		}
		row := Row{line, map[string]string{}}
		for i, cell := range cells {
			cell = strings.TrimSpace(cell)
			if i >= len(names) && cell != "" {
				return fmt.Errorf("%s line %d: %d cells under %d headings. Put quotes around any cell that holds %q",
					file, line, len(cells), len(names), reader.Comma)
			} else if i < len(names) && columns.wanted(names[i]) {
				row.Cells[names[i]] = cell
			}
		}
		// Joined exports repeat their header.
		if columnName(row.Cells[columns.Required[0]]) == columns.Required[0] {
			continue
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func wellQuoted(record []byte, separator rune) bool {
	strict := newCSVReader(record, separator)
	strict.LazyQuotes = false
	_, err := strict.Read()
	return err == nil
}
