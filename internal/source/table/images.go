package table

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Images streams the images that a table holds in one row group, with their rows' lines. Only Parquet has more groups
// than one. An image is empty where its cell is, and is valid until visit returns.
func Images(file File, columns []Column, rowGroup int, visit func(line int, image []byte) error) (err error) {
	name := imageColumn(columns)
	decode := func(row Row) error {
		if !isBase64Image(row.Cells[name]) {
			return nil
		}
		return visit(row.Line, decodeBase64(row.Cells[name]))
	}
	if file.extension() != ".parquet" {
		return Read(file, columns, decode)
	}
	defer recoverFromCorruption(file, &err)
	p, err := openParquet(file, columns)
	switch {
	case err != nil || rowGroup >= len(p.RowGroups()):
		return err
	case p.images == nil:
		return p.readRowGroup(rowGroup, decode)
	default:
		return p.eachImage(rowGroup, visit)
	}
}

// base64Starts are how JPEG, PNG, WebP, GIF, the two kinds of TIFF, and HEIC or AVIF files begin in base64.
var base64Starts = []string{"/9j/", "iVBORw0K", "UklGR", "R0lGOD", "SUkqA", "TU0AK", "AAAA"}

func isBase64Image(cell string) bool {
	// Base64 has no dots, and a path to a photo has one.
	const shortest = 64
	if strings.HasPrefix(cell, "data:") {
		return strings.Contains(cell, ";base64,")
	}
	return len(cell) >= shortest && !strings.Contains(cell, ".") &&
		slices.ContainsFunc(base64Starts, func(start string) bool { return strings.HasPrefix(cell, start) })
}

// decodeBase64 gives what it can of a damaged cell, for the image decoder to judge.
func decodeBase64(cell string) []byte {
	_, encoded, isURL := strings.Cut(cell, ";base64,")
	if !isURL {
		encoded = cell
	}
	image, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\n"))
	return image
}
