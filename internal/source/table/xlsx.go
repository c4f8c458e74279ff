package table

import (
	"errors"
	"fmt"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the first visible sheet that has the columns.
func readWorkbook(file File, columns []Column, visit func(Row) error) error {
	// A part over UnzipXMLSizeLimit is unpacked to a temporary file. Raw dates keep their century.
	options := excelize.Options{UnzipSizeLimit: MaxBytes, UnzipXMLSizeLimit: 1 << 20, RawCellValue: true}
	book, err := excelize.OpenReader(file.fromStart(), options)
	if err != nil {
		return fmt.Errorf("%s is not a workbook that can be read: %w. Save it again as xlsx, with no password",
			file.Name, err)
	}
	defer book.Close()
	_, closest := newHeader(file.Name, 1, nil, columns)
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		err := readSheet(book, sheet, file.Name, columns, visit)
		missing, ok := errors.AsType[*MissingColumn](err)
		if !ok {
			return err
		}
		closest = closer(closest, missing)
	}
	return closest
}

func readSheet(book *excelize.File, sheet, file string, columns []Column, visit func(Row) error) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	defer rows.Close()
	h, closest := newHeader(file, 1, nil, columns)
	found, titles := false, 0
	for line := 1; titles <= mostTitleRows && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		switch {
		case err != nil:
			err = fmt.Errorf("%s line %d: %w", file, line, err)
		case found:
			err = visit(h.row(line, cells))
		case len(cells) > 0:
			var missing *MissingColumn
			h, missing = newHeader(file, line, cells, columns)
			found = missing == nil
			if found {
				err = h.checkUnique()
			} else {
				closest = closer(closest, missing)
				titles++
			}
		}
		if err != nil {
			return err
		}
	}
	if !found {
		return closest
	}
	return rows.Error()
}
