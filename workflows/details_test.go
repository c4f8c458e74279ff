package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"waldo/activities"
	"waldo/internal/store/catalog"
)

func TestDetailsGiveThePaceAndTheWaits(t *testing.T) {
	var pace Pace
	start := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	pace.update(start, 100)
	pace.update(start.Add(10*time.Second), 120)
	survey := activities.Survey{
		Funnel: catalog.Funnel{
			Files:   720,
			Kept:    120,
			Links:   7,
			Waiting: map[catalog.Stage]int{catalog.Described: 240, catalog.Stored: 360},
		},
		Waits: []string{"a [server](x)\nsays no"},
	}
	assert.Equal(t, []string{
		"720 files: 120 kept, with 7 links.",
		"600 to go at 2.0 files a second: about 5m0s left for those listed so far.",
		`Waiting: a \[server\](x) says no`,
		"Counted at 12:00:10 UTC.",
	}, describe(survey, catalog.Annotated, pace, false))
	assert.Contains(t, describe(survey, catalog.Stored, pace, true)[1],
		"240 to go at 2.0 files a second: about 2m0s left.")
}
