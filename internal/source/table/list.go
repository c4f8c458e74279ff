package table

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var listMarker = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+`)

// ReadList reads the first of the given columns that a table has. A file with none is a plain list: an entry a line,
// with comments after #.
func ReadList(path string, columns ...string) ([]string, error) {
	var entries []string
	for i, column := range columns {
		err := Read(path, Columns{Required: []string{column}, Optional: columns[i+1:]}, func(row Row) error {
			for _, name := range columns[i:] {
				if row.Cells[name] != "" {
					entries = append(entries, row.Cells[name])
					break
				}
			}
			return nil
		})
		_, missing := errors.AsType[*MissingColumn](err)
		if !missing || strings.EqualFold(filepath.Ext(path), ".jsonl") && i == len(columns)-1 {
			return entries, err
		}
		entries = nil
	}
	text, err := Text(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = listMarker.ReplaceAllString(strings.Trim(line, " \t\u00a0,;"), "")
		if strings.ContainsAny(line, "\t;") {
			return nil, fmt.Errorf(
				"%s line %d: it has several columns, and no heading says which to read. Name one of them %q",
				filepath.Base(path), i+1, columns[len(columns)-1])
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
