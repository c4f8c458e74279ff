package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/dataset/export"
	"waldo/internal/servers"
)

func (a *app) exportCommand() *cobra.Command {
	var e export.Export
	var out string
	command := &cobra.Command{
		Use:   "export NAME --format FORMAT --out DIR|s3://BUCKET/PREFIX",
		Short: "Write a version or a model for other tools, with no names in it",
		Long: `Export writes a version's masked captions, boxes, links and photos, with each photo's
attribution, a datasheet and Croissant metadata. Running it again resumes an interrupted
export, and puts back files that were deleted from a finished one.

Given NAME/RUN, it writes that model with its configuration and a model card.`,
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return among("format", export.Formats, e.Format) },
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			return a.export(ctx, s, arguments[0], e, out)
		}),
	}
	command.Flags().StringVar(&e.Format, "format", "waldo",
		"one of "+strings.Join(export.Formats, ", ")+"; waldo is the authors' layout")
	command.Flags().StringVar(&out, "out", "", "a new or empty folder, or a prefix on waldo's S3")
	command.Flags().StringVar(&e.URL, "url", "", "where the dataset will be published, for its Croissant metadata")
	command.Flags().StringVar(&e.Creator, "creator", "", "who publishes it, for the same")
	_ = command.MarkFlagRequired("out")
	return command
}

// export writes a version, or the model of NAME/RUN.
func (a *app) export(ctx context.Context, s *servers.Clients, reference string, e export.Export, out string) error {
	if strings.HasPrefix(out, "s3://") {
		store, err := a.openAddress(ctx, s.Endpoints.S3, out)
		if err != nil {
			return err
		}
		defer store.Close()
		e.To = s.Bucket(store)
	} else {
		folder, err := filepath.Abs(out)
		if err != nil {
			return err
		}
		e.To = export.Folder(folder)
	}
	if strings.Contains(reference, "/") {
		return exportModel(ctx, s, reference, e.To)
	}
	version, err := s.FindVersion(ctx, reference)
	if err != nil {
		return err
	}
	var m meter
	defer m.close()
	total := version.Manifest.Samples()
	e.Report = func(done int) { m.show("exporting", done, total, "samples") }
	if err := s.Export(ctx, version, e); err != nil {
		return err
	}
	m.close()
	fmt.Printf("Exported the %d samples of %s to %s. Read its DATASHEET.md before sharing it.\n", total, version, e.To)
	return nil
}

func exportModel(ctx context.Context, s *servers.Clients, reference string, to export.Destination) error {
	run, err := s.FindRun(ctx, reference)
	if err != nil {
		return err
	}
	if err := s.ExportModel(ctx, run, to); err != nil {
		return err
	}
	fmt.Printf("Exported the model %s to %s. Read its README.md before sharing it.\n", run, to)
	return nil
}
