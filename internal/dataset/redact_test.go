package dataset

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
)

func TestRedactReachesEveryTextField(t *testing.T) {
	s := Sample{
		Caption: "[NAME] waves. #markfallow", People: [][]caption.Span{{{0, 6}}},
		Sidecar: Sidecar{Verbs: []string{"waves", "markfallow"}},
		Attribution: Attribution{
			License: "CC BY 4.0, with Mark's consent", LicenseURL: "https://fallow.example/terms", Artist: "M. Fallow",
			PageURL: "https://example.org/Mark_Fallow.jpg",
		},
	}
	s.Redact([]caption.Known{{Name: "Mark Fallow"}})
	published, err := json.Marshal(s)
	require.NoError(t, err)
	assert.NotRegexp(t, "mark|fallow", strings.ToLower(string(published)))
	assert.Equal(t, [][]caption.Span{{{0, 6}, {15, 21}}}, s.People)
}

func TestRedactKeepsWhatAttributionNeeds(t *testing.T) {
	credit := Attribution{
		License: "Public Domain Mark 1.0", LicenseURL: "https://creativecommons.org/publicdomain/mark/1.0/",
		Artist: "Mark Smith", PageURL: "https://commons.example/w/index.php?curid=7",
	}
	s := Sample{Caption: "[NAME] waves", People: [][]caption.Span{{{0, 6}}}, Attribution: credit}
	s.Redact([]caption.Known{{Name: "Mark Commons"}})
	assert.Equal(t, credit, s.Attribution)

	s.Redact([]caption.Known{{Name: "Mark Smith"}})
	credit.Artist = ""
	assert.Equal(t, credit, s.Attribution)
}
