package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var listMarker = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+`)

// ReadList reads the first of the given columns that a table has. A file with none is a plain list: an entry a line,
// with comments after #.
func ReadList(path string, headings ...string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := File{Name: filepath.Base(path)}
	file.Content = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	var entries []string
	for i := range headings {
		entries, err = readFirstCells(file, headings[i:])
		// A list takes no --encoding.
		if errors.Is(err, ErrEncoding) {
			return nil, fmt.Errorf("%s: the text is not UTF-8. Save the file as UTF-8", file.Name)
		}
		if _, missing := errors.AsType[*MissingColumn](err); !missing {
			return entries, err
		}
	}
	if slices.Contains([]string{".jsonl", ".xlsx", ".parquet"}, file.extension()) {
		return nil, err
	}
	return readPlainList(file, headings[len(headings)-1])
}

// readFirstCells gives each row's first cell that is not empty. The table must have the first heading.
func readFirstCells(file File, headings []string) (entries []string, err error) {
	var columns []Column
	for i, heading := range headings {
		columns = append(columns, Column{Name: heading, Headings: []string{heading}, Required: i == 0})
	}
	err = Read(file, columns, func(row Row) error {
		i := slices.IndexFunc(headings, func(heading string) bool { return row.Cells[heading] != "" })
		entries = append(entries, row.Cells[headings[i]])
		return nil
	})
	return entries, err
}

func readPlainList(file File, heading string) (entries []string, err error) {
	text, err := Text(file)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = listMarker.ReplaceAllString(strings.Trim(line, " \t\u00a0,;"), "")
		if strings.ContainsAny(line, "\t;") {
			return nil, fmt.Errorf(
				"%s line %d: it has several columns, and no heading says which to read. Name one of them %q",
				file.Name, i+1, heading)
		}
		if len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' {
			line = strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
		}
		if line != "" {
			entries = append(entries, line)
		}
	}
	return entries, nil
}
