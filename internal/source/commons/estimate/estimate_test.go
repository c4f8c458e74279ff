package estimate

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
)

// noWaiting lets a test sample a site without sitting out its limits.
type noWaiting struct{ paced.LocalBudget }

func (*noWaiting) Enter(context.Context, paced.Lane) (func(), error) { return func() {}, nil }

func keepAll(_ context.Context, inputs []caption.Input) ([]caption.Caption, error) {
	return make([]caption.Caption, len(inputs)), nil
}

func TestSlowAnswersCountWithTheirPause(t *testing.T) {
	wiki := wikisim.NewWiki()
	wiki.Person("Q1", "Sally Ride")
	wiki.Person("Q2", "Mae Jemison")
	for range 40 {
		wiki.Photo("Photo.jpg", "Sally Ride waves.", nil, "Sally Ride")
	}
	server := wikisim.Serve(wiki, wikisim.Behaviour{Fault: func(r wikisim.Request) wikisim.Fault {
		if r.Form["generator"] != nil {
			time.Sleep(paced.Slow + 100*time.Millisecond)
		}
		return ""
	}})
	defer server.Close()
	site := wikimedia.Site{
		CommonsURL: server.CommonsURL(), WikidataURL: server.WikidataURL(), Contact: "tests@example.org",
		Limits: wikimedia.Published,
	}
	client, err := wikimedia.NewClient(site, "", &noWaiting{})
	require.NoError(t, err)

	e, err := Crawl(t.Context(), client, keepAll, Scope{Seeds: []string{"Q1", "Q2"}})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{1, 40, 2.6, 41}, []float64{e.People, e.Files, e.Requests, e.Downloads}, 1e-9)
	assert.Greater(t, e.APISeconds, 6.1+1.6*0.3, "one listing with its pause, and the describing at 200 a minute")
	assert.GreaterOrEqual(t, e.Time(site), 41*306*time.Millisecond, "downloads are spaced too")
	assert.Equal(t, map[string]string{"Q2": "was skipped: its category is empty"}, e.Notes)
}
