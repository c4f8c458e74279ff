package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/photo/geom"
	"waldo/internal/servers/parallel"
	"waldo/internal/source/folder"
)

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "inspect", Short: "Show what one stage makes of captions or photos; needs no servers",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usage("inspect what: caption or photo?") },
	}
	var faces facesFlag
	photos := &cobra.Command{
		Use: "photo FILE...", Short: "Find the people in photos", Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			return a.inspectPhotos(command.Context(), files, link.Model(faces))
		},
	}
	faces.add(photos.Flags())
	command.AddCommand(&cobra.Command{
		Use: "caption", Short: "Clean and mask one caption a line from standard input", Args: cobra.NoArgs,
		Example: `  echo "Sally Ride speaks to reporters." | waldo inspect caption`,
		RunE:    func(command *cobra.Command, _ []string) error { return a.inspectCaptions(command.Context()) },
	}, photos)
	return command
}

type inspectedCaption struct {
	Text    string           `json:"text"`
	Masked  string           `json:"masked"`
	People  []caption.Person `json:"people"`
	Dropped drop.Reason      `json:"dropped"`
}

func (a *app) inspectCaptions(ctx context.Context) error {
	const batchSize, longestLine = 32, 16 << 20
	lines := make(chan caption.Input, batchSize*parallel.Cores())
	scanner := bufio.NewScanner(os.Stdin)
	scanner.Buffer(nil, longestLine)
	go func() {
		defer close(lines)
		for scanner.Scan() {
			lines <- caption.Input{Description: scanner.Text()}
		}
	}()
	// A batch is whatever has arrived, so someone typing gets each answer at once.
	batches := func(yield func([]caption.Input) bool) {
		for first := range lines {
			batch := []caption.Input{first}
			for len(batch) < batchSize && len(lines) > 0 {
				batch = append(batch, <-lines)
			}
			if !yield(batch) {
				return
			}
		}
	}
	err := printInOrder(ctx, batches, func(batch []caption.Input) ([]any, error) {
		captions, err := a.models.Captions(ctx, batch)
		rows := make([]any, len(captions))
		for i, c := range captions {
			rows[i] = inspectedCaption{c.Text, c.Masked, c.People, c.Dropped}
		}
		return rows, err
	})
	if err == nil && errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of the input is over %d MiB", longestLine>>20)
	}
	if err != nil {
		return err
	}
	return scanner.Err()
}

type inspectedPhoto struct {
	Source string     `json:"source"`
	Boxes  []geom.Box `json:"boxes"`
	Error  string     `json:"error,omitempty"`
}

// inspectPhotos gives every file its line, and fails at the end if any could not be read.
func (a *app) inspectPhotos(ctx context.Context, files []string, model link.Model) error {
	if model == "" {
		choice, err := a.models.ChooseFaceFinder(ctx)
		if err != nil {
			return err
		}
		model = choice.Model
	}
	unreadable := make([]error, len(files))
	positions := func(yield func(int) bool) {
		for i := range files {
			if !yield(i) {
				return
			}
		}
	}
	err := printInOrder(ctx, positions, func(i int) ([]any, error) {
		row := inspectedPhoto{Source: files[i], Boxes: []geom.Box{}}
		content, err := folder.Read(files[i])
		if err == nil {
			var people analysis.Photo
			people, err = a.models.People(ctx, content, model)
			if analysis.IsWorkerFault(err) {
				return nil, err
			}
			row.Boxes = append(row.Boxes, people.Boxes...)
		}
		if err != nil {
			row.Error, unreadable[i] = err.Error(), fmt.Errorf("%s: %w", files[i], err)
		}
		return []any{row}, nil
	})
	return cmp.Or(err, errors.Join(unreadable...))
}

// printInOrder works on a few inputs at once, and prints their rows as JSON in the order of the inputs.
func printInOrder[T any](ctx context.Context, inputs iter.Seq[T], work func(T) ([]any, error)) error {
	type outcome struct {
		rows []any
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pending := make(chan chan outcome, parallel.Cores())
	go func() {
		defer close(pending)
		for input := range inputs {
			result := make(chan outcome, 1)
			select {
			case pending <- result:
			case <-ctx.Done():
				return
			}
			go func() {
				rows, err := work(input)
				result <- outcome{rows, err}
			}()
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case result, more := <-pending:
			if !more {
				return ctx.Err()
			}
			done := <-result
			for _, row := range done.rows {
				if err := printJSON(os.Stdout, row); err != nil {
					return err
				}
			}
			if done.err != nil {
				return done.err
			}
		}
	}
}
