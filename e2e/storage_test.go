package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/curate"
)

func TestLostObjectsComeBackAndRemovingFreesEverything(t *testing.T) {
	u := newUser(t)
	u.up()
	mine := []string{"mine", "album", "--folder", hopperFolder(t, 2)}
	u.run(mine...)
	u.run("build", "album")
	samples := u.run("samples", "album", "--json")
	_, objects := u.everything()
	for _, key := range objects {
		if !strings.HasPrefix(key, "shards/") {
			require.NoError(t, u.blobs().Delete(t.Context(), key))
		}
	}
	doctor := u.start("doctor", "--models", t.TempDir())
	require.Error(t, doctor.wait())
	faults := `(?s)FAULT +weights.*FAULT +objects.*` + objects[0] + `.*FAULT +versions.*album@v1: 2 of 2`
	assert.Regexp(t, faults, doctor.stdout.String())
	u.run(mine...)
	assert.Contains(t, u.run("doctor", "--prune"), "every version is whole")
	assert.Equal(t, samples, u.run("samples", "album", "--json"))

	space := lines[struct{ Space curate.Space }](t, u.run("status", "--json"))[0].Space
	assert.Greater(t, space.Bytes, space.Versions[1])
	assert.Contains(t, u.run("status"), "album@v1, with the photos")
	assert.Contains(t, u.fail(1, "remove", "album"), "--yes")
	assert.Contains(t, u.fail(2, "remove", "album/"), "is not a model")
	assert.Contains(t, u.run("remove", "album@v1", "--yes"), "stays, since")
	u.run("mine", "album", "--folder", mine[3], "--every", "24h")
	await(t, func() bool { return u.start("remove", "album", "--yes").wait() == nil })
	assert.Contains(t, u.run("status"), "no collections")
	rows, objects := u.everything()
	assert.NotContains(t, rows, "Hopper")
	assert.Empty(t, objects)
}
