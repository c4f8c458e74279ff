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

	"waldo/internal/dataset"
)

const (
	croissantFile   = "croissant.json"
	attributionFile = "attribution.csv"
)

var (
	//go:embed datasheet.md.tmpl
	datasheetText string
	datasheet     = template.Must(template.New("").Parse(datasheetText))
	//go:embed croissant_context.json
	croissantContext []byte
)

var attributionColumns = []string{"id", "split", "license", "license_url", "artist", "commons_url"}

// describe writes the attribution, the datasheet and, last of all, the Croissant metadata.
func (e Export) describe(ctx context.Context, f format, identifier string) error {
	stats, digest := dataset.NewStatistics(), sha256.New()
	err := e.To.Save(ctx, attributionFile, func(w io.Writer) error {
		table := csv.NewWriter(io.MultiWriter(w, digest))
		_ = table.Write(attributionColumns)
		for _, split := range dataset.Splits {
			err := dataset.Each(ctx, e.Source, split, func(s *dataset.Sample) error {
				stats.Add(s)
				a := s.Attribution
				return table.Write([]string{
					s.ID, split, inert(a.License), inert(a.LicenseURL), inert(a.Artist), inert(a.PageURL),
				})
			})
			if err != nil {
				return err
			}
		}
		table.Flush()
		return table.Error()
	})
	if err != nil {
		return err
	}
	err = e.To.Save(ctx, "DATASHEET.md", func(w io.Writer) error {
		return datasheet.Execute(w, map[string]any{
			"Export": e, "Manifest": e.Source.Manifest, "Splits": dataset.Splits, "Statistics": stats,
		})
	})
	if err != nil {
		return err
	}
	return putJSON(ctx, e.To, croissantFile, e.croissant(f, identifier, fmt.Sprintf("%x", digest.Sum(nil))))
}

// inert keeps a spreadsheet from running a stranger's text as a formula.
func inert(cell string) string {
	if strings.IndexAny(cell, "=+-@\t\r") == 0 {
		return "'" + cell
	}
	return cell
}

type fileSet struct{ name, mediaType, pattern string }

type node = map[string]any

func (e Export) croissant(f format, identifier, attributionDigest string) node {
	distribution := []node{{
		"@type": "cr:FileObject", "@id": attributionFile, "name": attributionFile, "contentUrl": attributionFile,
		"encodingFormat": "text/csv", "sha256": attributionDigest,
	}}
	for _, set := range f.files() {
		distribution = append(distribution, node{
			"@type": "cr:FileSet", "@id": set.name, "name": set.name,
			"encodingFormat": set.mediaType, "includes": set.pattern,
		})
	}
	var fields []node
	for _, column := range attributionColumns {
		fields = append(fields, node{
			"@type": "cr:Field", "@id": "attribution/" + column, "name": column, "dataType": "sc:Text",
			"source": node{"fileObject": node{"@id": attributionFile}, "extract": node{"column": column}},
		})
	}
	name, version, _ := strings.Cut(e.Name, "@v")
	return node{
		"@context":      json.RawMessage(croissantContext),
		"@type":         "sc:Dataset",
		"conformsTo":    "http://mlcommons.org/croissant/1.0",
		"name":          name,
		"version":       version + ".0.0",
		"identifier":    identifier,
		"datePublished": e.Built,
		"description": "Photos of people, with name-masked captions and links from the names to boxes. " +
			"For research only; see DATASHEET.md.",
		"license":      "Each photo has its own licence, listed in " + attributionFile + ".",
		"distribution": distribution,
		"recordSet":    []node{{"@type": "cr:RecordSet", "@id": "attribution", "name": "attribution", "field": fields}},
	}
}
