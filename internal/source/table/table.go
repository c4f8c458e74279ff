// Package table streams CSV, JSON Lines, xlsx and Parquet files, as people and their tools save them.
package table

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// MaxBytes is the size of the largest file that is read, unless it is Parquet.
const MaxBytes = 2 << 30

// Extensions mark the kinds of table.
var Extensions = []string{".jsonl", ".csv", ".tsv", ".xlsx", ".parquet"}

// A File is a table. The extension of its name gives its format, and an unknown one is read as CSV.
type File struct {
	Name    string
	Content *io.SectionReader
	// Encoding is that of text which is not UTF-8. With none, such text is refused.
	Encoding string
	// Footer may be shared by the readings of one file.
	Footer *Footer
}

// A Column is wanted from a table.
type Column struct {
	Name string
	// Headings are what tables call it, the likeliest first. Letter case, spaces, dashes and underscores do not count.
	Headings []string
	Required bool
	// Image marks the one column whose cells may be image files.
	Image bool
	// Flag is how a user names another heading, if there is a way.
	Flag string
}

// A Row holds the cells of the wanted columns, by their names. A list is its items, one a line.
type Row struct {
	Line  int
	Cells map[string]string
	// Headings are those that the columns were found under.
	Headings map[string]string
	// HoldsImage means that the image is in the table itself, and [Images] reads it from this RowGroup.
	HoldsImage bool
	RowGroup   int
}

// Stop is what a visitor returns to end a reading early, without a fault.
var Stop = errors.New("stop reading") //nolint:revive,staticcheck // It is no fault, like fs.SkipAll.

// Read visits a table's rows in order, and passes over the empty ones.
func Read(file File, columns []Column, visit func(Row) error) error {
	read := readCSV
	switch file.extension() {
	case ".parquet":
		read = readParquet
	case ".xlsx":
		read = readWorkbook
	case ".jsonl", ".ndjson":
		read = readJSONLines
	case ".xls", ".ods", ".numbers", ".json", ".gz", ".zip", ".tar":
		return fmt.Errorf("%s is of a kind that is not read. Save it as CSV, JSON Lines, xlsx or Parquet", file.Name)
	}
	if file.extension() != ".parquet" && file.Content.Size() > MaxBytes {
		return fmt.Errorf("%s is over the limit of %d GiB. Split it, or save it as Parquet", file.Name, MaxBytes>>30)
	}
	image := imageColumn(columns)
	err := read(file, columns, func(row Row) error {
		row.HoldsImage = row.HoldsImage || isBase64Image(row.Cells[image])
		if row.empty() {
			return nil
		}
		return visit(row)
	})
	if errors.Is(err, Stop) {
		return nil
	}
	return err
}

func (f File) extension() string { return strings.ToLower(path.Ext(f.Name)) }

func (f File) fromStart() io.Reader { return io.NewSectionReader(f.Content, 0, f.Content.Size()) }

func (r Row) empty() bool {
	for _, cell := range r.Cells {
		if cell != "" {
			return false
		}
	}
	return !r.HoldsImage
}

func imageColumn(columns []Column) string {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Image }); i >= 0 {
		return columns[i].Name
	}
	return ""
}
