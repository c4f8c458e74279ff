package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/source/folder"
	"waldo/internal/store/catalog"
)

func defineFolderFlags(flags *pflag.FlagSet, s *folder.Settings) {
	flags.StringVar(&s.Folder, "folder", "",
		"a folder or s3:// address of captioned photos, metadata tables, .tar shards or Parquet files")
	flags.StringVar(&s.Table, "table", "", "a CSV, TSV, JSONL, xlsx or Parquet file of captions and images")
	flags.StringVar(&s.Portraits, "portraits", "",
		"a table of portraits, or a folder whose files or subfolders are named after people")
	flags.StringVar(&s.CaptionColumn, "caption-column", "", "the heading of the captions, if it is not a usual one")
	flags.StringVar(&s.ImageColumn, "image-column", "", "the heading of the images' paths, URLs or bytes")
	flags.StringVar(&s.ImageRoot, "image-root", "", "a second folder in which a table's images may lie")
	flags.StringVar(&s.Encoding, "encoding", "", "that of text which is not UTF-8, such as windows-1252")
	flags.StringSliceVar(&s.AllowHosts, "allow-host", nil,
		"fetch URLs from this host, though it is private; repeatable")
}

// folderFlags name a folder or a table for a command that reads it without mining it.
type folderFlags struct{ folder.Settings }

func (f *folderFlags) add(command *cobra.Command) {
	defineFolderFlags(command.Flags(), &f.Settings)
	command.Flags().StringVar(&f.Contact, "contact", "", "your email address or web page, for a table's hosts")
	command.MarkFlagsMutuallyExclusive("folder", "table")
}

func (f *folderFlags) given() bool { return f.Origin() != "" }

// openFolder checks a source, and says how it is read. It needs no servers.
func (a *app) openFolder(ctx context.Context, f *folderFlags) (*folder.Source, error) {
	if err := f.Resolve(); err != nil {
		return nil, usageError{err}
	}
	opened := folder.NewOpener(nil, a.servers.Buckets(nil)).Source(f.Settings)
	notes, err := opened.Inspect(ctx)
	printNotes(notes)
	return opened, err
}

// reportPortraits names the portraits that a mine could not use.
func reportPortraits(ctx context.Context, rows *catalog.Catalog, collection int64) {
	const mostShown = 20
	portraits, err := rows.UnusablePortraits(ctx, collection)
	// The mine has succeeded all the same.
	if err != nil {
		return
	}
	var notes []string
	for _, p := range portraits[:min(len(portraits), mostShown)] {
		notes = append(notes, fmt.Sprintf("The portrait %s of %s cannot be used (%s)", p.Name, p.Person, p.Dropped))
	}
	if len(portraits) > mostShown {
		notes = append(notes, fmt.Sprintf("Nor can %d more", len(portraits)-mostShown))
	}
	printNotes(notes)
}
