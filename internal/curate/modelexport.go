package curate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"waldo/internal/dataset/export"
	"waldo/trainer"
	"waldo/trainer/card"
)

// ExportModel writes a finished run's model folder. The destination must be empty, or hold the same run.
func (c Curator) ExportModel(ctx context.Context, run Run, to export.Destination) error {
	files, err := card.Files(*run.Record, run.Reports)
	if err != nil {
		return err
	}
	unlock, err := to.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := checkHoldsOnly(ctx, to, files); err != nil {
		return err
	}
	// Recorded first, so that `waldo forget` knows even of one that was interrupted.
	if err := c.Catalog.AddExport(ctx, run.VersionID, "model", to.String()); err != nil {
		return err
	}
	mark := card.File{Name: export.IncompleteMark, Content: []byte("Run the same export again to finish it.\n")}
	for _, file := range slices.Concat([]card.File{mark}, files) {
		if err := to.Save(ctx, file.Name, file.Write); err != nil {
			return err
		}
	}
	err = to.Save(ctx, trainer.ModelFile, func(w io.Writer) error {
		return c.Blobs.Copy(ctx, run.Prefix+"/"+trainer.ModelFile, w)
	})
	if err != nil {
		return err
	}
	return to.Finish(ctx)
}

func checkHoldsOnly(ctx context.Context, to export.Destination, files []card.File) error {
	config, _ := to.Get(ctx, card.ConfigFile)
	same := slices.ContainsFunc(files, func(f card.File) bool { return bytes.Equal(f.Content, config) })
	for path, err := range to.Published(ctx) {
		if err != nil {
			return err
		}
		if !same && path != export.IncompleteMark {
			return fmt.Errorf("%s holds %s; choose a new or empty folder", to, path)
		}
	}
	return nil
}
