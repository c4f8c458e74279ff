package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

func TestFullABuildDuringAMineSaysSo(t *testing.T) {
	u := newUser(t)
	wiki, stalled, release := stallingWiki(t)
	defer release()
	u.visit(wiki, wikisim.Behaviour{})
	u.up()
	u.run("mine", "people", "--folder", testenv.Folder(t, map[string]string{
		"metadata.csv": "file_name,caption\n1.jpg,Tony Blair waves.\n",
		"1.jpg":        string(testenv.PersonPicture(31)),
	}))
	warnings := func() string {
		build := u.start("build", "people")
		build.output()
		return build.stderr.String()
	}
	require.NotContains(t, warnings(), "mine of people")
	u.run("mine", "people", "--category", "Grace Hopper", "--no-limits", "--detach")
	<-stalled
	require.Contains(t, warnings(), "A mine of people is still running")
}
