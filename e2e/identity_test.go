package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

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
