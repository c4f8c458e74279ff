// Package card writes the files that go beside a model's weights: its configuration and scores, a model card,
// and an example.
package card

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"text/template"

	"waldo/internal/dataset"
	"waldo/trainer"
)

// ConfigFile has a model's record, as JSON.
const ConfigFile = "config.json"

// A File is part of a model folder.
type File struct {
	Name    string
	Content []byte
}

// Write writes the content.
func (f File) Write(w io.Writer) error {
	_, err := w.Write(f.Content)
	return err
}

var (
	//go:embed example.py
	example []byte
	//go:embed card.md.tmpl
	cardText string

	percent      = func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	cardTemplate = template.Must(template.New("").Funcs(template.FuncMap{"percent": percent}).Parse(cardText))
)

// Files describes a finished run, given its reports by split. The configuration comes first.
func Files(record trainer.Record, reports map[string]trainer.Report) ([]File, error) {
	config, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return nil, err
	}
	corrects := record.Config.Head == trainer.Correction
	var card bytes.Buffer
	err = cardTemplate.Execute(&card, map[string]any{
		"Record": record, "Test": reports[dataset.Test], "Methods": trainer.Methods,
		"Corrects": corrects,
	})
	if err != nil {
		return nil, err
	}
	scores, err := json.MarshalIndent(reports, "", "  ")
	files := []File{{ConfigFile, config}, {"scores.json", scores}, {"README.md", card.Bytes()}}
	if corrects {
		files = append(files, File{"example.py", example})
	}
	return files, err
}
