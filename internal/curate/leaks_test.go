package curate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/export"
	"waldo/internal/model/hub"
	"waldo/internal/model/ner"
	"waldo/internal/testenv"
)

// exportedText builds the collection, and gives all that each format's export holds but its photos.
func (f *fixture) exportedText() map[string]string {
	ctx, t := f.t.Context(), f.t
	picture := testenv.EmptyPicture(0)
	image, err := f.Blobs.Put(ctx, "images", picture)
	require.NoError(t, err)
	_, err = f.db.Exec(ctx, `UPDATE files SET image = $1, width = 720, height = 640`, image)
	require.NoError(t, err)
	version, texts := f.build(dataset.Selection{}), map[string]string{}
	for _, format := range export.Formats {
		dir := t.TempDir()
		e := export.Export{
			Name: "album@v1", Built: "2026-01-02", Source: f.Source(version), Format: format, To: export.Folder(dir),
			Accepted: func() error { return nil }, Report: func(int) {},
		}
		require.NoError(t, e.Write(ctx))
		for path, content := range testenv.Tree(t, dir) {
			if strings.HasSuffix(path, ".parquet") {
				rows, err := parquet.Read[any](strings.NewReader(content), int64(len(content)))
				require.NoError(t, err)
				content = fmt.Sprint(rows)
			}
			// JSON may escape an ampersand.
			texts[format] += path + "\n" + strings.ReplaceAll(content, `\u0026`, "&")
		}
	}
	return texts
}

func TestNoFormOfANameReachesAnExport(t *testing.T) {
	f := newFixture(t)
	candidates := []string{f.know("Q1", "Zoë Barrowby", "Sunny Barrowby").Identity}
	f.add(
		shot{key: "a", caption: "*Barrowby* waves. #sunnybarrowby", credit: "ZBarrowby2016", candidates: candidates},
		shot{key: "b", caption: "*Zoe Barowby* smiles.", credit: "Barrowby, Zoë", licence: "Ask Zoë first"},
	)
	for format, text := range f.exportedText() {
		assert.NotRegexp(t, `(?i)barr?owby|sunny|zoë`, text, format)
		assert.Contains(t, text, "[NAME] waves. #[NAME]", format)
		assert.Contains(t, text, "Ask [NAME] first", format)
	}
}

func TestFullCaptionsAndLeaksThatOnceWentWrong(t *testing.T) {
	file := testenv.Read(t, testenv.Shared(t, "cases/captions.jsonl"))
	file = append(file, testenv.Read(t, testenv.Shared(t, "cases/leaks.jsonl"))...)
	f := newFixture(t)
	tagger, err := ner.Load(t.Context(), hub.Hub{})
	require.NoError(t, err)
	f.tagger = tagger

	var shots []shot
	var masked []string
	for lines := json.NewDecoder(bytes.NewReader(file)); lines.More(); {
		var line struct {
			Name, Caption, Masked, Credit, License string
			Known                                  []caption.Known
		}
		require.NoError(t, lines.Decode(&line))
		s := shot{key: fmt.Sprint(len(shots)), caption: line.Caption, credit: line.Credit, licence: line.License}
		if line.Name != "" {
			line.Known = []caption.Known{{Name: line.Name}}
		}
		for _, person := range line.Known {
			s.candidates = append(s.candidates, f.know("Q"+s.key, person.Name, person.Aliases...).Identity)
		}
		shots, masked = append(shots, s), append(masked, cmp.Or(line.Masked, caption.Mask))
	}
	f.add(shots...)
	for format, text := range f.exportedText() {
		assert.NotRegexp(t, `(?i)martha|holl?is|granger`, text, format)
		for _, want := range masked {
			assert.Contains(t, text, want, format)
		}
	}
	manifest := f.build(dataset.Selection{}).Manifest
	assert.Equal(t, len(shots), manifest.Samples())
}
