package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/curate/predict"
	"waldo/internal/servers"
	"waldo/internal/source/folder"
	"waldo/internal/store/disk"
	"waldo/trainer"
)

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
			result, err := a.link(command.Context(), arguments[0], arguments[1], model)
			if err != nil {
				return err
			}
			if out != "" {
				if err := disk.WriteFile(out, result.Draw); err != nil {
					return err
				}
			}
			if asJSON {
				return printJSON(os.Stdout, result)
			}
			printLinks(result)
			return nil
		},
	}
	command.Flags().StringVar(&model, "model", "",
		"a collection, NAME/RUN, or the --out folder of 'waldo train --from'")
	command.Flags().StringVar(&out, "out", "", "draw the links in this PNG file")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	_ = command.MarkFlagRequired("model")
	return command
}

func (a *app) link(ctx context.Context, path, text, model string) (predict.Result, error) {
	content, err := folder.Read(path)
	if err != nil {
		return predict.Result{}, fmt.Errorf("%s: %w", path, err)
	}
	open := func() (*trainer.Linker, error) { return a.openLinker(ctx, model) }
	return predict.Predictor{Models: a.models, Linker: open}.Link(ctx, path, content, text)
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
		folder, err := s.ModelFolder(ctx, run)
		if err == nil {
			linker, err = trainer.Open(ctx, folder, a.hub)
		}
		return err
	})
	return linker, err
}

func printLinks(l predict.Result) {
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
