package folder

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/testenv"
)

func TestPhotosAndPeople(t *testing.T) {
	f, err := Open(testenv.Folder(t, map[string]string{
		"photos/a.jpg": "pixels",
		"Portraits.csv": "file_name;name;aliases\np1.jpg;Ann  Lee;\"['Annie Li', 'A. Lee']\"\n" +
			"p2.jpg;ann lee;\n;Tom Ray;Tom Ray, Jr.",
		"metadata.csv": "file_name,caption,date\nphotos\\a.jpg,Ms Li waves,\nphotos\\a.jpg,RAY waves,12.6.85\n" +
			"../b.jpg,x,\nphotos,x,",
	}))
	require.NoError(t, err)
	people, err := f.People()
	require.NoError(t, err)
	require.Len(t, people, 2)
	assert.Equal(t, caption.Known{Identity: "name:ann lee", Name: "Ann Lee", Aliases: []string{"Annie Li", "A. Lee"}},
		people[0].Known)
	assert.Len(t, people[0].Portraits, 2)
	assert.Equal(t, []string{"Tom Ray Jr."}, people[1].Aliases)

	var photos []Photo
	require.NoError(t, f.Photos(people, func(p Photo) error { photos = append(photos, p); return nil }))
	require.Len(t, photos, 4)
	assert.Equal(t, []caption.Known{people[0].Known}, photos[0].Candidates)
	assert.Equal(t, []caption.Known{people[1].Known}, photos[1].Candidates)
	assert.NotEqual(t, photos[0].Key, photos[1].Key)
	assert.Equal(t, []drop.Reason{"", drop.Before1990, drop.ForbiddenPath},
		[]drop.Reason{photos[0].Dropped, photos[1].Dropped, photos[2].Dropped})
	content, err := Read(photos[0].Location)
	require.NoError(t, err)
	assert.Equal(t, "pixels", string(content))
	_, err = Read(photos[3].Location)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestFaultsAreNamed(t *testing.T) {
	const header = "file_name,caption\n"
	for cause, files := range map[string]map[string]string{
		"has no metadata.jsonl or metadata.csv": {"notes.txt": ""},
		"has both":                              {"metadata.csv": header, "metadata.jsonl": ""},
		"lists no photo":                        {"metadata.csv": header},
		"line 2: the name is empty": {
			"metadata.csv": header + "a,b", "portraits.csv": "file_name,name\na.jpg,",
		},
	} {
		f, err := Open(testenv.Folder(t, files))
		if err == nil {
			err = f.Check()
		}
		require.ErrorContains(t, err, cause)
	}
}
