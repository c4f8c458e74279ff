package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"waldo/internal/dataset/export"
	"waldo/internal/servers"
	"waldo/internal/store/blob"
)

func (a *app) exportCommand() *cobra.Command {
	var format, out string
	command := &cobra.Command{
		Use:   "export NAME --format FORMAT --out DIR|s3://BUCKET/PREFIX",
		Short: "Write a version for other tools, with no names in it",
		Long: `Export writes a version's masked captions, boxes, links and photos, with each photo's
attribution, a datasheet and Croissant metadata. An interrupted export resumes.`,
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return among("format", export.Formats, format) },
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			return a.export(ctx, s, arguments[0], format, out)
		}),
	}
	command.Flags().StringVar(&format, "format", "waldo",
		"one of "+strings.Join(export.Formats, ", ")+"; waldo is the authors' layout")
	command.Flags().StringVar(&out, "out", "", "a new or empty folder, or a prefix on waldo's S3")
	_ = command.MarkFlagRequired("out")
	return command
}

func (a *app) export(ctx context.Context, s *servers.Clients, reference, format, out string) error {
	version, err := findVersion(ctx, s, reference)
	if err != nil {
		return err
	}
	var m meter
	defer m.close()
	total := version.Manifest.Samples()
	e := export.Export{
		Name:      version.String(),
		Built:     version.CreatedAt.UTC().Format(time.DateOnly),
		Source:    s.Source(version),
		Format:    format,
		Extractor: version.Manifest.Extractor,
		Report:    func(done int) { m.show("exporting", done, total, "samples") },
	}
	if strings.HasPrefix(out, "s3://") {
		store, err := a.openAddress(ctx, s.Endpoints.S3, out)
		if err != nil {
			return err
		}
		defer store.Close()
		e.To = export.Bucket{Folder: blob.Folder{Store: store, Scratch: os.TempDir()}}
	} else {
		out, err = filepath.Abs(out)
		if err != nil {
			return err
		}
		e.To = export.Folder(out)
	}
	// Recorded first, so that `waldo forget` knows even of one that was interrupted.
	if err := s.Catalog.AddExport(ctx, version.ID, format, out); err != nil {
		return err
	}
	if err := e.Write(ctx); err != nil {
		return err
	}
	m.close()
	fmt.Printf("Exported the %d samples of %s to %s. Read its DATASHEET.md before sharing it.\n", total, version, out)
	return nil
}
