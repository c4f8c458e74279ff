package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikimedia"
)

func TestNoLimitsLeavesTheLimitsThatAreGiven(t *testing.T) {
	const site = "--commons-url http://127.0.0.1/w/api.php --wikidata-url http://127.0.0.1/d/api.php --contact a@b.org"
	for given, want := range map[string]wikimedia.Limits{
		"":                                      wikimedia.Published,
		"--no-limits":                           {},
		"--no-limits --requests-per-minute 200": {RequestsPerMinute: 200},
		"--media-megabits 5 --no-limits":        {MediaMegabits: 5},
	} {
		var f crawlFlags
		flags := pflag.NewFlagSet("mine", pflag.ContinueOnError)
		f.addTo(flags)
		require.NoError(t, flags.Parse(strings.Fields(site+" "+given)))
		settings, err := f.crawlSettings(false)
		require.NoError(t, err)
		assert.Equal(t, want, settings.Site.Limits, given)
	}
}
