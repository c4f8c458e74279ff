package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source/plan"
	"waldo/internal/store/catalog"
)

// applied gives what some flags make of remembered settings, or of the defaults if there are none.
func applied(t *testing.T, remembered *plan.Settings, arguments ...string) (plan.Settings, error) {
	t.Helper()
	var flags sourceFlags
	command := &cobra.Command{}
	flags.add(command)
	require.NoError(t, command.ParseFlags(arguments))
	request, err := flags.request("album", catalog.Annotated, false)
	require.NoError(t, err)
	if remembered == nil {
		remembered = &request.Defaults
	}
	return request.Apply(*remembered)
}

func TestOnlyTheFlagsThatAreGivenReplaceWhatIsRemembered(t *testing.T) {
	first, err := applied(t, nil, "--table", "/b.csv", "--threshold", "0.3", "--limit", "5", "--portraits", "/a/../p/",
		"--keep", "insubstantial,cropped", "--allow-host", "nas.invalid", "--allow-host", "other.invalid")
	require.NoError(t, err)
	assert.Equal(t, drop.Keep{drop.Cropped, drop.Insubstantial}, first.Spec.Keep)
	assert.Equal(t, "/p", first.Folder.Portraits)

	again, err := applied(t, &first)
	require.NoError(t, err)
	assert.Equal(t, first, again)

	changed, err := applied(t, &first, "--limit", "0", "--keep", "none", "--portraits", "", "--allow-host", "x.invalid")
	require.NoError(t, err)
	want := first
	want.Spec.Limit, want.Spec.Keep, want.Folder.Portraits, want.Folder.AllowHosts = 0, nil, "", []string{"x.invalid"}
	assert.Equal(t, want, changed)

	_, err = applied(t, &first, "--keep", "duplicate")
	assert.ErrorContains(t, err, "not one of before_1990")
}

func TestACrawlKeepsItsSiteAndLimits(t *testing.T) {
	first, err := applied(t, nil, "--category", "Ann Lee", "--contact", "me@example.org", "--no-limits", "--depth", "1",
		"--commons-url", "http://wiki.invalid/", "--wikidata-url", "http://wiki.invalid/")
	require.NoError(t, err)
	second, err := applied(t, &first, "--category", "Tom Ray", "--api-connections", "2")
	require.NoError(t, err)
	first.Crawl.Site.Limits.APIConnections = 2
	assert.Equal(t, first.Crawl, second.Crawl)
	assert.NotEqual(t, first.Spec.Seeds, second.Spec.Seeds)
}
