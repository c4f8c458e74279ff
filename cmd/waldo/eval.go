package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"waldo/activities"
	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/trainer"
)

func (a *app) evalCommand() *cobra.Command {
	var split, predictions string
	var asJSON bool
	command := &cobra.Command{
		Use:   "eval NAME",
		Short: "Score a model, or anyone's predictions, beside the four heuristics",
		Long: `Eval scores a model on the version that it was trained on: NAME/RUN, or the newest of NAME.
With --predictions it scores a file of {"<id>": {"<person>": box}} on NAME's newest version, or on NAME@v2.`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if split == "validation" {
				split = dataset.Validation
			}
			return among("split", dataset.Splits, split)
		},
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) (err error) {
			var report trainer.Report
			if predictions != "" {
				report, err = scorePredictions(ctx, s, arguments[0], split, predictions)
			} else {
				report, err = a.scoreModel(ctx, s, arguments[0], split)
			}
			switch {
			case err != nil:
				return err
			case report.Links == 0:
				return fmt.Errorf("the %s split of %s has no link to score: it has %s", split, arguments[0],
					tooFewPeople)
			case asJSON:
				report.Mistakes = nil
				return printJSON(os.Stdout, report)
			}
			printScores(split, report)
			printSubsets(report)
			return nil
		}),
	}
	command.Flags().StringVar(&split, "split", dataset.Test, "train, val or test")
	command.Flags().StringVar(&predictions, "predictions", "", "score this file instead of a model")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (a *app) scoreModel(
	ctx context.Context, s *servers.Clients, reference, split string,
) (report trainer.Report, err error) {
	run, err := findRun(ctx, s, reference)
	if err != nil {
		return report, err
	}
	if stored, ok := run.Reports[split]; ok {
		return stored, nil
	}
	t := &activities.Trainer{Catalog: s.Catalog, Blobs: s.Blobs, Models: a.models}
	err = activities.WithJob(ctx, t, run, func(job trainer.Job) error {
		reports, err := job.Score(ctx, split)
		report = reports[split]
		return err
	})
	return report, err
}

func scorePredictions(ctx context.Context, s *servers.Clients, reference, split, path string) (trainer.Report, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return trainer.Report{}, err
	}
	var answers trainer.Answers
	if err := json.Unmarshal(content, &answers); err != nil {
		return trainer.Report{}, fmt.Errorf(
			`%s must look like {"000012": {"0": 2}}, giving each sample's people their boxes: %w`, path, err)
	}
	version, err := findVersion(ctx, s, reference)
	if err != nil {
		return trainer.Report{}, err
	}
	return answers.Evaluate(ctx, s.Source(version), split)
}
