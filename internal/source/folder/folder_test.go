package folder

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/source"
	"waldo/internal/testenv"
)

func xmp(caption string) string {
	return `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">` +
		`<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:description="` + caption + `"/></rdf:RDF>`
}

func verdict(t *testing.T, s source.Source, item source.Item) drop.Reason {
	t.Helper()
	_, err := s.Open(t.Context(), item.Image)
	fault, ok := errors.AsType[source.ImageError](err)
	require.True(t, ok, err)
	return fault.Dropped
}

func TestEveryFormGivesTheSamePhotosFromDiskAndBucket(t *testing.T) {
	type pathRow struct{ Path, Description string }
	shard := tarOf(t, "../../a.jpg", "A", "/etc/b.image.png", "B", "../../a.txt", "Ann\n", "._a.jpg", "junk",
		"/etc/b.json", `{"caption": "Zoë"}`)
	for name, files := range map[string]map[string]string{
		"table": {"METADATA.tsv": "Image\tText\na.jpg\tAnn\nx\\b.jpg\tZoë", "a.jpg": "A", "x/b.jpg": "B", "c.jpg": ""},
		"splits": {
			"train/metadata.jsonl": `{"file_name": "a.jpg", "text": "Ann"}`, "train/a.jpg": "A",
			"test/metadata.csv": "file_name,text\na.jpg,Zoë", "test/a.jpg": "B",
		},
		"sidecars": {
			"1990/may/a.JPG": "A", "1990/may/a.TXT": "\ufeffAnn\r\n", "1990/may/a.xmp": xmp("Older words"),
			"b.heic": "B", "b.heic.xmp": xmp("Zoë"), "._b.heic": "junk", "@eaDir/b.jpg": "junk", "notes.txt": "",
		},
		"shard":   {"data/0.tar": shard, "data/0.parquet": parquetOf(t, 9, pathRow{"a.jpg", "Ann"})},
		"parquet": {"data/0.parquet": parquetOf(t, 1, imageRow{"Ann", []byte("A")}, imageRow{"Zoë", []byte("B")})},
		"parquet of paths": {
			"all.parquet": parquetOf(t, 9, pathRow{"a.jpg", "Ann"}, pathRow{"x/b.jpg", "Zoë"}),
			"a.jpg":       "A", "x/b.jpg": "B",
		},
		"mixed": {"a.jpg": "A", "a.txt": "Ann", "0.tar": tarOf(t, "b.jpg", "B", "b.txt", "Zoë")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			local := onDisk(t, Settings{}, files)
			for _, s := range []*Source{local, inBucket(t, local.settings)} {
				assert.Contains(t, inspect(t, s), "Reading "+s.settings.Folder+" as ")
				assert.Equal(t, map[string]string{"Ann": "A", "Zoë": "B"}, images(t, s))
			}
		})
	}
}

func TestTheSharedCasesGiveTheSameThreePhotos(t *testing.T) {
	cases := testenv.Shared(t, "cases/sources")
	read := func(s *Source) map[string]string {
		inspect(t, s)
		return images(t, s)
	}
	want := read(NewOpener(nil, nil).Source(Settings{Folder: filepath.Join(cases, "sidecar")}))
	require.Len(t, want, 3)
	folders, err := os.ReadDir(cases)
	require.NoError(t, err)
	for _, folder := range folders {
		settings := Settings{Folder: filepath.Join(cases, folder.Name())}
		if folder.Name() == "cp1252" {
			_, err := NewOpener(nil, nil).Source(settings).Inspect(t.Context())
			require.ErrorContains(t, err, "--encoding windows-1252")
			settings.Encoding = "windows-1252"
		}
		got := read(NewOpener(nil, nil).Source(settings))
		assert.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)), folder.Name())
		// Writing captions into the photos has changed their bytes.
		assert.True(t, maps.Equal(want, got) || folder.Name() == "iptc", folder.Name())
		assert.True(t, maps.Equal(got, read(inBucket(t, settings))), folder.Name())
	}
}

func TestRowsGetKeysCandidatesAndVerdicts(t *testing.T) {
	s := onDisk(t, Settings{}, map[string]string{
		"photos/a.jpg":  "pixels",
		"Portraits.csv": "file_name;name;aliases\np1.jpg;Ann Lee;Annie Li\n;Tom Ray;",
		"metadata.csv": "file_name,caption,date,Photographer,licence\nphotos\\a.jpg,Ms Li waves,,NASA,CC0\n" +
			"photos\\a.jpg,RAY waves,12.6.85\n../b.jpg,x,\nphotos,x,\nc (cropped).jpg,x,1950",
	})
	reasons := func(keep ...drop.Reason) (all []drop.Reason) {
		s.keep = keep
		for _, item := range list(t, s) {
			all = append(all, item.Dropped)
		}
		return all
	}
	assert.Equal(t, []drop.Reason{"", drop.Before1990, drop.ForbiddenPath, "", drop.Cropped}, reasons())
	assert.Equal(t, []drop.Reason{"", drop.Before1990, drop.ForbiddenPath, "", drop.Before1990}, reasons(drop.Cropped))
	assert.Equal(t, []drop.Reason{"", "", drop.ForbiddenPath, "", ""}, reasons(drop.Before1990, drop.Cropped))

	items := list(t, s)
	assert.Equal(t, []string{"name:ann lee"}, items[0].Candidates)
	assert.Equal(t, []string{"name:tom ray"}, items[1].Candidates)
	assert.Equal(t, dataset.Attribution{License: "CC0", Artist: "NASA"}, items[0].Attribution)
	assert.Equal(t, `photos\a.jpg#2`, items[1].Key)
	assert.Equal(t, drop.MissingImage, verdict(t, s, items[3]))
}

func TestATablesImagesArePathsURLsOrBytes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(testenv.EmptyPicture(1))
	}))
	defer server.Close()
	settings := Settings{Table: "lists/all.csv", ImageRoot: "photos", CaptionColumn: "Story", ImageColumn: "where"}
	s := onDisk(t, settings, map[string]string{
		"lists/all.csv": "where;story;caption\na.jpg;beside\nb.jpg;in the root\n../photos/c.jpg;up and over\n" +
			`"data:image/png;base64,` + base64.StdEncoding.EncodeToString([]byte("D")) + "\";inside\n" +
			server.URL + "/e.jpg;online",
		"lists/a.jpg": "A", "photos/b.jpg": "B", "photos/c.jpg": "C",
	})
	refused := list(t, s)[4]
	assert.Equal(t, drop.ForbiddenPath, verdict(t, s, refused))

	s.settings.AllowHosts = []string{server.Listener.Addr().String()}
	s = s.Source(s.settings)
	assert.NotEqual(t, refused.Revision, list(t, s)[4].Revision, "a host that is allowed now is tried again")
	assert.Equal(t, map[string]string{
		"beside": "A", "in the root": "B", "up and over": "C", "inside": "D", "online": string(testenv.EmptyPicture(1)),
	}, images(t, s))

	s.settings.ImageRoot = ""
	assert.Equal(t, drop.ForbiddenPath, list(t, s)[2].Dropped)
}

func TestARowThatHoldsItsImageKeepsItsKeyWhenAnotherIsRemoved(t *testing.T) {
	ann, tom := imageRow{"Ann", []byte("A")}, imageRow{"Tom", []byte("B")}
	const header, first, second = "image;caption\n", "\"data:;base64,QQ\";x\n", "\"data:;base64,Qg\";x\n"
	for name, versions := range map[string][2]string{
		"0.parquet":    {parquetOf(t, 9, ann, tom), parquetOf(t, 9, tom)},
		"metadata.csv": {header + first + second, header + second},
	} {
		before := list(t, onDisk(t, Settings{}, map[string]string{name: versions[0]}))
		after := list(t, onDisk(t, Settings{}, map[string]string{name: versions[1]}))
		assert.Equal(t, before[1].Key, after[0].Key)
		assert.NotEqual(t, before[0].Key, after[0].Key)
	}
}

func TestNamesInAnotherUnicodeFormAreFound(t *testing.T) {
	const composed, decomposed = "Zo\u00eb", "Zoe\u0308"
	local := onDisk(t, Settings{}, map[string]string{
		"metadata.csv": "file_name,caption\n" + composed + "1.jpg,1\n" + decomposed + "2.jpg,2\n" +
			composed + "/" + composed + ".jpg,3",
		decomposed + "1.jpg": "A", composed + "2.jpg": "B", composed + "/" + decomposed + ".jpg": "C",
	})
	for _, s := range []*Source{local, inBucket(t, local.settings)} {
		assert.Equal(t, map[string]string{"1": "A", "2": "B", "3": "C"}, images(t, s))
	}
	sidecar := onDisk(t, Settings{}, map[string]string{decomposed + ".jpg": "A", composed + ".txt": "1"})
	assert.Equal(t, map[string]string{"1": "A"}, images(t, sidecar))
}

func TestLinksAreFollowedOnce(t *testing.T) {
	s := onDisk(t, Settings{Folder: "album"}, map[string]string{"album/a.txt": "1", "blobs/a": "A"})
	require.NoError(t, os.Symlink("../blobs/a", filepath.Join(s.settings.Folder, "a.jpg")))
	require.NoError(t, os.Symlink(".", filepath.Join(s.settings.Folder, "loop")))
	assert.Equal(t, map[string]string{"1": "A"}, images(t, s))
}

func TestAFolderWithTwoReadingsSaysWhichItTook(t *testing.T) {
	s := onDisk(t, Settings{}, map[string]string{
		"metadata.csv": "file_name,text\na.jpg,Ann", "metadata.xlsx": "", "a.jpg": "A", "a.txt": "Tom",
	})
	assert.Equal(t, "Reading "+s.settings.Folder+` as metadata.csv (captions from "text", images from "file_name")
Passing over metadata.xlsx, since metadata.csv is read
Passing over the .txt and .xmp files, since metadata.csv is read`, inspect(t, s))
	assert.Equal(t, map[string]string{"Ann": "A"}, images(t, s))

	s = onDisk(t, Settings{}, map[string]string{"captions.csv": "", "a.jpg": ""})
	assert.Contains(t, inspect(t, s), "Passing over captions.csv, which --table can read")
}

func TestFaultsAreNamed(t *testing.T) {
	const header = "file_name,caption\n"
	for cause, files := range map[string]map[string]string{
		"has no photos, metadata table":       {"notes.txt": ""},
		"Passing over 0.tar.gz, until":        {"0.tar.gz": ""},
		"lists no photo":                      {"metadata.csv": header},
		"line 2: the name is empty":           {"metadata.csv": header + "a,b", "portraits.csv": "file_name,name\na,"},
		"a.txt line 1: the text is not UTF-8": {"a.jpg": "", "a.txt": "Zo\xeb"},
		`no image column; found ["Text"]`:     {"0.parquet": parquetOf(t, 1, struct{ Text string }{"a"})},
		"--caption-column and --image-column": {"metadata.csv": "file_name,story\na,b"},
	} {
		_, err := onDisk(t, Settings{}, files).Inspect(t.Context())
		require.ErrorContains(t, err, cause)
	}
}

func TestADamagedShardEndsTheMineAndNamesNobody(t *testing.T) {
	whole := tarOf(t, "Ann Lee.txt", "Ann", "Ann Lee.jpg", strings.Repeat("A", 5000))
	for cause, shard := range map[string]string{
		"0.tar member 3: the shard is cut short": whole[:3000],
		"--encoding":                             tarOf(t, "Ann Lee.txt", "Zo\xeb"),
	} {
		s := onDisk(t, Settings{}, map[string]string{"0.tar": shard})
		_, err := s.List(t.Context(), func(source.Page) error { return nil })
		require.ErrorAs(t, err, &source.PermanentError{})
		assert.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "Ann")
	}
}

func TestTroubleThatCouldPassIsNoVerdict(t *testing.T) {
	local := onDisk(t, Settings{}, map[string]string{"0.tar": tarOf(t, "Ann.jpg", "A", "Ann.txt", "Ann")})
	item := list(t, local)[0]

	b := newBucket(t)
	remote := NewOpener(nil, b.buckets).Source(Settings{Folder: b.upload(t, local.settings.Folder)})
	remoteItem := list(t, remote)[0]
	b.down.Store(true)
	_, listErr := remote.List(t.Context(), func(source.Page) error { return nil })
	_, openErr := remote.Open(t.Context(), remoteItem.Image)

	shard := filepath.Join(local.settings.Folder, "0.tar")
	require.NoError(t, os.WriteFile(shard, []byte(tarOf(t, "Tom.jpg", strings.Repeat("B", 600))), 0o600))
	assert.Empty(t, verdict(t, local, item), "offsets into a shard that has changed are not used")
	require.NoError(t, os.Remove(shard))
	_, unmountedErr := local.Open(t.Context(), item.Image)

	for _, err := range []error{listErr, openErr, unmountedErr} {
		require.Error(t, err)
		assert.NotErrorAs(t, err, &source.PermanentError{})
		assert.NotErrorAs(t, err, &source.ImageError{})
	}
}
