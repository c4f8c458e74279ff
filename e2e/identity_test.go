package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

func TestFullANameIsLinkedByAnotherSourcesPortrait(t *testing.T) {
	u := newUser(t)
	u.up()
	u.run("mine", "people", "--folder", testenv.Folder(t, map[string]string{
		"metadata.csv":  "file_name,caption\n1.jpg,Tony Blair waves.\n",
		"portraits.csv": "file_name,name\np.jpg,Martha J. Hollis\n",
		"1.jpg":         string(testenv.PersonPicture(31)),
		"p.jpg":         string(testenv.PersonPicture(32)),
	}))
	u.run("mine", "people", "--folder", testenv.Folder(t, map[string]string{
		"metadata.csv": "file_name,caption\n2.jpg,Martha Hollis reads.\n",
		"2.jpg":        string(testenv.PersonPicture(33)),
	}))
	person := u.bySource("people")["2.jpg"].People[0]
	require.Equal(t, "Martha J. Hollis", person.Name)
	require.NotNil(t, person.Box)
}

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
