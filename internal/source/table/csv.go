package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
)

// A csvReader also gives each record's text as it stands in the file.
type csvReader struct {
	*csv.Reader
	consumed bytes.Buffer
}

func newCSVReader(text io.Reader, separator rune) *csvReader {
	r := &csvReader{}
	r.Reader = csv.NewReader(io.TeeReader(text, &r.consumed))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator, -1, true
	r.TrimLeadingSpace = separator != '\t'
	return r
}

func (r *csvReader) next() (line int, cells []string, raw []byte, err error) {
	start := r.InputOffset()
	cells, err = r.Read()
	if err != nil {
		return 0, nil, nil, err
	}
	line, _ = r.FieldPos(0)
	return line, cells, bytes.TrimSpace(r.consumed.Next(int(r.InputOffset() - start))), nil
}

// findCSVHeader tries each separator on the first rows. It returns a reader placed after the header.
func findCSVHeader(file File, columns []Column) (*csvReader, header, error) {
	_, closest := newHeader(file.Name, 1, nil, columns)
	text, err := openText(file)
	if err != nil {
		return nil, header{}, err
	}
	// What one separator has read is replayed for the next.
	var start bytes.Buffer
	for _, separator := range ",;\t|" {
		kept := &startKeeper{start: &start}
		reader := newCSVReader(io.MultiReader(bytes.NewReader(start.Bytes()), io.TeeReader(text, kept)), separator)
		for range mostTitleRows + 1 {
			line, cells, _, err := reader.next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, header{}, err
			}
			h, missing := newHeader(file.Name, line, cells, columns)
			if missing != nil {
				closest = closer(closest, missing)
				continue
			}
			// One column has no separator, so a comma in it is text.
			if len(cells) == 1 {
				reader.Comma = '\x1f'
			}
			kept.start = nil
			return reader, h, h.checkUnique()
		}
	}
	return nil, header{}, closest
}

// A startKeeper copies what is written to it into start, until that is nil.
type startKeeper struct{ start *bytes.Buffer }

func (k *startKeeper) Write(text []byte) (int, error) {
	if k.start != nil {
		k.start.Write(text)
	}
	return len(text), nil
}

func readCSV(file File, columns []Column, visit func(Row) error) error {
	reader, h, err := findCSVHeader(file, columns)
	if err != nil {
		return err
	}
	for {
		line, cells, raw, err := reader.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// A stray quote is harmless within a line; one that opens a cell and never closes swallows the rows below.
		if bytes.Contains(raw, []byte("\n")) && !wellQuoted(raw, reader.Comma) {
			return fmt.Errorf("%s line %d: a quote is not closed. Put the cell in quotes, and double those inside it",
				file.Name, line)
		}
		for _, extra := range cells[min(len(cells), len(h.folded)):] {
			if fold(extra) != "" {
				return fmt.Errorf("%s line %d: %d cells under %d headings. Put quotes around any cell that holds %q",
					file.Name, line, len(cells), len(h.folded), reader.Comma)
			}
		}
		if err := visit(h.row(line, cells)); err != nil {
			return err
		}
	}
}

func wellQuoted(record []byte, separator rune) bool {
	strict := newCSVReader(bytes.NewReader(record), separator)
	strict.LazyQuotes = false
	_, err := strict.Read()
	return err == nil
}
