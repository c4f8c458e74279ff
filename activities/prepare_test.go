package activities_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/activities"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
	"waldo/trainer"
)

func TestAWorkflowsInputCannotMakeAWorkerReadAFile(t *testing.T) {
	t.Parallel()
	crawler := &activities.Crawler{Catalog: testservers.Catalog(t)}
	for _, request := range []trainer.Request{{UNITER: t.TempDir()}, {FromModel: t.TempDir()}} {
		_, err := crawler.Prepare(t.Context(), 1, "", request)
		assert.ErrorContains(t, err, "may not name a file")
	}
	_, err := crawler.PrepareRun(t.Context(), 1, 1)
	assert.ErrorIs(t, err, catalog.ErrNotFound, "no command has recorded that request")
}
