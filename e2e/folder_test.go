package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/hub"
	"waldo/internal/photo"
	"waldo/internal/testenv"
	"waldo/trainer"
)

// hopperFolder has photos 0.jpg and up, each of Grace Hopper, and her portrait.
func hopperFolder(t *testing.T, count int) string {
	t.Helper()
	files := map[string]string{
		"portraits.csv": "file_name,name\nportrait.jpg,Grace Hopper\n",
		"portrait.jpg":  string(testenv.PersonPicture(-1)),
		"metadata.csv":  "file_name,caption\n",
	}
	for i := range count {
		files[fmt.Sprint(i, ".jpg")] = string(testenv.PersonPicture(i))
		files["metadata.csv"] += fmt.Sprintf("%d.jpg,Grace Hopper gives lecture %[1]d.\n", i)
	}
	return testenv.Folder(t, files)
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

// modelsFolder holds only the given models, so that a command which wants another fails.
func modelsFolder(t *testing.T, models ...hub.Model) string {
	t.Helper()
	dir := t.TempDir()
	for _, model := range models {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, model.Name), 0o700))
		for file := range model.Files {
			cached, err := hub.Hub{}.Path(t.Context(), model, file)
			require.NoError(t, err)
			require.NoError(t, os.Symlink(cached, filepath.Join(dir, model.Name, file)))
		}
	}
	return dir
}

func TestMakeRunGoesThroughEveryStageAndDrawsAPhoto(t *testing.T) {
	u, cache := newUser(t), t.TempDir()
	u.variables = []string{"WALDO_MODELS=" + modelsFolder(t, hub.NameTagger, hub.Detector, hub.BERT)}
	maker := *u
	maker.program = "make"
	// An empty CONTACT keeps the tester's own from starting a crawl.
	job := []string{
		"--silent", "--directory", testenv.Root(), "--assume-old=build", "run",
		"BINARY=" + binary, "WALDO_CACHE=" + cache, "CONTACT=",
	}
	run := maker.start(job...)
	summary := run.output()
	assert.Contains(t, run.stderr.String(), "Temporal UI: http://127.0.0.1:")
	for _, part := range []string{
		"built-in sample", "11 files, 7 kept, with 10 links", "s3://waldo/models/",
		"No score", "A score needs", "Next:",
	} {
		assert.Contains(t, summary, part)
	}
	assert.NotContains(t, summary, "left_to_right", "no table of scores")
	assert.Regexp(t, `Grace Hopper +box 0 .*position\n +Eileen Collins +box 1 .*position\nOpen .*linked.png`, summary)
	_, err := photo.Decode(testenv.Read(t, filepath.Join(filepath.Dir(binary), "linked.png")))
	require.NoError(t, err)

	u.up()
	assert.Equal(t, summary, maker.run(job...), "running it again changes nothing")
	pair := u.bySource("sample")["photos/pair-3.jpg"]
	assert.Equal(t,
		[]person{{"Grace Hopper", [][2]int{{0, 12}, {78, 84}}, new(1)}, {"Eileen Collins", [][2]int{{48, 62}}, new(0)}},
		pair.People)
	assert.Equal(t, dataset.Train, pair.Split)
	assert.Contains(t, u.run("samples", "sample", "--json"), `"people":[],"boxes":[],"dropped":"cropped","split":null`)
	assert.Contains(t, u.fail(1, "eval", "sample"), "too few people")
	assert.Contains(t, u.fail(1, "train", "sample", "--as", u.status("sample").Models[0].Name), "other settings")

	linked := lines[sample](t, u.run("link", filepath.Join(cache, "sample/photos/single-2.jpg"),
		"Angela Merkel talks about Tony Blair.", "--model", "sample", "--json"))[0]
	assert.Equal(t, "[NAME] talks about [NAME].", linked.Masked)
	assert.True(t, linked.People[0].Box == nil || linked.People[1].Box == nil, "one box cannot hold two people")
}

func TestBadFilesAreDroppedAndChangesArePickedUp(t *testing.T) {
	u, dir := newUser(t), hopperFolder(t, 4)
	u.up()
	original, err := photo.Decode(testenv.PersonPicture(0))
	require.NoError(t, err)
	smaller, err := original.Scale(original.Bounds(), 0.7)
	require.NoError(t, err)
	copied, err := smaller.JPEG(60)
	require.NoError(t, err)
	write(t, dir, "copy.jpg", string(copied))
	write(t, dir, "cut.jpg", string(testenv.PersonPicture(9)[:20_000]))
	write(t, dir, "text.jpg", "not an image")
	write(t, dir, "huge.jpg", "")
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge.jpg"), photo.MaxBytes+1))
	want := map[string]string{
		"copy.jpg": "duplicate",
		"0.jpg":    "",
		"1.jpg":    "",
		"2.jpg":    "",
		"cut.jpg":  "unreadable_image",
		"text.jpg": "unreadable_image",
		"huge.jpg": "oversized_image",
		"late.jpg": "missing_image",
		"../0.jpg": "forbidden_location",
	}
	table := "file_name,caption\n3.jpg,\n"
	for name := range want {
		table += name + ",Grace Hopper's '); DROP TABLE files; -- lecture\n"
	}
	want["3.jpg"] = "empty_caption"
	mine := func() map[string]sample {
		write(t, dir, "metadata.csv", table)
		u.run("mine", "album", "--folder", dir)
		samples := u.bySource("album")
		require.Len(t, samples, len(want))
		for name, reason := range want {
			assert.Equal(t, reason, samples[name].Dropped, name)
		}
		return samples
	}
	assert.NotNil(t, mine()["1.jpg"].People[0].Box)
	built := u.run("build", "album")
	assert.Equal(t, built, u.run("build", "album"))

	write(t, dir, "late.jpg", string(testenv.PersonPicture(20)))
	write(t, dir, "2.jpg", string(testenv.EmptyPicture(2)))
	table = strings.Replace(table, "3.jpg,", "3.jpg,Hopper smiles.", 1)
	table = strings.Replace(table, "\n0.jpg,Grace Hopper's '); DROP TABLE files; -- lecture", "", 1)
	want["late.jpg"], want["2.jpg"], want["3.jpg"], want["0.jpg"], want["copy.jpg"] = "", "no_people", "", "deleted", ""
	assert.Equal(t, []person{{"Grace Hopper", [][2]int{{0, 6}}, new(0)}}, mine()["3.jpg"].People)
	assert.Contains(t, u.run("build", "album"), "album@v2")
	assert.Contains(t, u.run("status", "album"), built, "the first version is as it was")
}

// The package tests of internal/source cover each form of source. This follows one archive through the commands.
func TestAnArchiveIsMinedAndRemembered(t *testing.T) {
	u := newUser(t)
	u.up()
	photos := testenv.Folder(t, map[string]string{
		"navy/a.jpg": string(testenv.PersonPicture(0)), "navy/a.txt": "Grace Hopper", "navy/a.json": `{"date": "1984"}`,
	})
	people := testenv.Folder(t, map[string]string{
		"grace_hopper.jpg": string(testenv.PersonPicture(-1)), "grace_hopper_2.jpg": "not an image",
	})
	assert.Contains(t, u.fail(1, "mine", "album", "--folder", photos, "--portraits", people), "--keep before_1990")
	assert.Contains(t, u.fail(1, "mine", "album", "--keep", "before_1990"), "--keep insubstantial")
	strict := u.start("mine", "album", "--keep", "before_1990,insubstantial", "--threshold", "0.001")
	assert.Contains(t, strict.output(), "1 kept, with 0 links")
	assert.Contains(t, strict.stderr.String(), "grace_hopper_2.jpg of Grace Hopper cannot be used (unreadable_image)")

	table := filepath.Join(t.TempDir(), "more.csv")
	image := base64.StdEncoding.EncodeToString(testenv.PersonPicture(1))
	write(t, filepath.Dir(table), "more.csv", "image;story\n"+image+";Grace Hopper\x92s lecture")
	assert.Contains(t, u.run("mine", "album", "--table", table, "--caption-column", "story", "--encoding", "cp1252"),
		"2 kept, with 0 links", "the threshold is remembered")

	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(photos, moved))
	assert.Contains(t, u.run("mine", "album", "--folder", moved, "--threshold", "0.6"), "2 files, 2 kept, with 2 links")
	write(t, moved, "navy/a.txt", "Grace Hopper salutes.")
	write(t, filepath.Dir(table), "more.csv", "image;story\n"+image+";Grace Hopper\x92s talk")
	assert.Contains(t, u.run("mine", "album"), "2 files, 2 kept, with 2 links")
	u.run("build", "album")
	samples := u.run("samples", "album", "--json")
	assert.Regexp(t, `"navy/a.jpg","text":"Grace Hopper salutes.".*"id":"00000[01]"`, samples)
	assert.Regexp(t, `"more.csv/2","text":"Grace Hopper.s talk".*"id":"00000[01]"`, samples)
}

func TestANewThresholdNeedsNoDetector(t *testing.T) {
	u, dir := newUser(t), hopperFolder(t, 1)
	assert.Contains(t, u.run("mine", "album", "--folder", dir, "--threshold", "0.01"), "1 kept, with 0 links")
	assert.Contains(t, u.run("mine", "album", "--threshold", "0.6", "--models", t.TempDir()), "1 kept, with 1 links")
}

func TestAKilledMineResumesToTheSameResult(t *testing.T) {
	u, dir := newUser(t), hopperFolder(t, 14)
	u.run("mine", "undisturbed", "--folder", dir)
	killed := u.start("mine", "album", "--folder", dir)
	killed.awaitSaying("mining")
	killed.signal(syscall.SIGKILL)
	u.awaitNoServers()
	assert.Contains(t, u.fail(1, "mine", "album", "--folder", dir, "--limit", "1"), "waldo cancel album")
	u.run("mine", "album", "--folder", dir)
	assert.Equal(t, u.samples("undisturbed"), u.samples("album"))
}

func TestFaultsAreNamedAtOnce(t *testing.T) {
	u := newUser(t)
	noCaption := testenv.Folder(t, map[string]string{"metadata.csv": "file_name,story\na.jpg,b"})
	nameless := testenv.Folder(t,
		map[string]string{"metadata.csv": "file_name,caption\na.jpg,A view of the sea\nb.jpg,Grace Hopper waves"})
	for _, c := range []struct {
		code      int
		cause     string
		arguments []string
	}{
		{1, "no such file or directory", []string{"mine", "a", "--folder", filepath.Join(noCaption, "none")}},
		{1, "no caption column", []string{"run", "a", "--folder", noCaption}},
		{2, "at least one of the flags", []string{"mine", "a"}},
		{2, "--contact must be", []string{"mine", "a", "--all",
			"--commons-url", "http://127.0.0.1:1/", "--wikidata-url", "http://127.0.0.1:1/"}},
	} {
		assert.Contains(t, u.fail(c.code, c.arguments...), c.cause)
	}
	assert.NoDirExists(t, u.home, "none of them started a server")

	u.variables = []string{"WALDO_FOLDER=" + nameless}
	assert.Regexp(t, `nothing was kept: captions dropped 1 \(no_names.*download dropped 1 \(missing_image`,
		u.fail(1, "run", "a"))
	assert.Contains(t, u.fail(1, "build", "a"), "no kept file")
	assert.Contains(t, u.fail(1, "samples", "b"), `collection "b" not found`)
}

func TestInspectNeedsNoServers(t *testing.T) {
	u, dir := newUser(t), hopperFolder(t, 1)
	const captions = "😀 Zoë Saldaña waves. Photo by Tom Ray\n\nAngela Merkel\n"
	output := u.startWith(captions, "inspect", "caption").output()
	assert.Equal(t, []sample{
		{
			Text:   "😀 Zoë Saldaña waves.",
			Masked: "😀 [NAME] waves.",
			People: []person{{Name: "Zoë Saldaña", Mentions: [][2]int{{2, 13}}}},
		},
		{People: []person{}, Dropped: "empty_caption"},
		{
			Text:    "Angela Merkel",
			Masked:  "[NAME]",
			People:  []person{{Name: "Angela Merkel", Mentions: [][2]int{{0, 13}}}},
			Dropped: "insubstantial",
		},
	}, lines[sample](t, output))

	p := u.start("inspect", "photo", filepath.Join(dir, "metadata.csv"), filepath.Join(dir, "0.jpg"))
	require.Error(t, p.wait())
	rows := lines[sample](t, p.stdout.String())
	assert.True(t, len(rows) == 2 && len(rows[0].Boxes) == 0 && len(rows[1].Boxes) == 1, rows)
	assert.Contains(t, p.stderr.String(), "metadata.csv: not a whole JPEG")
	assert.NoDirExists(t, u.home)
}

func TestFullPhotosThatAgreeStandInForAPortrait(t *testing.T) {
	people, err := filepath.Glob(testenv.Shared(t, "data/faces/lfw/*"))
	require.NoError(t, err)
	var photos []string
	for _, person := range people {
		if own, _ := filepath.Glob(filepath.Join(person, "*.jpg")); len(own) > len(photos) {
			photos = own
		}
	}
	// About half of these have a second face, and so are no sighting. The last is of someone else, under the same name.
	const count = 10
	files := map[string]string{"metadata.csv": "file_name,caption\n"}
	for i, path := range photos[:count] {
		files[fmt.Sprint(i, ".jpg")] = string(testenv.Read(t, path))
	}
	files["10.jpg"] = string(testenv.PersonPicture(0))
	for i := range count + 1 {
		files["metadata.csv"] += fmt.Sprint(i, ".jpg,Peter Nelson speaks to reporters.\n")
	}
	u := newUser(t)
	u.run("mine", "album", "--folder", testenv.Folder(t, files))
	assert.GreaterOrEqual(t, u.status("album").Funnel.Links, count-2)
	assert.Nil(t, u.bySource("album")["10.jpg"].People[0].Box)
}

func TestFullScenesEndInAScoredModel(t *testing.T) {
	u, dir := newUser(t), filepath.Join(t.TempDir(), "scenes")
	testenv.Python(t, nil, testenv.Shared(t, "tools/scenes.py"), dir, "--count", "300")
	summary := u.run("run", "scenes", "--folder", dir, "--preset", "small")
	t.Log(summary)
	assert.Regexp(t, `(?s)s3://waldo/models/.*left_to_right_largest`, summary)

	splitOf := map[string]string{}
	for _, s := range u.samples("scenes") {
		for _, p := range s.People {
			if s.Split != "" {
				splitOf[p.Name] = cmp.Or(splitOf[p.Name], s.Split)
				require.Equal(t, splitOf[p.Name], s.Split, p.Name)
			}
		}
	}
	assert.ElementsMatch(t, dataset.Splits, slices.Compact(slices.Sorted(maps.Values(splitOf))))
	report := lines[trainer.Report](t, u.run("eval", "scenes", "--json"))[0]
	for _, heuristic := range trainer.Methods[3:] {
		assert.Greater(t, report.Methods[trainer.Model].Accuracy, report.Methods[heuristic].Accuracy+0.15, heuristic)
	}
	site, _ := u.serve()
	assert.Contains(t, site.get("/c/scenes/models/"+u.status("scenes").Models[0].Name, http.StatusOK), "<polyline")
}
