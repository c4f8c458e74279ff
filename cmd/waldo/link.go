package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"waldo/internal/curate/predict"
	"waldo/internal/source/folder"
	"waldo/internal/store/disk"
	"waldo/trainer"
	"waldo/trainer/builtin"
)

func (a *app) linkCommand() *cobra.Command {
	var (
		model, out     string
		asJSON, inputs bool
		many           folderFlags
	)
	command := &cobra.Command{
		Use:   "link (PHOTO CAPTION | --folder DIR | --table FILE)",
		Short: "Say which person in a photo each name in its caption is",
		Long: `Link masks the caption's names and asks a model where each one is. The built-in model needs no
training and no servers. It goes by context alone, and matches no faces.

With --folder or --table it prints one line of JSON for each photo.`,
		Example: `  waldo link crew.jpg "Sally Ride (left) talks with Kathryn Sullivan." --out linked.png`,
		Args:    cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			ctx := command.Context()
			open := sync.OnceValues(func() (*trainer.Linker, error) { return a.openLinker(ctx, model) })
			predictor := predict.Predictor{Models: a.models, Linker: open, WithInputs: inputs}
			switch {
			case many.given() && len(arguments) == 0 && out == "":
				return a.linkMany(ctx, predictor, &many)
			case !many.given() && len(arguments) == 2:
				return linkOne(ctx, predictor, arguments[0], arguments[1], out, asJSON || inputs)
			}
			return usage("give a photo and its caption, or else --folder or --table without --out")
		},
	}
	command.Flags().StringVar(&model, "model", builtin.Name, "builtin, "+modelChoices)
	command.Flags().StringVar(&out, "out", "", "draw the links in this PNG file")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.Flags().BoolVar(&inputs, "inputs", false, "add to the JSON what a trained model's example.py reads")
	many.add(command)
	return command
}

func linkOne(ctx context.Context, predictor predict.Predictor, path, text, out string, asJSON bool) error {
	file, err := folder.Read(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	result, err := predictor.Link(ctx, predict.Photo{Source: path, File: file, Caption: text})
	if errors.Is(err, predict.ErrBadInput) {
		return fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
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
}

func (a *app) linkMany(ctx context.Context, predictor predict.Predictor, flags *folderFlags) error {
	photos, err := a.openFolder(ctx, flags)
	if err != nil {
		return err
	}
	var m meter
	defer m.close()
	total, failed := 0, 0
	err = predictor.LinkAll(ctx, photos, func(outcome predict.Outcome) error {
		total = outcome.Total
		wipeBar()
		defer m.show("linking", outcome.Done, total, "photos")
		if outcome.Err == nil {
			return printJSON(os.Stdout, outcome.Result)
		}
		failed++
		return printJSON(os.Stdout, map[string]string{"source": outcome.Source, "error": outcome.Err.Error()})
	})
	switch {
	case err != nil:
		return err
	case failed == total:
		return fmt.Errorf("none of the %d photos could be linked", total)
	case failed > 0:
		note(fmt.Sprintf("%d of the %d photos could not be linked; their lines have an error.", failed, total))
	}
	return nil
}

func printLinks(result predict.Result) {
	var rows [][]string
	for _, person := range result.People {
		where, why := "probably not pictured", ""
		if person.Box != nil {
			b := result.Boxes[*person.Box]
			where = fmt.Sprintf("box %d [%.2f, %.2f, %.2f, %.2f]", *person.Box, b.X1, b.Y1, b.X2, b.Y2)
			why = string(person.DecidedBy)
		}
		rows = append(rows, []string{printable(person.Name), where, percent(person.Confidence), why})
	}
	fmt.Println(printable(result.Masked))
	printTable(rows...)
}
