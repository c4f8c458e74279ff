package trainer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/model/siglip"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/trainer/builtin"
)

// An Input is a sample, with what has been read from its caption and computed from its image.
type Input struct {
	dataset.Sample
	Reading builtin.Reading
	Digest  string // the SHA-256 of the image file, where it is needed and exists
	// These are empty where the model has no use for them.
	DetectorFeatures []byte   // those of each box in turn
	BoxEmbeddings    []byte   // the same
	PhraseEmbeddings [][]byte // by person; nil for one without a phrase
}

// NewInput reads a sample's caption, and takes over any features that it has.
func NewInput(sample dataset.Sample) *Input {
	in := &Input{Sample: sample, Reading: builtin.Read(&sample), DetectorFeatures: sample.Features}
	in.Features = nil
	return in
}

// evidence is what a version of the built-in model makes of the input.
func (in *Input) evidence(version int) builtin.Evidence {
	similarities := make([][]float64, len(in.People))
	for person, phrase := range in.PhraseEmbeddings {
		if phrase == nil {
			continue
		}
		for box := range slices.Chunk(in.BoxEmbeddings, siglip.Size) {
			similarities[person] = append(similarities[person], siglip.Cosine(phrase, box))
		}
	}
	return builtin.Gather(version, &in.Sample, in.Reading, similarities)
}

// An Extractor runs the networks that look at photos.
type Extractor interface {
	// Features gives the detector's features of each box.
	Features(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error)
	EmbedBoxes(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error)
	EmbedPhrases(ctx context.Context, phrases []string) ([]byte, error)
}

// needs say what a model takes from images.
type needs struct {
	detector    bool
	described   bool // embeddings, where the caption describes someone
	undescribed bool // the boxes' embeddings even where it does not, unless it says where everyone is
}

func (n needs) detectorFor(in *Input) bool {
	return n.detector && len(in.Boxes) > 0 && in.DetectorFeatures == nil
}

func (n needs) embeddingsFor(in *Input) bool {
	return n.described && in.Reading.Describes() || n.undescribed && in.Reading.Undecided
}

// An imageFeatures is all that has been computed from one image. Its keys are hashes, so it holds no caption's words.
type imageFeatures map[string][]byte

// blankKey marks an image of one colour, which stands in for a photo in datasets that come without pixels.
const blankKey = "blank"

func featureKey(version, subject string) string {
	digest := sha256.Sum256([]byte(version + " " + subject))
	return hex.EncodeToString(digest[:12])
}

func boxKey(version string, b geom.Box) string {
	return featureKey(version, fmt.Sprint("box ", b.X1, b.Y1, b.X2, b.Y2))
}

// An extraction gives the inputs that share an image their features. It computes only what is not known yet.
type extraction struct {
	Extractor
	needs
	known imageFeatures
	image func() (*photo.Image, error) // may be called many times, or never
}

func (x extraction) complete(ctx context.Context, inputs ...*Input) error {
	if err := x.completeBoxes(ctx, inputs...); err != nil {
		return err
	}
	var phrases []string
	for _, in := range inputs {
		if in.BoxEmbeddings != nil {
			phrases = append(phrases, in.Reading.Phrases...)
		}
	}
	phrases = slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" })
	key := func(phrase string) string { return featureKey(siglip.Version, "phrase "+phrase) }
	embed := func(phrases []string) ([]byte, error) { return x.EmbedPhrases(ctx, phrases) }
	if _, err := lookUp(x.known, phrases, key, embed); err != nil {
		return err
	}
	for _, in := range inputs {
		if in.BoxEmbeddings == nil {
			continue
		}
		for _, phrase := range in.Reading.Phrases {
			in.PhraseEmbeddings = append(in.PhraseEmbeddings, x.known[key(phrase)])
		}
	}
	return nil
}

func (x extraction) completeBoxes(ctx context.Context, inputs ...*Input) (err error) {
	for _, in := range inputs {
		if x.detectorFor(in) {
			in.DetectorFeatures, err = x.ofBoxes(ctx, in.Boxes, detect.Version, x.Features)
			if err != nil {
				return err
			}
		}
		if x.embeddingsFor(in) && x.known[blankKey] == nil {
			in.BoxEmbeddings, err = x.ofBoxes(ctx, in.Boxes, siglip.Version, x.embedUnlessBlank)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (x extraction) embedUnlessBlank(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error) {
	if isBlank(image) {
		x.known[blankKey] = []byte{1}
		return nil, nil
	}
	return x.EmbedBoxes(ctx, image, boxes)
}

// A boxNetwork gives a vector for each box.
type boxNetwork func(context.Context, *photo.Image, []geom.Box) ([]byte, error)

func (x extraction) ofBoxes(ctx context.Context, boxes []geom.Box, version string, network boxNetwork) ([]byte, error) {
	key := func(b geom.Box) string { return boxKey(version, b) }
	return lookUp(x.known, boxes, key, func(boxes []geom.Box) ([]byte, error) {
		image, err := x.image()
		if err != nil {
			return nil, err
		}
		return network(ctx, image, boxes)
	})
}

// lookUp joins the vectors of some subjects. Those that are not known are computed together, and become known.
func lookUp[T comparable](
	known imageFeatures, subjects []T, key func(T) string, compute func([]T) ([]byte, error),
) (vectors []byte, err error) {
	var unknown []T
	for _, subject := range subjects {
		if known[key(subject)] == nil && !slices.Contains(unknown, subject) {
			unknown = append(unknown, subject)
		}
	}
	if len(unknown) > 0 {
		computed, err := compute(unknown)
		if err != nil || computed == nil {
			return nil, err
		}
		size := len(computed) / len(unknown)
		for i, subject := range unknown {
			known[key(subject)] = computed[i*size:][:size]
		}
	}
	for _, subject := range subjects {
		vectors = append(vectors, known[key(subject)]...)
	}
	return vectors, nil
}

func isBlank(m *photo.Image) bool { return slices.Equal(m.Pixels[3:], m.Pixels[:len(m.Pixels)-3]) }
