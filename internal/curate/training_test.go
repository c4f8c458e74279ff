package curate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/dataset/export"
	"waldo/internal/testenv"
	"waldo/trainer"
)

var waving = shot{key: "waving", caption: "*Ada Okafor* waves at a crowd.", links: first}

func TestAVersionIsStaleAfterAMineOrAReviewUntilItIsBuiltAgain(t *testing.T) {
	f := newFixture(t)
	f.add(waving)
	version := f.build(dataset.Selection{})
	warning := func() string {
		text, err := f.StalenessWarning(t.Context(), version)
		require.NoError(t, err)
		return text
	}
	assert.Empty(t, warning())

	require.NoError(t, f.Catalog.BeginPass(t.Context(), f.mine))
	assert.Contains(t, warning(), "album@v1 is older than the last mine;")
	require.Equal(t, version.ID, f.build(dataset.Selection{}).ID)
	assert.Empty(t, warning(), "a build that changes nothing brings it up to date")

	require.NoError(t, f.Catalog.FinishPass(t.Context(), f.mine))
	f.review("waving", true)
	assert.Contains(t, warning(), "older than the last mine and review;")
}

func TestAModelThatSawHeldOutPeopleIsWarnedOf(t *testing.T) {
	f := newFixture(t)
	f.add(waving)
	f.build(dataset.Selection{})
	strangers := f.in("strangers", "/strangers")
	strangers.add(shot{key: "bowing", caption: "*Ivo Lindqvist* bows to a crowd.", links: first})
	strangers.build(dataset.Selection{})

	later := f.in("later", "/later")
	later.add(shot{key: "singing", caption: "*Ada Okafor* sings to a crowd.", links: first})
	version := later.build(dataset.Selection{})
	_, err := f.db.Exec(t.Context(), `UPDATE members SET split = 'test' WHERE version_id = $1`, version.ID)
	require.NoError(t, err)
	warnings := func(model trainer.Record) []string {
		all, err := f.LeakWarnings(t.Context(), model, version, dataset.Test)
		require.NoError(t, err)
		return all
	}

	assert.Empty(t, warnings(trainer.Record{Dataset: "later@v1"}))
	assert.Empty(t, warnings(trainer.Record{Dataset: "strangers@v1"}))
	inherited := warnings(trainer.Record{Dataset: "later@v1", Earlier: []string{"release-0a1b", "album@v1"}})
	require.Len(t, inherited, 2)
	assert.Contains(t, inherited[0], "not known whether")
	assert.Contains(t, inherited[1], "album@v1, which has 1 of the people and 0 of the photos")
}

func TestAModelIsExportedOnlyWhereItOverwritesNothing(t *testing.T) {
	f := newFixture(t)
	f.add(waving)
	run, err := f.AddRun(t.Context(), f.build(dataset.Selection{}), "", trainer.Request{Preset: "small"})
	require.NoError(t, err)
	require.NoError(t, f.Blobs.Write(t.Context(), run.Prefix+"/"+trainer.ModelFile, []byte("weights")))
	run.Record = &trainer.Record{Dataset: "album@v1", Config: trainer.Configure(run.Request, 1)}
	run.Reports = map[string]trainer.Report{
		dataset.Test: {
			Links:   4,
			Methods: map[string]trainer.Score{trainer.Model: {Accuracy: 0.75, Low: 0.3, High: 0.9}},
		},
	}

	out := t.TempDir()
	for range 2 {
		require.NoError(t, f.ExportModel(t.Context(), run, export.Folder(out)))
	}
	entries, err := os.ReadDir(out)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	assert.Equal(t, []string{"README.md", "config.json", "example.py", "model.safetensors", "scores.json"}, names)
	assert.Equal(t, "weights", string(testenv.Read(t, filepath.Join(out, trainer.ModelFile))))
	assert.Contains(t, string(testenv.Read(t, filepath.Join(out, "README.md"))), "| `model` | 75.0% | 30.0% to 90.0% |")

	run.Record.Step++
	assert.ErrorContains(t, f.ExportModel(t.Context(), run, export.Folder(out)), "choose a new or empty folder")
}
