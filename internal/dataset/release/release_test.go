package release

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
	"waldo/internal/testenv"
)

type files map[string]string

func (f files) Get(_ context.Context, path string) ([]byte, error) {
	if content, ok := f[path]; ok {
		return []byte(content), nil
	}
	return nil, fs.ErrNotExist
}

func (files) Stamp(context.Context, string) (string, error) { return "", nil }

// release is in the layout of 2021, with its people out of order and a span that is off.
func release(t *testing.T, changes files) files {
	t.Helper()
	withFace := func(x, side float64) detection {
		points := slices.Repeat([][3]float64{{x, 0.1, 0.9}}, wholeBodyPoints)
		points[firstFacePoint] = [3]float64{x + side, 0.1 + side, 0.9}
		return detection{geom.Box{X1: x, X2: x + 0.3, Y2: 1, Score: 1}, points}
	}
	detections, err := json.Marshal([]detection{withFace(0, 0.1), withFace(0.3, 0.1), withFace(0.6, 0.05)})
	require.NoError(t, err)
	f := files{
		"splits/train.txt":         "",
		"splits/val.json":          "{}",
		"splits/test.json":         `{"000007": ["1"]}`,
		"000007/caption.txt":       "Zoë's friend [NAME] thanks [NAME].\n",
		"000007/coreferences.json": "[[[32, 38]], [[13, 19]]]",
		"000007/detections.json":   string(detections),
		"000007/ground_truth.json": `{"0": 0, "1": 1}`,
		"000007/license.json":      `{"license": "CC0"}`,
		"000007/image.jpg":         string(testenv.EmptyPicture(0)),
	}
	maps.Copy(f, changes)
	return f
}

func read(t *testing.T, f files) ([]dataset.Sample, error) {
	t.Helper()
	r, err := Open(t.Context(), f, "extractor")
	if err != nil {
		return nil, err
	}
	return r.Shard(t.Context(), dataset.Test, 0)
}

func TestReadsTheAuthorsRelease(t *testing.T) {
	samples, err := read(t, release(t, nil))
	require.NoError(t, err)
	s := samples[0]
	assert.Equal(t, [][]caption.Span{{{27, 33}}, {{13, 19}}}, s.People)
	assert.Equal(t, map[int]int{1: 1}, s.Links, "only verified people are scored")
	assert.Equal(t, []int{2}, s.Background)
	assert.Equal(t, "CC0", s.Attribution.License)
	assert.True(t, s.Unlike == nil && s.FeaturesKey == "")
}

func TestFaultsAreNamed(t *testing.T) {
	for cause, changes := range map[string]files{
		"000007/coreferences.json: it has 1 spans": {"000007/coreferences.json": "[[[0, 6]]]"},
		"links person 0 to box 3":                  {"000007/ground_truth.json": `{"0": 3}`},
		"000007/detections.json: a box is":         {"000007/detections.json": `[{"bbox": [1]}]`},
		"000007/detections.json: the box [9 9 90 90] is not within": {
			"000007/detections.json": `[{"bbox": [9, 9, 90, 90, 1]}]`,
		},
		"ends before it begins": {"000007/detections.json": `[{"bbox": [0.6, 0.1, 0.3, 0.5, 1]}]`},
		"the keypoint [40 50 1]": {
			"000007/detections.json": `[{"bbox": [0, 0, 1, 1, 1], "keypoints": [[40, 50, 1]]}]`,
		},
		"000007/caption.txt: it is not in UTF-8": {"000007/caption.txt": "Zo\xeb [NAME] [NAME]"},
		"is not a sample id":                     {"splits/train.txt": "../secret"},
		"and again in":                           {"splits/train.txt": "000007"},
	} {
		_, err := read(t, release(t, changes))
		require.ErrorContains(t, err, cause)
	}
}

func TestByteOrderMarksAreRead(t *testing.T) {
	want, err := read(t, release(t, nil))
	require.NoError(t, err)
	for _, marked := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		f := release(t, nil)
		for path, content := range f {
			if filepath.Ext(path) != ".jpg" {
				f[path], err = marked.NewEncoder().String(content + "\r\n")
				require.NoError(t, err)
			}
		}
		samples, err := read(t, f)
		require.NoError(t, err)
		assert.Equal(t, want, samples)
	}
}

func TestFeaturesMustBeWholeAndFinite(t *testing.T) {
	whole := strings.Repeat("\x00\x3c", 3*2048)
	for features, cause := range map[string]string{
		whole: "", whole[2:]: "it has 12286 bytes", whole[4096:]: "it has 8192 bytes", "": "it has 0 bytes",
		whole[2:] + "\x00\x7e": "box 2 has a value that is NaN", "\x00\xfc" + whole[2:]: "box 0 has",
	} {
		f := release(t, files{"000007/sidecar.json": `{"extractor": "ours"}`, "000007/features.f16": features})
		r, err := Open(t.Context(), f, "ours")
		require.NoError(t, err)
		samples, err := r.Shard(t.Context(), dataset.Test, 0)
		require.NoError(t, err)
		_, err = r.Object(t.Context(), samples[0].FeaturesKey)
		if cause == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "000007/features.f16: "+cause)
		}
	}
}

func TestFullThePublishedExampleIsRealigned(t *testing.T) {
	example := files{}
	for _, name := range []string{captionFile, peopleFile, attributionFile} {
		path := filepath.Join(testenv.Shared(t, "data/waldo/format_example"), name)
		example["000007/"+name] = string(testenv.Read(t, path))
	}
	samples, err := read(t, release(t, example))
	require.NoError(t, err)
	for _, span := range slices.Concat(samples[0].People...) {
		assert.Equal(t, caption.Mask, string([]rune(samples[0].Caption)[span[0]:span[1]]))
	}
	assert.Contains(t, samples[0].Attribution.PageURL, "curid=")
}

func TestLandmarksTakeTheirWholeBodyPlaces(t *testing.T) {
	points := Keypoints(&geom.Face{Landmarks: [5][2]float32{{0.75, 0.25}, {}, {}, {}, {0.5, 0.5}}})
	assert.Len(t, points, 133)
	assert.Equal(t, [][3]float64{{0.75, 0.25, 1}, {0.5, 0.5, 1}, {}}, [][3]float64{points[68], points[56], points[0]})
}
