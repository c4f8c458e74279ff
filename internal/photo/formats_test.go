package photo

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/native"
	"waldo/internal/testenv"
)

// convert runs vips commands on a photo saved as a.jpg, and gives the file that they write as out.*.
func convert(t *testing.T, commands ...string) []byte {
	t.Helper()
	dir := testenv.Folder(t, map[string]string{"a.jpg": string(testenv.PersonPicture(0))})
	for _, arguments := range commands {
		command := exec.CommandContext(t.Context(), native.Program("vips"), strings.Split(arguments, " ")...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
	}
	written, err := filepath.Glob(filepath.Join(dir, "out.*"))
	require.NoError(t, err)
	return testenv.Read(t, written[0])
}

// levelsApart is the mean difference between two files' pixels.
func levelsApart(t *testing.T, a, b []byte) float64 {
	t.Helper()
	first, err := Decode(a)
	require.NoError(t, err)
	second, err := Decode(b)
	require.NoError(t, err)
	require.Equal(t, first.Bounds(), second.Bounds())
	total := 0
	for i, value := range first.Pixels {
		total += int(max(value, second.Pixels[i]) - min(value, second.Pixels[i]))
	}
	return float64(total) / float64(len(first.Pixels))
}

func TestHEICAndAVIFAreRead(t *testing.T) {
	small := convert(t, "thumbnail a.jpg out.png 180")
	for _, name := range []string{"out.heic", "out.avif[Q=90,effort=0]", "out.avif[Q=90,effort=0,bitdepth=10]"} {
		file := convert(t, "thumbnail a.jpg "+name+" 180")
		assert.Less(t, levelsApart(t, small, file), 4.0, name)
		_, err := Decode(file[:len(file)-200])
		require.ErrorIs(t, err, ErrUnreadable, name)
	}
}

func TestAJPEGMayLackItsEndMarkerAndNothingMore(t *testing.T) {
	for _, options := range []string{"", "[interlace]", "[restart-interval=4]"} {
		whole := convert(t, "copy a.jpg out.jpg"+options)
		for _, lacking := range []int{1, 2} {
			assert.Zero(t, levelsApart(t, whole, whole[:len(whole)-lacking]), options)
		}
		for _, lacking := range []int{10, 100, 1000, len(whole) / 2} {
			_, err := Decode(whole[:len(whole)-lacking])
			require.ErrorIs(t, err, ErrUnreadable, "%s less %d bytes", options, lacking)
		}
		published, err := Publish(t.Context(), whole[:len(whole)-2])
		require.NoError(t, err)
		assert.True(t, bytes.HasSuffix(published, []byte{0xFF, endOfImage}))
	}
}

func TestFloatTIFFsLookLikeTheirWholeNumbers(t *testing.T) {
	for space, floatSpace := range map[string]string{"b-w": "b-w", "srgb": "scrgb"} {
		want := convert(t, "colourspace a.jpg out.png "+space)
		for _, scale := range []string{"0.00392157", "1", "257"} {
			file := convert(t, "colourspace a.jpg b.v "+space, "linear b.v c.v "+scale+" 0",
				"copy c.v out.tif --interpretation "+floatSpace)
			assert.Less(t, levelsApart(t, want, file), 1.0, "%s times %s", space, scale)
		}
	}
}

func TestAFloatTIFFIsReadByItsProfile(t *testing.T) {
	file := convert(t, "icc_transform a.jpg b.v p3 --input-profile srgb", "linear b.v c.v 0.00392157 0",
		"copy c.v out.tif --interpretation scrgb")
	unconverted := convert(t, "icc_transform a.jpg out.png[keep=none] p3 --input-profile srgb")
	want := testenv.PersonPicture(0)
	assert.Less(t, levelsApart(t, want, file), levelsApart(t, want, unconverted)/2)
}

func TestFullPhotosFromOtherWriters(t *testing.T) {
	for name, size := range map[string][2]int{
		"photo.heic": {525, 350}, "photo.avif": {800, 476}, "no_end_marker.jpg": {525, 396},
	} {
		m, err := Decode(testenv.Read(t, testenv.Shared(t, "cases/photos/"+name)))
		require.NoError(t, err, name)
		got := [2]int{m.Width, m.Height}
		assert.Equal(t, size, got, name)
		assert.Greater(t, slices.Max(m.Pixels)-slices.Min(m.Pixels), byte(128), name)
	}
}
