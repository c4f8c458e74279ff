package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"waldo/internal/dataset"
	"waldo/internal/dataset/release"
	"waldo/internal/model/detect"
	"waldo/internal/servers"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/disk"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import NAME DIR",
		Short: "Copy a dataset in the authors' layout into a new version, with its splits",
		Long: `Import checks each sample as it copies it, and stops at the first that is wrong. Running it
again goes on from there, as it does after an interruption.`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			release, err := a.openRelease(command.Context(), arguments[1])
			if err != nil {
				return err
			}
			if err := catalog.CheckName(arguments[0]); err != nil {
				return err
			}
			return a.withServices(command.Context(), func(ctx context.Context, s *servers.Clients) error {
				return importRelease(ctx, s, arguments[0], release)
			})
		},
	}
}

func importRelease(ctx context.Context, s *servers.Clients, name string, from *release.Release) error {
	if err := s.CheckRoom(); err != nil {
		return err
	}
	total := 0
	for _, split := range dataset.Splits {
		_, samples := from.Size(split)
		total += samples
	}
	var m meter
	version, err := s.Import(ctx, name, from, func(done int) error {
		m.show("importing", done, total, "samples")
		return s.CheckRoom()
	})
	m.close()
	if err != nil {
		return fmt.Errorf("%w\nOnce that is put right, the same command goes on from where it stopped", err)
	}
	printVersion(version)
	return nil
}

// openRelease reads a folder, or an s3:// address on the configured S3.
func (a *app) openRelease(ctx context.Context, location string) (*release.Release, error) {
	var files release.Files = disk.Folder(location)
	if strings.HasPrefix(location, "s3://") {
		store, err := a.openAddress(ctx, a.servers.S3, location)
		if err != nil {
			return nil, err
		}
		files = store
	} else if _, err := os.Stat(location); err != nil {
		return nil, err
	}
	release, err := release.Open(ctx, files, detect.Version)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return release, nil
}

// openAddress opens an s3:// address on the given S3, or on AWS where that has no address.
func (a *app) openAddress(ctx context.Context, s3 blob.Config, address string) (*blob.Store, error) {
	settings := a.servers
	settings.S3 = s3
	server, err := url.Parse(cmp.Or(settings.S3.URL, "https://s3.amazonaws.com"))
	if err != nil {
		return nil, errors.New("--s3-url is not an address")
	}
	server.Path = "/" + strings.TrimPrefix(address, "s3://")
	settings.S3.URL = server.String()
	return settings.OpenBlobs(ctx)
}
