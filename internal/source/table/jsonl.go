package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

type object = map[string]json.RawMessage

func readJSONLines(file File, columns []Column, visit func(Row) error) error {
	h, err := findJSONHeader(file, columns)
	if err != nil {
		return err
	}
	// A required column is the same field in every record. An optional one may first appear in any.
	columns = slices.Clone(columns)
	for i, column := range columns {
		if column.Required {
			columns[i].Headings = []string{h.headings[column.Name]}
		}
	}
	return eachObject(file, func(line int, record object) error {
		return visit(Row{Line: line, Cells: objectCells(record, columns), Headings: h.headings})
	})
}

// findJSONHeader takes the fields of the first records as headings. One record may lack a field, so a column is
// missing only if all do.
func findJSONHeader(file File, columns []Column) (h header, err error) {
	const enough = 100
	var missing *MissingColumn
	fields, records, firstLine := map[string]bool{}, 0, 0
	err = eachObject(file, func(line int, record object) error {
		known := len(fields)
		for field := range record {
			fields[field] = true
		}
		records++
		firstLine = cmp.Or(firstLine, line)
		if len(fields) > known {
			h, missing = newHeader(file.Name, firstLine, slices.Sorted(maps.Keys(fields)), columns)
		}
		if missing == nil && len(fields) > 0 && records >= enough {
			return Stop
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, Stop):
		return h, err
	case missing != nil:
		return h, missing
	}
	return h, nil
}

func eachObject(file File, visit func(line int, record object) error) error {
	text, err := openText(file)
	if err != nil {
		return err
	}
	for {
		line, err := text.line()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var record object
		if err := json.Unmarshal(line, &record); err != nil {
			return fmt.Errorf("%s line %d: each line must be one JSON object: %w", file.Name, text.number, err)
		}
		if err := visit(text.number, record); err != nil {
			return err
		}
	}
}

// Object picks the wanted cells from one JSON object. Anything else has none.
func Object(text string, columns []Column) map[string]string {
	var record object
	if json.Unmarshal([]byte(text), &record) != nil {
		return nil
	}
	return objectCells(record, columns)
}

func objectCells(record object, columns []Column) map[string]string {
	fields := slices.Sorted(maps.Keys(record))
	folded := make([]string, len(fields))
	for i, field := range fields {
		folded[i] = fold(field)
	}
	cells := make(map[string]string, len(columns))
	for _, column := range columns {
		if i := column.among(folded); i >= 0 {
			cells[column.Name] = cellText(record[fields[i]])
		}
	}
	return cells
}

func cellText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(strings.ReplaceAll(text, "\x00", ""))
	}
	// Hugging Face writes an image as {"bytes": …, "path": …}.
	var image struct{ Bytes, Path string }
	if json.Unmarshal(value, &image) == nil && image.Bytes+image.Path != "" {
		return cmp.Or(image.Bytes, image.Path)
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
