package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"waldo/internal/curate"
	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/internal/store/blob"
	"waldo/internal/store/disk"
	"waldo/trainer"
	"waldo/trainer/builtin"
)

const modelChoices = "NAME, NAME/RUN, or a model's folder or s3:// address"

// A foundModel is a trained model on this machine's disk.
type foundModel struct {
	name   string // the same from any working folder, and after any later run
	path   string
	forget func() // deletes a temporary copy
}

// findModel takes a folder with a model in it before a collection of the same name.
func (a *app) findModel(ctx context.Context, reference string) (found foundModel, err error) {
	if strings.HasPrefix(reference, "s3://") {
		return a.fetchModel(ctx, reference)
	}
	found.forget = func() {}
	found.path, err = disk.Folder(reference).Fetch(ctx, trainer.ModelFile)
	switch {
	case err == nil:
		found.name, err = filepath.Abs(reference)
		return found, err
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
		return found, err
	case filepath.IsAbs(reference) || strings.HasPrefix(reference, "."):
		return found, fmt.Errorf("%s has no %s", reference, trainer.ModelFile)
	}
	err = a.withServices(ctx, func(ctx context.Context, s *servers.Clients) error {
		run, err := s.FindRun(ctx, reference)
		if err != nil {
			return err
		}
		folder, err := s.ModelFolder(ctx, run)
		found.name, found.path = run.String(), filepath.Join(string(folder), trainer.ModelFile)
		return err
	})
	return found, err
}

func (a *app) fetchModel(ctx context.Context, address string) (foundModel, error) {
	store, err := a.openAddress(ctx, a.servers.S3, strings.TrimSuffix(address, "/"+trainer.ModelFile))
	if err != nil {
		return foundModel{}, err
	}
	defer store.Close()
	path, err := blob.Folder{Store: store, Scratch: os.TempDir()}.Fetch(ctx, trainer.ModelFile)
	found := foundModel{address, path, func() { _ = os.Remove(path) }}
	if err != nil {
		found.forget()
		return found, fmt.Errorf("%s: %w", address, err)
	}
	return found, nil
}

func (a *app) openLinker(ctx context.Context, reference string) (*trainer.Linker, error) {
	if reference == builtin.Name {
		return trainer.Builtin(), nil
	}
	found, err := a.findModel(ctx, reference)
	if err != nil {
		return nil, err
	}
	defer found.forget()
	return trainer.OpenFile(ctx, found.path, a.hub)
}

// printRuns puts a collection's models side by side.
func printRuns(runs []curate.Run) {
	if len(runs) == 0 {
		return
	}
	rows := [][]string{{"model", "data", "steps", "val", "test", "builtin on test", "test links"}}
	for _, run := range runs {
		if run.Record == nil || run.Reports == nil {
			rows = append(rows, []string{run.String(), "unfinished"})
			continue
		}
		accuracy := func(split, method string) string {
			if score, ok := run.Reports[split].Methods[method]; ok {
				return percent(score.Accuracy)
			}
			return "no score"
		}
		rows = append(rows, []string{
			run.String(), run.Record.Dataset, fmt.Sprint(run.Record.Step), accuracy(dataset.Validation, trainer.Model),
			accuracy(dataset.Test, trainer.Model), accuracy(dataset.Test, builtin.Name),
			fmt.Sprint(run.Reports[dataset.Test].Links),
		})
	}
	fmt.Println("Models:")
	printTable(rows...)
}
