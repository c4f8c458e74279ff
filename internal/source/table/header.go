package table

import (
	"fmt"
	"slices"
	"strings"
)

// Rows above the header may hold a title and notes.
const mostTitleRows = 20

// A MissingColumn is the error for a table without a column that it must have.
type MissingColumn struct {
	File   string
	Line   int
	Column Column
	Found  []string

	flags []string
	// closeness ranks the rows that might have been the header.
	closeness int
}

func (e *MissingColumn) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprint(" line ", e.Line)
	}
	const mostShown = 50
	remedy := fmt.Sprintf("Rename one to %q", e.Column.Headings[0])
	if e.Column.Flag != "" {
		remedy += ", or say which to read with " + strings.Join(e.flags, " and ")
	}
	found := e.Found[:min(len(e.Found), mostShown)]
	return fmt.Sprintf("%s: no %s column; found %.80q. %s", place, e.Column.Name, found, remedy)
}

// closer gives whichever row is more like a header. The first may be nil.
func closer(best, next *MissingColumn) *MissingColumn {
	if best == nil || next.closeness > best.closeness {
		return next
	}
	return best
}

var withoutSeparators = strings.NewReplacer(" ", "", "\u00a0", "", "-", "", "_", "")

func fold(heading string) string {
	return withoutSeparators.Replace(strings.ToLower(strings.TrimSpace(heading)))
}

// A header says where a table has the wanted columns.
type header struct {
	file     string
	folded   []string          // every heading
	index    map[string]int    // by column
	headings map[string]string // by column
}

// newHeader finds the columns among a row's cells.
func newHeader(file string, line int, cells []string, columns []Column) (header, *MissingColumn) {
	h := header{file: file, index: map[string]int{}, headings: map[string]string{}}
	for _, cell := range cells {
		h.folded = append(h.folded, fold(cell))
	}
	var lacking []Column
	var flags []string
	for _, column := range columns {
		if column.Flag != "" {
			flags = append(flags, column.Flag)
		}
		if i := column.among(h.folded); i >= 0 {
			h.index[column.Name], h.headings[column.Name] = i, strings.TrimSpace(cells[i])
		} else if column.Required {
			lacking = append(lacking, column)
		}
	}
	if len(lacking) > 0 {
		return h, &MissingColumn{file, line, lacking[0], cells, flags, 10*len(h.index) + min(len(cells), 2)}
	}
	return h, nil
}

// among is the index of the column's likeliest heading, or -1.
func (c Column) among(folded []string) int {
	for _, heading := range c.Headings {
		if i := slices.Index(folded, fold(heading)); i >= 0 {
			return i
		}
	}
	return -1
}

// checkUnique refuses a wanted heading that stands twice.
func (h header) checkUnique() error {
	for name, i := range h.index {
		if slices.Contains(h.folded[i+1:], h.folded[i]) {
			return fmt.Errorf("%s: two columns are named %q. Remove one", h.file, h.headings[name])
		}
	}
	return nil
}

// row picks the wanted cells. It is empty for the header itself, which joined exports repeat.
func (h header) row(line int, cells []string) Row {
	row := Row{Line: line, Cells: make(map[string]string, len(h.index)), Headings: h.headings}
	repeated := true
	for name, i := range h.index {
		if i < len(cells) {
			row.Cells[name] = strings.TrimSpace(cells[i])
		}
		repeated = repeated && fold(row.Cells[name]) == h.folded[i]
	}
	if repeated {
		clear(row.Cells)
	}
	return row
}
