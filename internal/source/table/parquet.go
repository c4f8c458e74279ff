package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A Footer keeps the index of a Parquet file, which is too large to read again for each row group. The zero value is
// ready, and safe for concurrent use.
type Footer struct {
	mutex  sync.Mutex
	parsed *parquet.File
}

func (f *Footer) read(content *io.SectionReader) (_ *parquet.File, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.parsed == nil {
		f.parsed, err = parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true),
			parquet.SkipBloomFilters(true), parquet.ReadBufferSize(256<<10))
	}
	return f.parsed, err
}

// A parquetFile is read a column at a time, so that listing its rows does not touch their images.
type parquetFile struct {
	*parquet.File
	header
	content io.ReaderAt
	leaves  []parquet.LeafColumn // one for each heading
	// images is the leaf that holds image files, if the image column is one.
	images *parquet.LeafColumn
}

func openParquet(file File, columns []Column) (*parquetFile, error) {
	opened, err := cmp.Or(file.Footer, &Footer{}).read(file.Content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole Parquet file: %w", file.Name, err)
	}
	p := &parquetFile{File: opened, content: file.Content}
	var headings, binary []string
	for _, path := range opened.Schema().Columns() {
		leaf, _ := opened.Schema().Lookup(path...)
		leaf.Path = path
		heading := p.heading(leaf)
		headings, p.leaves = append(headings, heading), append(p.leaves, leaf)
		if isBinary(leaf) {
			binary = append(binary, fold(heading))
		}
	}
	// img2dataset keeps each image's URL beside its bytes.
	columns = slices.Clone(columns)
	for c, column := range columns {
		if i := column.among(binary); column.Image && i >= 0 {
			columns[c].Headings = []string{binary[i]}
		}
	}
	var missing *MissingColumn
	p.header, missing = newHeader(file.Name, 0, headings, columns)
	if missing != nil {
		return nil, missing
	}
	if i, ok := p.index[imageColumn(columns)]; ok && isBinary(p.leaves[i]) {
		p.images = &p.leaves[i]
	}
	return p, nil
}

// heading names a list after its column. Hugging Face stores an image as bytes and a path: the one in use has the
// column's name.
func (p *parquetFile) heading(leaf parquet.LeafColumn) string {
	if leaf.MaxRepetitionLevel > 0 && len(leaf.Path) <= 3 {
		return leaf.Path[0]
	}
	if bytes, ok := p.Schema().Lookup(leaf.Path[0], "bytes"); ok {
		inUse := "path"
		if slices.ContainsFunc(p.RowGroups(), func(g parquet.RowGroup) bool { return !allNull(g, bytes) }) {
			inUse = "bytes"
		}
		if leaf.Path[1] == inUse {
			return leaf.Path[0]
		}
	}
	return strings.Join(leaf.Path, ".")
}

func allNull(group parquet.RowGroup, leaf parquet.LeafColumn) bool {
	chunk := group.ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
	return chunk.NullCount() == chunk.NumValues()
}

func isBinary(leaf parquet.LeafColumn) bool {
	return leaf.Node.Type().Kind() == parquet.ByteArray && leaf.Node.Type().LogicalType() == nil
}

func readParquet(file File, columns []Column, visit func(Row) error) (err error) {
	defer recoverFromCorruption(file, &err)
	p, err := openParquet(file, columns)
	if err != nil {
		return err
	}
	for group := range p.RowGroups() {
		if err := p.readRowGroup(group, visit); err != nil {
			return err
		}
	}
	return nil
}

// recoverFromCorruption turns the library's panic on a damaged file into an error.
func recoverFromCorruption(file File, err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("%s is damaged: %v", file.Name, fault)
	}
}

func (p *parquetFile) firstLine(group int) int {
	line := 1
	for _, earlier := range p.RowGroups()[:group] {
		line += int(earlier.NumRows())
	}
	return line
}

func (p *parquetFile) readRowGroup(number int, visit func(Row) error) error {
	group := p.RowGroups()[number]
	readers := map[string]*columnReader{}
	for name, i := range p.index {
		if leaf := &p.leaves[i]; leaf != p.images {
			readers[name] = p.newColumnReader(group, *leaf)
			defer readers[name].values.Close()
		}
	}
	first := p.firstLine(number)
	for line := first; line < first+int(group.NumRows()); line++ {
		row := Row{line, map[string]string{}, p.headings, p.images != nil, number}
		for name, reader := range readers {
			cell, err := reader.next()
			if err != nil {
				return fmt.Errorf("%s row %d: %w", p.file, line, err)
			}
			row.Cells[name] = cell
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// eachImage streams the image column of one row group. Of a list of images it gives the first.
func (p *parquetFile) eachImage(group int, visit func(line int, image []byte) error) error {
	values := p.newColumnReader(p.RowGroups()[group], *p.images).values
	defer values.Close()
	var value [1]parquet.Value
	for line := p.firstLine(group); ; {
		_, err := values.ReadValues(value[:])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s row %d: %w", p.file, line, err)
		}
		if value[0].RepetitionLevel() > 0 {
			continue
		}
		if err := visit(line, value[0].ByteArray()); err != nil {
			return err
		}
		line++
	}
}

// A columnReader gives a column's cells as text, row by row.
type columnReader struct {
	values parquet.ColumnChunkValueReader
	kind   parquet.Type
	ahead  []string // the first item of the next row, once that has been read
}

// A chunkIn is read from another copy of its file than the one that the footer came from, which may be closed.
type chunkIn struct {
	*parquet.FileColumnChunk
	content io.ReaderAt
}

func (c chunkIn) Pages() parquet.Pages { return c.PagesFrom(c.content) }

func (p *parquetFile) newColumnReader(group parquet.RowGroup, leaf parquet.LeafColumn) *columnReader {
	chunk := group.ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
	values := parquet.NewColumnChunkValueReader(chunkIn{chunk, p.content})
	return &columnReader{values: values, kind: leaf.Node.Type()}
}

func (r *columnReader) next() (string, error) {
	items := r.ahead
	r.ahead = nil
	var value [1]parquet.Value
	for r.ahead == nil {
		_, err := r.values.ReadValues(value[:])
		if errors.Is(err, io.EOF) && len(items) > 0 {
			break
		}
		if err != nil {
			return "", err
		}
		text := valueText(value[0], r.kind)
		if value[0].RepetitionLevel() == 0 && len(items) > 0 {
			r.ahead = []string{text}
		} else {
			items = append(items, text)
		}
	}
	return strings.TrimSpace(strings.Join(items, "\n")), nil
}

func valueText(value parquet.Value, kind parquet.Type) string {
	const daysFromJulianToUnixEpoch = 2440588
	day := func(number int) string { return time.Unix(0, 0).UTC().AddDate(0, 0, number).Format(time.DateOnly) }
	if value.IsNull() {
		return ""
	}
	// Spark writes times as INT96.
	if value.Kind() == parquet.Int96 {
		return day(int(value.Int96()[2]) - daysFromJulianToUnixEpoch)
	}
	switch logical := cmp.Or(kind.LogicalType(), &format.LogicalType{}).Value.(type) {
	case *format.DateType:
		return day(int(value.Int32()))
	case *format.TimestampType:
		perSecond := int64(time.Second / logical.Unit.Value.Duration())
		return time.Unix(value.Int64()/perSecond, 0).UTC().Format(time.DateOnly)
	default:
		return value.String()
	}
}
