package trainer

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/model/siglip"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/store/disk"
	"waldo/internal/testenv"
)

// recorder is an Extractor of zeros that notes what it was asked.
type recorder struct {
	sync.Mutex
	images  []*photo.Image
	boxes   int
	phrases []string
	failOn  string // a phrase
}

func (r *recorder) see(m *photo.Image, boxes []geom.Box, size int) ([]byte, error) {
	r.Lock()
	defer r.Unlock()
	r.images, r.boxes = append(r.images, m), r.boxes+len(boxes)
	return make([]byte, size*len(boxes)), nil
}

func (r *recorder) Features(_ context.Context, m *photo.Image, boxes []geom.Box) ([]byte, error) {
	return r.see(m, boxes, 2*detect.FeatureWidth)
}

func (r *recorder) EmbedBoxes(_ context.Context, m *photo.Image, boxes []geom.Box) ([]byte, error) {
	return r.see(m, boxes, siglip.Size)
}

func (r *recorder) EmbedPhrases(_ context.Context, phrases []string) ([]byte, error) {
	r.Lock()
	defer r.Unlock()
	if slices.Contains(phrases, r.failOn) {
		return nil, errors.New("the power failed")
	}
	r.phrases = append(r.phrases, phrases...)
	return make([]byte, siglip.Size*len(phrases)), nil
}

func prepare(t *testing.T, data Data, n needs) *prepared {
	t.Helper()
	p, err := data.read(t.Context(), n, dataset.Train)
	require.NoError(t, err)
	t.Cleanup(p.close)
	require.NoError(t, p.extract(t.Context()))
	return p
}

var (
	leftBox  = geom.Box{X1: 0.125, Y1: 0.25, X2: 0.5, Y2: 1}
	rightBox = geom.Box{X1: 0.5, Y1: 0.25, X2: 0.75, Y2: 1}
)

func pictured(image, text string, boxes ...geom.Box) dataset.Sample {
	return dataset.Sample{
		ID:       text,
		Caption:  text,
		People:   masks(text, 0),
		Boxes:    boxes,
		ImageKey: image,
		Links:    map[int]int{0: 0},
	}
}

func shardsOf(t *testing.T, shards ...[]dataset.Sample) memory {
	t.Helper()
	var blank bytes.Buffer
	require.NoError(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 8, 6))))
	return memory{map[string][][]dataset.Sample{dataset.Train: shards}, map[string][]byte{
		"one": testenv.PersonPicture(0), "copy": testenv.PersonPicture(0), "two": testenv.PersonPicture(1),
		"blank": blank.Bytes(),
	}}
}

func TestFeaturesAreKeptByImageAndBox(t *testing.T) {
	seen := &recorder{failOn: "a person sings"}
	var stages []Progress
	data := Data{
		Extract: seen, Cache: disk.Folder(t.TempDir()), Report: func(p Progress) { stages = append(stages, p) },
		Source: shardsOf(t,
			[]dataset.Sample{pictured("one", "[NAME] waves.", leftBox, rightBox)},
			[]dataset.Sample{pictured("two", "[NAME] sings.", leftBox, rightBox)}),
	}
	interrupted, err := data.read(t.Context(), needs{described: true}, dataset.Train)
	require.NoError(t, err)
	defer interrupted.close()
	require.ErrorContains(t, interrupted.extract(t.Context()), "the power failed")

	*seen = recorder{}
	prepare(t, data, needs{described: true})
	assert.Equal(t, 2, seen.boxes, "the first image was kept")
	assert.Equal(t, Progress{Stage: FeatureStage, Done: 2, Total: 2}, stages[len(stages)-1])

	*seen = recorder{}
	data.Source = shardsOf(t, []dataset.Sample{pictured("copy", "[NAME] waves!", rightBox, geom.Box{X2: 1, Y2: 1})})
	inputs, err := prepare(t, data, needs{described: true}).get(dataset.Train, 0)
	require.NoError(t, err)
	assert.True(t, seen.boxes == 1 && seen.phrases == nil, "another dataset computes only its new box")
	assert.Len(t, inputs[0].BoxEmbeddings, 2*siglip.Size)
	assert.Len(t, inputs[0].PhraseEmbeddings[0], siglip.Size)
}

func TestNothingIsEmbeddedThatCouldNotHelp(t *testing.T) {
	seen := &recorder{}
	source := shardsOf(t, []dataset.Sample{
		pictured("one", "[NAME] (left) waves.", leftBox, rightBox),
		pictured("one", "[NAME] waves.", leftBox),
		pictured("one", "[NAME].", leftBox, rightBox),
		pictured("blank", "[NAME] waves.", leftBox, rightBox),
		pictured("lacking", "[NAME] waves.", leftBox, rightBox),
		pictured("", "[NAME] waves.", leftBox, rightBox),
	})
	prepare(t, Data{Source: source, Extract: seen, Cache: disk.Folder(t.TempDir())}, needs{described: true})
	assert.True(t, seen.boxes == 0 && seen.phrases == nil)

	source = shardsOf(t, []dataset.Sample{pictured("one", "[NAME] waves.", leftBox, rightBox)})
	prepare(t, Data{Source: source, Extract: seen}, Configure(Request{Without: []string{Visual}}, 1).needs())
	assert.Zero(t, seen.boxes)
}

func TestAugmentationsChangeBoxesAndPixelsTogether(t *testing.T) {
	seen := &recorder{}
	source := shardsOf(t, []dataset.Sample{pictured("one", "[NAME] waves.", leftBox)},
		[]dataset.Sample{pictured("one", "[NAME], left.", leftBox)})
	data := prepare(t, Data{Source: source, Extract: seen, Cache: disk.Folder(t.TempDir())}, needs{detector: true})
	load := func(shard int, seed uint64, kinds ...string) geom.Box {
		inputs, err := data.augmented(t.Context(), shard, kinds, seed)
		require.NoError(t, err)
		return inputs[0].Boxes[0]
	}
	assert.Equal(t, leftBox, load(0, 1))
	require.Len(t, seen.images, 1)

	moved := load(0, 1, Translate, Colour)
	assert.True(t, moved != leftBox && moved.X1 >= 0 && moved.X2 <= 1)
	assert.False(t, slices.Equal(seen.images[0].Pixels, seen.images[1].Pixels))
	assert.InDelta(t, leftBox.Area(), moved.Area(), 1e-9)

	mirrored, seed := geom.Box{X1: 0.5, Y1: 0.25, X2: 0.875, Y2: 1}, uint64(1)
	for ; load(0, seed, Flip) != mirrored; seed++ {
		require.Less(t, seed, uint64(30))
	}
	assert.Equal(t, seen.images[0].At(300, 200), seen.images[2].At(719-300, 200))
	assert.Equal(t, leftBox, load(1, seed, Flip), "a photo whose caption states a position is not mirrored")
}
