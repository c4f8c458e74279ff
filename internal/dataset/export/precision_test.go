package export

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

func TestTheDatasheetSaysHowManyLinksShouldBeRight(t *testing.T) {
	dir := t.TempDir()
	e, _ := newExport(t, "coco", dir)
	manifest := &e.Source.Manifest
	manifest.MadeWith = map[string]string{"links": "made up"}
	manifest.ExpectedPrecision, manifest.MinProbability = 0.9731, 0.9
	require.NoError(t, e.Write(t.Context()))
	datasheet := string(testenv.Read(t, filepath.Join(dir, "DATASHEET.md")))
	assert.Contains(t, datasheet, "0.973 of the links")
	assert.Contains(t, datasheet, "below 0.9 were dropped")
}
