package folder

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/native"
	"waldo/internal/testenv"
)

func run(t *testing.T, dir, program string, arguments ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testenv.Lacking(t, "ExifTool, and the img2dataset that `make test-full` names in WALDO_IMG2DATASET")
	}
	command := exec.CommandContext(t.Context(), program, arguments...)
	// img2dataset's imports would ask the network for news.
	command.Dir, command.Env = dir, append(os.Environ(), "NO_ALBUMENTATIONS_UPDATE=1")
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestFullWhatImg2datasetWrites(t *testing.T) {
	files, want := map[string]string{}, map[string]string{}
	for i := range 3 {
		files[fmt.Sprint(i, ".jpg")] = string(testenv.PersonPicture(i))
		want[fmt.Sprint("Zoë Ray waves ", i)] = files[fmt.Sprint(i, ".jpg")]
	}
	server := httptest.NewServer(http.FileServer(http.Dir(testenv.Folder(t, files))))
	t.Cleanup(server.Close)
	// The last image is not there.
	table := "url\tcaption\tcredit\n"
	for i := range 4 {
		table += fmt.Sprintf("%s/%d.jpg\tZoë Ray waves %[2]d\tNASA\n", server.URL, i)
	}
	for _, format := range []string{"files", "webdataset", "parquet"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Folder(t, map[string]string{"list.tsv": table})
			run(t, dir, os.Getenv("WALDO_IMG2DATASET"), "list.tsv", "--input_format=tsv", "--caption_col=caption",
				"--save_additional_columns=[credit]", "--output_folder=out", "--output_format="+format,
				"--number_sample_per_shard=2", "--resize_mode=no", "--disable_all_reencoding=True", "--thread_count=2")
			s := NewOpener(nil, nil).Source(Settings{Folder: filepath.Join(dir, "out")})
			assert.NotContains(t, inspect(t, s), "Passing over")
			got := map[string]string{}
			for _, item := range list(t, s) {
				assert.Equal(t, "NASA", item.Attribution.Artist)
				// Only Parquet has a row for a download that failed.
				if strings.HasSuffix(item.Description, "3") {
					assert.Equal(t, drop.MissingImage, verdict(t, s, item))
					continue
				}
				content, err := s.Open(t.Context(), item.Image)
				require.NoError(t, err)
				got[item.Description] = string(content)
			}
			assert.True(t, assert.ObjectsAreEqual(want, got), "%d images", len(got))
			assert.Equal(t, len(want), newCollection(t, s.settings, nil).mine())
		})
	}
}

func TestFullWhatExifToolWrites(t *testing.T) {
	t.Parallel()
	const caption = "Zoë O’Neil (left) waves, voilà"
	xmp := []string{"-XMP-dc:Description=" + caption, "-XMP-photoshop:DateCreated=1985:06:12",
		"-XMP-dc:Creator=NASA", "-XMP-dc:Rights=© CC0"}
	iptc := []string{"-IPTC:Caption-Abstract=" + caption, "-IPTC:DateCreated=1985:06:12", "-IPTC:Credit=NASA",
		"-IPTC:CopyrightNotice=© CC0"}
	exif := []string{"-EXIF:ImageDescription=" + caption, "-EXIF:DateTimeOriginal=1985:06:12 10:00:00",
		"-EXIF:Artist=NASA", "-EXIF:Copyright=© CC0"}
	with := func(tags []string, more ...string) []string { return append(more, tags...) }
	written := map[string][]string{
		"xmp.jpg":  with(xmp, "-IPTC:Caption-Abstract=Older", "-EXIF:ImageDescription=Oldest"),
		"iptc.jpg": with(iptc, "-EXIF:ImageDescription=Oldest"), "exif.jpg": exif,
		"utf8.jpg": with(iptc, "-IPTC:CodedCharacterSet=UTF8"), "unmarked.jpg": with(iptc, "-charset", "iptc=UTF8"),
		"xmp.png": xmp, "iptc.png": iptc, "exif.png": exif, "xmp.tif": xmp, "iptc.tif": iptc, "exif.tif": exif,
		"xmp.webp": xmp, "exif.webp": exif, "xmp.heic": xmp, "exif.heic": exif, "xmp.avif": xmp, "exif.avif": exif,
		"sidecar.jpg": with(xmp, "-o", "sidecar.xmp"),
	}
	dir := testenv.Folder(t, map[string]string{"deep/original": string(testenv.PersonPicture(0))})
	deep := filepath.Join(dir, "deep")
	var commands []string
	for name, tags := range written {
		blank := filepath.Join(dir, ".blank"+filepath.Ext(name))
		if _, err := os.Stat(blank); err != nil {
			run(t, deep, native.Program("vips"), "thumbnail", "original", blank+"[keep=none]", "64")
		}
		require.NoError(t, os.WriteFile(filepath.Join(deep, name), testenv.Read(t, blank), 0o600))
		commands = slices.Concat(commands, tags, []string{"-overwrite_original", name, "-execute"})
	}
	run(t, deep, "exiftool", commands[:len(commands)-1]...)
	s := NewOpener(nil, nil).Source(Settings{Folder: dir})
	items := list(t, s)
	require.Len(t, items, len(written))
	for _, item := range items {
		assert.Equal(t, caption, item.Description, item.Name)
		assert.Equal(t, "1985-06-12", item.Reading.Date, item.Name)
		assert.Equal(t, dataset.Attribution{License: "© CC0", Artist: "NASA"}, item.Attribution, item.Name)
	}
	assert.Equal(t, len(written), newCollection(t, s.settings, nil).mine())
}
