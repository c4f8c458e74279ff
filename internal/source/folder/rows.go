package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"waldo/internal/source"
	"waldo/internal/source/embedded"
	"waldo/internal/source/fetch"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
	"waldo/internal/store/blob"
)

var (
	imageHeadings = []string{
		"file_name", "image", "image_path", "image_file", "image_name", "image_file_name", "file_path", "path", "file",
		"source_file", "photo", "picture", "img", "jpg", "jpeg", "png", "webp", "image_bytes", "bytes",
		"image_url", "photo_url", "img_url", "url",
	}
	captionHeadings = []string{
		"caption", "text", "txt", "captions", "description", "caption_abstract", "image_description", "alt_text", "alt",
	}
	optionalColumns = []table.Column{
		{Name: "date", Headings: []string{"date", "date_taken", "date_time_original", "year"}},
		{Name: "license", Headings: []string{"license", "licence", "rights", "copyright"}},
		{Name: "credit", Headings: []string{"credit", "photographer", "creator", "artist", "author", "byline"}},
		// This names a row that holds its image.
		{Name: "id", Headings: []string{"file_name", "image.path", "key", "id", "image_id"}},
	}
)

func (s *Source) photoColumns() []table.Column {
	headings := func(given string, usual []string) []string {
		if given != "" {
			return []string{given}
		}
		return usual
	}
	return append([]table.Column{
		{
			Name: "caption", Headings: headings(s.settings.CaptionColumn, captionHeadings), Required: true,
			Flag: "--caption-column",
		},
		{
			Name: "image", Headings: headings(s.settings.ImageColumn, imageHeadings), Required: true, Image: true,
			Flag: "--image-column",
		},
	}, optionalColumns...)
}

func rowFields(cells map[string]string) embedded.Fields {
	return embedded.Fields{
		Caption: cells["caption"], Date: cells["date"], Credit: cells["credit"], Rights: cells["license"],
	}
}

// withTable lends a stamped file to the table package.
func (s *Source) withTable(ctx context.Context, file files.File, use func(table.File) error) error {
	readAhead := 1 << 20
	// What lies after a column of captions is images.
	if file.Extension() == ".parquet" {
		readAhead = 0
	}
	return s.files.Read(ctx, file, readAhead, func(content *io.SectionReader) error {
		return use(table.File{Name: s.name(file.Address), Content: content, Encoding: s.settings.Encoding})
	})
}

// eachRow visits a table's rows, each with the table's file as it was when it was opened.
func (s *Source) eachRow(
	ctx context.Context, file files.File, columns []table.Column, visit func(files.File, table.Row) error,
) error {
	file, err := s.files.Stamped(ctx, file)
	if err != nil {
		return err
	}
	return s.withTable(ctx, file, func(t table.File) error {
		return table.Read(t, columns, func(row table.Row) error { return visit(file, row) })
	})
}

// firstRow is the zero row for a table that has none.
func (s *Source) firstRow(ctx context.Context, file files.File) (first table.Row, err error) {
	err = s.eachRow(ctx, file, s.photoColumns(), func(_ files.File, row table.Row) error {
		first = row
		return table.Stop
	})
	return first, err
}

func (l *lister) listTable(ctx context.Context, file files.File) error {
	return l.eachRow(ctx, file, l.photoColumns(), func(file files.File, row table.Row) error {
		e := l.rowImage(file, row, photoRow)
		describe(&e.Item, rowFields(row.Cells))
		return l.add(ctx, e)
	})
}

// rowImage reads a row's image cell, which holds the image, a URL or a path.
func (s *Source) rowImage(file files.File, row table.Row, kind locationKind) (e entry) {
	cell := row.Cells["image"]
	switch {
	case row.HoldsImage:
		e.Name = s.name(file.Address) + "/" + cmp.Or(row.Cells["id"], strconv.Itoa(row.Line))
		e.Location = location{kind, file.Address, file.Stamp, int64(row.RowGroup), int64(row.Line)}.String()
		e.Stamp = fmt.Sprint(file.Stamp, " ", row.Line)
		if cell != "" {
			e.Stamp = fmt.Sprint(len(cell), " ", digest(cell))
		}
		// A line number would pass to another photo when a row is removed, and forgetting goes by the key.
		if row.Cells["id"] == "" {
			e.Key = s.name(file.Address) + "/" + digest(cmp.Or(cell, row.Cells["caption"]))
		}
	case fetch.IsURL(cell):
		e.Name, e.Location, e.Stamp = cell, storable(cell), "url"
		// A portrait has no revision, and a host that was refused may be allowed now.
		if kind == portraitRow {
			e.Stamp += " " + digest(s.settings.AllowHosts)
		}
	default:
		folder := files.Join(file.Address, "..")
		e.Name = cell
		// Split folders may use the same file names.
		if kind == photoRow && folder != s.settings.root() {
			e.Name = path.Join(s.name(folder), cell)
		}
		e.complete = func(ctx context.Context, item *source.Item) error {
			return s.findImage(ctx, folder, cell, &item.Image)
		}
	}
	return e
}

// findImage sets the location and stamp of a file that a table names. A table may come from anyone, so a path that
// leads out of the source gets no location. A file that is not there gets no stamp.
func (s *Source) findImage(ctx context.Context, tableFolder, written string, image *source.Image) error {
	written = strings.ReplaceAll(written, `\`, "/")
	addresses := []string{files.Join(tableFolder, written)}
	if path.IsAbs(written) || files.InBucket(written) {
		addresses[0] = files.Join(written, "")
	} else if s.settings.ImageRoot != "" {
		addresses = append(addresses, files.Join(s.settings.ImageRoot, written))
	}
	for _, address := range addresses {
		root, relative, allowed := s.allowedRoot(tableFolder, address)
		if !allowed {
			continue
		}
		file, err := s.files.Find(ctx, root, relative)
		if errors.Is(err, blob.ErrUnanswered) {
			return err
		}
		image.Location, image.Stamp = wholeFile(cmp.Or(file.Address, address)), file.Stamp
		// Any other trouble is met again, and recorded, when the image is opened.
		if err == nil {
			break
		}
	}
	return nil
}

func (s *Source) allowedRoot(tableFolder, address string) (root, relative string, allowed bool) {
	for _, root := range []string{tableFolder, s.settings.root(), s.settings.ImageRoot} {
		if relative, inside := files.Inside(root, address); inside && root != "" {
			return root, relative, true
		}
	}
	return "", "", false
}
