package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
	"waldo/trainer"
	"waldo/trainer/builtin"
)

func (a *app) evalCommand() *cobra.Command {
	var split, predictions, model string
	var asJSON bool
	command := &cobra.Command{
		Use:   "eval NAME [--model M]",
		Short: "Score a model, or anyone's predictions, beside the built-in model and four heuristics",
		Long: `Eval scores a model on the version that it was trained on: NAME/RUN, or the newest of NAME.
With --model it scores any model on NAME's newest version, or on NAME@v2. With --predictions
it scores a file of {"<id>": {"<person>": box}} there.`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(_ *cobra.Command, arguments []string) error {
			if split == "validation" {
				split = dataset.Validation
			}
			if model != "" && strings.Contains(arguments[0], "/") {
				return usage("with --model, give the data to score it on: NAME or NAME@v2")
			}
			return among("split", dataset.Splits, split)
		},
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) (err error) {
			var report trainer.Report
			switch {
			case predictions != "":
				report, err = scorePredictions(ctx, s, arguments[0], split, predictions)
			case model != "":
				report, err = a.scoreModel(ctx, s, arguments[0], split, model)
			default:
				report, err = a.scoreRun(ctx, s, arguments[0], split)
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
	command.Flags().StringVar(&model, "model", "", "score this model: builtin, "+modelChoices)
	command.Flags().StringVar(&predictions, "predictions", "", "score this file instead of a model")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.MarkFlagsMutuallyExclusive("model", "predictions")
	return command
}

// scoreRun scores a run on its own version. Where there is no run, it scores the other methods.
func (a *app) scoreRun(ctx context.Context, s *servers.Clients, reference, split string) (trainer.Report, error) {
	run, err := s.FindRun(ctx, reference)
	if errors.Is(err, catalog.ErrNotFound) && !strings.Contains(reference, "/") {
		report, err := a.scoreModel(ctx, s, reference, split, builtin.Name)
		if err == nil {
			note(reference + " has no trained model; `waldo train " + reference + "` makes one.")
		}
		return report.Without(trainer.Model, trainer.ModelBipartite), err
	}
	if err != nil {
		return trainer.Report{}, err
	}
	version, err := s.Catalog.VersionByID(ctx, run.VersionID)
	if err != nil {
		return trainer.Report{}, err
	}
	// The first release's reports lack the built-in model.
	stored := run.Reports[split]
	if _, whole := stored.Methods[builtin.Name]; whole {
		return stored, warnOfLeaks(ctx, s, *run.Record, version, split)
	}
	folder, err := s.ModelFolder(ctx, run)
	if err != nil {
		return trainer.Report{}, err
	}
	return a.scoreModel(ctx, s, version.String(), split, string(folder))
}

func (a *app) scoreModel(
	ctx context.Context, s *servers.Clients, reference, split, model string,
) (trainer.Report, error) {
	version, err := s.FindVersion(ctx, reference)
	if err != nil {
		return trainer.Report{}, err
	}
	linker, err := a.openLinker(ctx, model)
	if err != nil {
		return trainer.Report{}, err
	}
	defer linker.Close()
	if model != builtin.Name {
		if err := warnOfLeaks(ctx, s, linker.Record, version, split); err != nil {
			return trainer.Report{}, err
		}
	}
	var m meter
	defer m.close()
	return linker.Evaluate(ctx, s.TrainingData(version, a.models, m.showTraining), split)
}

func warnOfLeaks(
	ctx context.Context, s *servers.Clients, model trainer.Record, version catalog.Version, split string,
) error {
	warnings, err := s.LeakWarnings(ctx, model, version, split)
	for _, warning := range warnings {
		note("Warning: " + printable(warning) + ".")
	}
	return err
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
	version, err := s.FindVersion(ctx, reference)
	if err != nil {
		return trainer.Report{}, err
	}
	return answers.Evaluate(ctx, s.Source(version), split)
}
