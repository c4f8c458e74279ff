// Package predict links the names in a new photo's caption to its people.
package predict

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"

	"golang.org/x/sync/errgroup"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/trainer"
	"waldo/trainer/builtin"
)

// A Result is a model's answer for one photo and caption.
type Result struct {
	Source string                 `json:"source"`
	Text   string                 `json:"text"`
	Masked string                 `json:"masked"`
	Boxes  []geom.Box             `json:"boxes"`
	People []Person               `json:"people"`
	Inputs *trainer.NetworkInputs `json:"inputs,omitempty"`

	image *photo.Image
}

// A Person is a name, and its box.
type Person struct {
	Name     string         `json:"name"`
	Mentions []caption.Span `json:"mentions"`
	Box      *int           `json:"box"` // null for someone who is probably not pictured
	// Confidence is the chance that the box, or the lack of one, is right.
	Confidence float64      `json:"confidence"`
	DecidedBy  builtin.Kind `json:"decided_by,omitempty"` // the evidence that spoke most for the box
}

// A Photo is an image file and its caption, which may be masked already.
type Photo struct {
	Source  string // names it in the result
	File    []byte
	Caption string
	Known   []caption.Known // people whom the caption is likely to name, if any
}

// ErrBadInput marks a fault of one photo or caption, as opposed to one of the models.
var ErrBadInput = errors.New("cannot link")

// A Predictor has the models that linking needs. It is safe for concurrent use.
type Predictor struct {
	Models *analysis.Models
	// Linker is called for each photo, while that is analysed.
	Linker     func() (*trainer.Linker, error)
	WithInputs bool
}

// Link says where each name of a photo's caption is.
func (p Predictor) Link(ctx context.Context, given Photo) (Result, error) {
	var (
		found  analysis.Photo
		read   caption.Caption
		linker *trainer.Linker
		group  errgroup.Group
	)
	group.Go(func() (err error) {
		found, err = p.Models.Photo(ctx, given.File)
		if errors.Is(err, photo.ErrUnreadable) || errors.Is(err, photo.ErrTooLarge) {
			return fmt.Errorf("%w: %w", ErrBadInput, err)
		}
		return err
	})
	group.Go(func() (err error) {
		read, err = p.read(ctx, given)
		return err
	})
	group.Go(func() (err error) {
		linker, err = p.Linker()
		return err
	})
	if err := group.Wait(); err != nil {
		return Result{}, err
	}

	sample := dataset.Sample{Boxes: found.Boxes, Features: found.Features}
	sample.Faces = found.Faces
	sample.Caption, sample.People = caption.Masked(read.Text, read.People)
	input, err := linker.Input(ctx, p.Models, found.Image, sample)
	if err != nil {
		return Result{}, err
	}
	guesses, err := linker.Guess(input)
	if err != nil {
		return Result{}, err
	}
	result := Result{Source: given.Source, Text: read.Text, Masked: read.Masked, Boxes: found.Boxes, image: found.Image}
	for i, guess := range guesses {
		person := Person{
			Name: read.People[i].Name, Mentions: read.People[i].Mentions,
			Confidence: guess.Confidence, DecidedBy: guess.DecidedBy,
		}
		if guess.Box != link.Unassigned {
			person.Box = &guess.Box
		}
		result.People = append(result.People, person)
	}
	if p.WithInputs {
		result.Inputs, err = linker.NetworkInputs(input)
	}
	return result, err
}

func (p Predictor) read(ctx context.Context, given Photo) (caption.Caption, error) {
	all, err := p.Models.Captions(
		ctx,
		[]caption.Input{{Description: given.Caption, Known: given.Known, KeepMasks: true}},
	)
	if err != nil {
		return caption.Caption{}, err
	}
	read := all[0]
	switch {
	case len(read.People) == 0:
		return read, fmt.Errorf("%w: no name was found in the caption (%s)", ErrBadInput, read.Dropped)
	case len(read.People) > caption.MaxPositioned:
		return read, fmt.Errorf("%w: the caption has %d names, and the limit is %d",
			ErrBadInput, len(read.People), caption.MaxPositioned)
	}
	return read, nil
}

// Draw writes the photo and its links as a PNG.
func (r Result) Draw(w io.Writer) error {
	labels := make([]string, len(r.Boxes))
	for _, person := range r.People {
		if person.Box != nil {
			labels[*person.Box] = person.Name
		}
	}
	picture, err := photo.Draw(r.image, r.Boxes, labels)
	if err != nil {
		return err
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, picture)
}
