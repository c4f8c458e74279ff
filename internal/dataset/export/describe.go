package export

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/parquet-go/parquet-go"

	"waldo/internal/dataset"
)

// The files that every export has.
const (
	attributionFile = "attribution.csv"
	recordsFile     = "records.parquet"
	datasheetFile   = "DATASHEET.md"
	croissantFile   = "croissant.json"
)

var (
	//go:embed datasheet.md.tmpl
	datasheetText string
	datasheet     = template.Must(template.New("").Parse(datasheetText))
)

func (e Export) descriptions(ctx context.Context, p plan, identifier string) []file {
	attribution := &hashedFile{
		file: file{attributionFile, func(w io.Writer) error { return e.writeAttribution(ctx, w) }},
	}
	records := &hashedFile{file: file{recordsFile, func(w io.Writer) error { return writeRecords(ctx, w, p) }}}
	return []file{
		{attributionFile, attribution.writeAndHash},
		{recordsFile, records.writeAndHash},
		{datasheetFile, func(w io.Writer) error { return e.writeDatasheet(ctx, w, identifier) }},
		{croissantFile, func(w io.Writer) error {
			for _, f := range []*hashedFile{attribution, records} {
				if err := f.hash(); err != nil {
					return err
				}
			}
			return asJSON(e.croissant(p.format, identifier, attribution.sha256, records.sha256))(w)
		}},
	}
}

// A hashedFile is one whose digest Croissant gives.
type hashedFile struct {
	file
	sha256 string
}

func (f *hashedFile) writeAndHash(w io.Writer) error {
	digest := sha256.New()
	err := f.write(io.MultiWriter(w, digest))
	f.sha256 = fmt.Sprintf("%x", digest.Sum(nil))
	return err
}

// hash also serves a file that an earlier run wrote.
func (f *hashedFile) hash() error {
	if f.sha256 != "" {
		return nil
	}
	return f.writeAndHash(io.Discard)
}

var attributionColumns = []string{"id", "split", "license", "license_url", "artist", "commons_url"}

func (e Export) writeAttribution(ctx context.Context, w io.Writer) error {
	table := csv.NewWriter(w)
	if err := table.Write(attributionColumns); err != nil {
		return err
	}
	for _, split := range dataset.Splits {
		err := dataset.Each(ctx, e.Source, split, func(s *dataset.Sample) error {
			a := s.Attribution
			return table.Write([]string{
				inert(s.ID), split, inert(a.License), inert(a.LicenseURL), inert(a.Artist), inert(a.PageURL),
			})
		})
		if err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

// inert keeps a spreadsheet from running a stranger's text as a formula.
func inert(cell string) string {
	if strings.IndexAny(cell, "=+-@\t\r") == 0 {
		return "'" + cell
	}
	return cell
}

// A recordRow is a sample without its photo. Parquet has types, so the id 000001 stays text, as it would not in CSV.
type recordRow struct {
	annotations
	Split      string `parquet:"split"`
	File       string `parquet:"file"` // the one that has its photo
	LicenseURL string `parquet:"license_url"`
}

func writeRecords(ctx context.Context, w io.Writer, pl plan) error {
	table := parquet.NewGenericWriter[recordRow](w, parquet.MaxRowsPerRowGroup(10_000),
		parquet.Compression(&parquet.Snappy))
	err := pl.eachPart(ctx, func(p part) error {
		rows := make([]recordRow, len(p.samples))
		for i := range rows {
			s := &p.samples[i]
			rows[i] = recordRow{annotate(s), p.split, pl.format.paths(p, s)[0], s.Attribution.LicenseURL}
		}
		_, err := table.Write(rows)
		return err
	})
	if err != nil {
		return err
	}
	return table.Close()
}

func (e Export) writeDatasheet(ctx context.Context, w io.Writer, identifier string) error {
	statistics := dataset.NewStatistics()
	count := func(s *dataset.Sample) error { statistics.Add(s); return nil }
	for _, split := range dataset.Splits {
		if err := dataset.Each(ctx, e.Source, split, count); err != nil {
			return err
		}
	}
	return datasheet.Execute(w, map[string]any{
		"Export": e, "Identifier": identifier, "Manifest": e.Source.Manifest, "Splits": dataset.Splits,
		"Statistics": statistics,
	})
}

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}
