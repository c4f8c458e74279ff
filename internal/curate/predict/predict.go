// Package predict links the names in a new photo's caption to its people.
package predict

import (
	"context"
	"fmt"
	"image/png"
	"io"

	"golang.org/x/sync/errgroup"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/detect"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/trainer"
)

// A Result is a model's answer for one photo and caption.
type Result struct {
	Source string     `json:"source"`
	Text   string     `json:"text"`
	Masked string     `json:"masked"`
	Boxes  []geom.Box `json:"boxes"`
	People []Person   `json:"people"`

	image *photo.Image
}

// A Person is a name, and its box.
type Person struct {
	Name     string         `json:"name"`
	Mentions []caption.Span `json:"mentions"`
	Box      *int           `json:"box"` // null for someone who is probably not pictured
	// Confidence is the chance that the box, or the lack of one, is right.
	Confidence float64 `json:"confidence"`
}

// A Predictor has the models that linking needs.
type Predictor struct {
	Models *analysis.Models
	Linker func() (*trainer.Linker, error) // runs while the photo is analysed
}

// Link answers for an image file, which source names, and its caption.
func (p Predictor) Link(ctx context.Context, source string, file []byte, text string) (Result, error) {
	var (
		found  analysis.Photo
		read   []caption.Caption
		linker *trainer.Linker
		group  errgroup.Group
	)
	group.Go(func() (err error) {
		if found, err = p.Models.Photo(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		return nil
	})
	group.Go(func() (err error) {
		read, err = p.Models.Captions(ctx, []caption.Input{{Description: text}})
		return err
	})
	group.Go(func() (err error) {
		linker, err = p.Linker()
		return err
	})
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	c := read[0]
	if len(c.People) == 0 {
		return Result{}, fmt.Errorf("no name was found in the caption (%s)", c.Dropped)
	}
	if linker.Record.Features != detect.Version && linker.UsesPixels() {
		return Result{}, fmt.Errorf("the model was trained on features from %q, and this waldo makes %q; "+
			"train it again", linker.Record.Features, detect.Version)
	}

	result := Result{Source: source, Text: c.Text, Masked: c.Masked, Boxes: found.Boxes, image: found.Image}
	sample := &dataset.Sample{Boxes: found.Boxes, Features: found.Features}
	sample.Faces = found.Faces
	sample.Caption, sample.People = caption.Masked(c.Text, c.People)
	guesses, err := linker.Guess(sample)
	for i, guess := range guesses {
		person := Person{Name: c.People[i].Name, Mentions: c.People[i].Mentions, Confidence: guess.Confidence}
		if guess.Box != link.Unassigned {
			person.Box = &guess.Box
		}
		result.People = append(result.People, person)
	}
	return result, err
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
