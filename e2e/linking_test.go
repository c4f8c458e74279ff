package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
	"waldo/trainer"
)

type linkedPhoto struct {
	Source, Error string
	People        []struct {
		Box        *int
		Confidence float64
		DecidedBy  string `json:"decided_by"`
	}
}

func TestLinkingNeedsNoTrainingAndNoServers(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	u.run("sample", dir)
	// Grace Hopper, in uniform, is on the right.
	write(t, dir, "captions.csv", `file_name,caption
photos/pair-1.jpg,Tony Blair (right) talks with Sally Ride.
photos/absent.png,Tony Blair waves.
photos/pair-1.jpg,Nobody is named here.
photos/pair-3.jpg,"[NAME] wears a naval uniform and glasses, while [NAME] wears an orange space suit."
`)
	answers := lines[linkedPhoto](t, u.run("link", "--table", filepath.Join(dir, "captions.csv")))
	require.Len(t, answers, 4)
	for i, evidence := range map[int]string{0: "position", 3: "appearance"} {
		require.Len(t, answers[i].People, 2, answers[i].Error)
		assert.Equal(t, []*int{new(1), new(0)}, []*int{answers[i].People[0].Box, answers[i].People[1].Box})
		assert.Equal(t, evidence, answers[i].People[0].DecidedBy)
	}
	assert.True(t, answers[1].Source == "photos/absent.png" && answers[1].Error != "")
	assert.Contains(t, answers[2].Error, "no name")
	assert.NoDirExists(t, u.home)
}

func TestFullAModelIsTrainedFurtherScoredAndLoadedInPython(t *testing.T) {
	u, dir, folder := newUser(t), t.TempDir(), filepath.Join(t.TempDir(), "model")
	u.up()
	u.run("sample", dir)
	u.run("mine", "demo", "--folder", dir)
	u.run("build", "demo")
	score := func(arguments ...string) map[string]trainer.Score {
		output := u.run(append([]string{"eval", "--split", "train", "--json"}, arguments...)...)
		return lines[trainer.Report](t, output)[0].Methods
	}
	untrained := score("demo")
	assert.NotContains(t, untrained, trainer.Model)

	u.run("train", "demo", "--preset", "small", "--epochs", "3", "--batch", "2", "--as", "first")
	u.run("train", "demo", "--from-model", "demo/first", "--steps", "2", "--rate", "1e-4", "--as", "second")
	assert.Regexp(t, `(?s)demo/first +demo@v1.*demo/second +demo@v1 +2 `, u.run("status", "demo"))
	u.run("export", "demo/second", "--out", folder)
	assert.Equal(t, score("demo/second"), score("demo@v1", "--model", folder))
	assert.Equal(t, untrained["builtin"], score("demo", "--model", "builtin")[trainer.Model])

	u.run("export", "demo/second", "--out", "s3://waldo/exports/second")
	// Only a client has the local S3 in its settings. Without one, an s3:// address is on AWS.
	answer := u.client().run("link", filepath.Join(dir, "photos/pair-1.jpg"), "Tony Blair thanks Sally Ride.",
		"--model", "s3://waldo/exports/second", "--json", "--inputs")
	var chances [][]float64
	require.NoError(t, json.Unmarshal(testenv.Python(t, []byte(answer), filepath.Join(folder, "example.py"), folder),
		&chances))
	for i, person := range lines[linkedPhoto](t, answer)[0].People {
		assert.InDelta(t, person.Confidence, chances[i][*person.Box], 1e-4)
	}
}
