package main

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"waldo/internal/caption"
	"waldo/internal/curate"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/detect"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/servers"
	"waldo/internal/source/folder"
	"waldo/internal/store/disk"
	"waldo/trainer"
)

// A linked photo is the model's answer for one photo and caption.
type linked struct {
	Source string          `json:"source"`
	Text   string          `json:"text"`
	Masked string          `json:"masked"`
	Boxes  []geom.Box      `json:"boxes"`
	People []guessedPerson `json:"people"`
}

type guessedPerson struct {
	Name     string         `json:"name"`
	Mentions []caption.Span `json:"mentions"`
	Box      *int           `json:"box"` // null for someone who is probably not pictured
	// Confidence is the chance that the box, or the lack of one, is right.
	Confidence float64 `json:"confidence"`
}

func (a *app) linkCommand() *cobra.Command {
	var model, out string
	var asJSON bool
	command := &cobra.Command{
		Use:   "link PHOTO CAPTION --model NAME|DIR",
		Short: "Say which person in a photo each name in its caption is",
		Long: `Link masks the caption's names and asks a trained model where each one is.
It goes by context alone, and matches no faces.`,
		Example: `  waldo link crew.jpg "Sally Ride (left) talks with Kathryn Sullivan." --model crew --out linked.png`,
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			image, result, err := a.link(command.Context(), arguments[0], arguments[1], model)
			if err != nil {
				return err
			}
			if out != "" {
				if err := disk.WriteFile(out, func(w io.Writer) error { return result.draw(w, image) }); err != nil {
					return err
				}
			}
			if asJSON {
				return printJSON(os.Stdout, result)
			}
			result.print()
			return nil
		},
	}
	command.Flags().StringVar(
		&model,
		"model",
		"",
		"a collection, NAME/RUN, or the --out folder of 'waldo train --from'",
	)
	command.Flags().StringVar(&out, "out", "", "draw the links in this PNG file")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	_ = command.MarkFlagRequired("model")
	return command
}

func (a *app) link(ctx context.Context, path, text, model string) (*photo.Image, linked, error) {
	content, err := folder.Read(path)
	if err != nil {
		return nil, linked{}, fmt.Errorf("%s: %w", path, err)
	}
	var (
		found  analysis.Photo
		read   []caption.Caption
		linker *trainer.Linker
		group  errgroup.Group
	)
	group.Go(func() (err error) {
		if found, err = a.models.Photo(ctx, content); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	group.Go(func() (err error) {
		read, err = a.models.Captions(ctx, []caption.Input{{Description: text}})
		return err
	})
	group.Go(func() (err error) {
		linker, err = a.openLinker(ctx, model)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, linked{}, err
	}
	c := read[0]
	if len(c.People) == 0 {
		return nil, linked{}, fmt.Errorf("no name was found in the caption (%s)", c.Dropped)
	}
	if linker.Record.Features != detect.Version && linker.UsesPixels() {
		return nil, linked{}, fmt.Errorf(
			"the model was trained on features from %q, and this waldo makes %q; train it again",
			linker.Record.Features,
			detect.Version,
		)
	}

	result := linked{Source: path, Text: c.Text, Masked: c.Masked, Boxes: found.Boxes}
	sample := &dataset.Sample{
		Boxes:    found.Boxes,
		Features: found.Features,
		Sidecar:  dataset.Sidecar{Faces: found.Faces},
	}
	sample.Caption, sample.People = caption.Masked(c.Text, c.People)
	guesses, err := linker.Guess(sample)
	for i, guess := range guesses {
		person := guessedPerson{Name: c.People[i].Name, Mentions: c.People[i].Mentions, Confidence: guess.Confidence}
		if guess.Box != link.Unassigned {
			person.Box = &guess.Box
		}
		result.People = append(result.People, person)
	}
	return found.Image, result, err
}

// openLinker takes a folder with a model in it before a collection of the same name.
func (a *app) openLinker(ctx context.Context, reference string) (linker *trainer.Linker, err error) {
	linker, err = trainer.Open(ctx, disk.Folder(reference), a.hub)
	if !errors.Is(err, fs.ErrNotExist) {
		return linker, err
	}
	if filepath.IsAbs(reference) || strings.HasPrefix(reference, ".") {
		return nil, fmt.Errorf("%s has no %s", reference, trainer.ModelFile)
	}
	err = a.withServices(ctx, func(ctx context.Context, s *servers.Clients) error {
		run, err := findRun(ctx, s, reference)
		if err != nil {
			return err
		}
		folder, err := keepModel(ctx, s, run)
		if err == nil {
			linker, err = trainer.Open(ctx, folder, a.hub)
		}
		return err
	})
	return linker, err
}

// keepModel gives a folder with a finished run's model, which never changes. Only the one used last is kept.
func keepModel(ctx context.Context, s *servers.Clients, run curate.Run) (disk.Folder, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "waldo", "linked")
	folder := disk.Folder(filepath.Join(cache, filepath.Base(run.Prefix)))
	if _, err := folder.Fetch(ctx, trainer.ModelFile); err == nil {
		return folder, nil
	}
	// Another command may be just about to open a newer one.
	others, _ := os.ReadDir(cache)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.RemoveAll(filepath.Join(cache, other.Name()))
		}
	}
	return folder, folder.Save(
		ctx,
		trainer.ModelFile,
		func(w io.Writer) error { return s.Blobs.Copy(ctx, run.Prefix+"/"+trainer.ModelFile, w) },
	)
}

func (l linked) print() {
	var rows [][]string
	for _, person := range l.People {
		where := "probably not pictured"
		if person.Box != nil {
			b := l.Boxes[*person.Box]
			where = fmt.Sprintf("box %d [%.2f, %.2f, %.2f, %.2f]", *person.Box, b.X1, b.Y1, b.X2, b.Y2)
		}
		rows = append(rows, []string{printable(person.Name), where, percent(person.Confidence)})
	}
	fmt.Println(printable(l.Masked))
	printTable(rows...)
}

func (l linked) draw(w io.Writer, image *photo.Image) error {
	labels := make([]string, len(l.Boxes))
	for _, person := range l.People {
		if person.Box != nil {
			labels[*person.Box] = person.Name
		}
	}
	picture, err := photo.Draw(image, l.Boxes, labels)
	if err != nil {
		return err
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, picture)
}
