package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
	"waldo/internal/store/disk"
	"waldo/trainer"
	"waldo/trainer/card"
	"waldo/worker/control"
)

// trainFlags say what to train.
type trainFlags struct {
	name       string
	request    trainer.Request
	parentPath string // of the model that --from-model names
}

func (f *trainFlags) add(flags *pflag.FlagSet) {
	r, list := &f.request, func(choices []string) string { return strings.Join(choices, ", ") }
	flags.StringVar(&f.name, "as", "", "the model's name (default: made from the version and these flags)")
	flags.StringVar(&r.Preset, "preset", "base", "one of "+list(trainer.Presets))
	flags.StringVar(&r.Head, "head", "", "one of "+list(trainer.Heads)+" (default: the preset's)")
	flags.IntVar(&r.Steps, "steps", 0, "optimizer steps (default: from the preset and the dataset's size)")
	flags.IntVar(&r.Epochs, "epochs", 0, "passes over the training split, in place of --steps")
	flags.IntVar(&r.Batch, "batch", 0, "samples in a step (default: the preset's)")
	flags.Float64Var(&r.Rate, "rate", 0, "the highest learning rate (default: the preset's)")
	flags.Uint64Var(&r.Seed, "seed", 0, "seed of the new weights, the batches and dropout")
	flags.StringSliceVar(&r.Without, "without", nil, "leave out any of "+list(trainer.Ablations))
	flags.StringSliceVar(&r.Augment, "augment", nil, "vary the samples by any of "+list(trainer.Augmentations))
	flags.BoolVar(&r.Transport, "transport", false, "add the optimal-transport loss")
	flags.BoolVar(&r.Float32, "float32", false, "train in full precision, which is slower")
	flags.BoolVar(&r.Int8, "int8", false, "on a CPU, train BERT's layers in 8 bits, as --head guided does anyway")
	flags.StringVar(&r.UNITER, "uniter", "", "start from this UNITER checkpoint, which the worker must be able to read")
}

// check also puts the request in one form, so that the order of flags does not make another run.
func (f *trainFlags) check() (err error) {
	r := &f.request
	r.Without = slices.Compact(slices.Sorted(slices.Values(r.Without)))
	r.Augment = slices.Compact(slices.Sorted(slices.Values(r.Augment)))
	if r.UNITER != "" {
		r.UNITER, err = filepath.Abs(r.UNITER)
	}
	if err = cmp.Or(err, r.Check(), catalog.CheckName(cmp.Or(f.name, "unnamed"))); err != nil {
		return usageError{err}
	}
	return nil
}

// inherit takes the settings that fix a network's shape from the model to go on from, unless their flags were given.
func (f *trainFlags) inherit(parent foundModel, flags *pflag.FlagSet) error {
	record, err := trainer.ReadRecord(parent.path)
	if err != nil {
		return err
	}
	r := &f.request
	r.FromModel, r.Head, f.parentPath = parent.name, cmp.Or(r.Head, record.Config.Head), parent.path
	if !flags.Changed("preset") {
		r.Preset = record.Config.Preset
	}
	if !flags.Changed("without") {
		r.Without = record.Config.Without
	}
	return nil
}

func (a *app) trainCommand() *cobra.Command {
	var (
		train     trainFlags
		launch    launchFlags
		from, out string
	)
	command := &cobra.Command{
		Use:   "train (NAME | --from DIR --out DIR)",
		Short: "Train the model that links names to people, and score it",
		Long: `Train fits the linker to a version's training split, keeps the weights that do best on
validation, and scores them beside the built-in model and four heuristics. With --from it reads
a dataset in the authors' layout, and needs no servers.`,
		Example: "  waldo train album --preset small\n  waldo train album@v2 --as blind --without visual",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			if (from == "") == (len(arguments) == 0) {
				return usage("give either a collection or --from")
			}
			if train.request.FromModel != "" {
				parent, err := a.findModel(command.Context(), train.request.FromModel)
				if err != nil {
					return err
				}
				defer parent.forget()
				if err := train.inherit(parent, command.Flags()); err != nil {
					return err
				}
			}
			if err := cmp.Or(train.check(), a.needLasting("--detach", launch.detach)); err != nil {
				return err
			}
			if from != "" {
				return a.trainFrom(command.Context(), from, out, train)
			}
			return a.withServices(command.Context(), func(ctx context.Context, s *servers.Clients) error {
				return a.train(ctx, s, arguments[0], train, launch)
			})
		},
	}
	train.add(command.Flags())
	launch.add(command.Flags())
	command.Flags().StringVar(&from, "from", "", "a folder or s3:// address in the authors' layout")
	command.Flags().StringVar(&out, "out", "", "the folder for that run's checkpoints")
	command.Flags().StringVar(&train.request.FromModel, "from-model", "", "go on from this model: "+modelChoices)
	command.MarkFlagsRequiredTogether("from", "out")
	return command
}

func (a *app) train(
	ctx context.Context, s *servers.Clients, reference string, train trainFlags, flags launchFlags,
) error {
	version, err := s.FindVersion(ctx, reference)
	if err != nil {
		return err
	}
	run, err := s.AddRun(ctx, version, train.name, train.request)
	if err != nil {
		return err
	}
	stale, err := s.StalenessWarning(ctx, version)
	if err != nil {
		return err
	}
	if stale != "" {
		note("Warning: " + stale + ".")
	}
	if train.parentPath != "" {
		if err := s.StartFrom(ctx, run, train.parentPath); err != nil {
			return err
		}
	}
	err = a.launch(ctx, s, control.TrainJob(run, version), flags, nil)
	if err != nil || flags.detach {
		return err
	}
	return withRetry(ctx, func() error { return printRun(ctx, s, run.ID, nil) })
}

// printRun prints nothing unless it can read everything. The funnel comes first, if the run began with a mine.
func printRun(ctx context.Context, s *servers.Clients, id int64, funnel *catalog.Funnel) error {
	run, err := s.RunByID(ctx, id)
	if err != nil {
		return err
	}
	version, err := s.Catalog.VersionByID(ctx, run.VersionID)
	if err != nil {
		return err
	}
	if funnel != nil {
		printFunnel(run.Collection, *funnel)
	}
	printVersion(version)
	printModel(run.String(), s.Blobs.Address(run.Prefix+"/"+trainer.ModelFile), *run.Record, run.Reports)
	return nil
}

func (a *app) trainFrom(ctx context.Context, from, out string, train trainFlags) error {
	release, err := a.openRelease(ctx, from)
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	var m meter
	defer m.close()
	job := trainer.Job{
		Request: train.request, Dataset: release.Fingerprint(), Features: detect.Version, Hub: a.hub,
		Checkpoints: disk.Folder(out),
		FromModel:   func(context.Context) (string, error) { return train.parentPath, nil },
		Data: trainer.Data{
			Source: release, Extract: a.models, Report: m.showTraining,
			Cache: disk.Folder(filepath.Join(cache, "waldo", "features")),
		},
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	record, err := trainer.Train(ctx, job)
	if err != nil {
		return err
	}
	reports, err := job.Score(ctx, dataset.Test)
	if err != nil {
		return err
	}
	files, err := card.Files(record, reports)
	if err != nil {
		return err
	}
	for _, file := range files {
		// The folder may have the user's own README.
		path := filepath.Join(out, file.Name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := disk.WriteFile(path, file.Write); err != nil {
			return err
		}
	}
	m.close()
	printModel(train.request.Label(), filepath.Join(out, trainer.ModelFile), record, reports)
	return nil
}
