package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"waldo/internal/source/files"
	"waldo/internal/source/table"
)

var imageExtensions = []string{
	".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".gif", ".heic", ".heif", ".hif", ".avif",
}

func isImage(name string) bool {
	return slices.Contains(imageExtensions, strings.ToLower(path.Ext(name)))
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// A layout is where a source keeps its captions.
type layout struct {
	tables []files.File
	shards []files.File
	// photoFolders hold photos that no table lists.
	photoFolders []string
	// passedOver says what could have been read as well, and is not.
	passedOver []string
	// unusable is the fault of a Parquet file that was passed over.
	unusable error
}

// contents are what a folder holds, without the names of its photos, which can be very many.
type contents struct {
	subfolders                   []string
	tables, shards, packedShards []files.File
	photos, captionFiles         int
}

func (s *Source) contents(ctx context.Context, folder string) (c contents, err error) {
	err = s.files.ReadDir(ctx, folder, func(file files.File) error {
		switch extension := file.Extension(); {
		case file.IsDir:
			c.subfolders = append(c.subfolders, file.Address)
		case isImage(file.Address):
			c.photos++
		case extension == ".txt" || extension == ".xmp":
			c.captionFiles++
		case extension == ".tar":
			c.shards = append(c.shards, file)
		case extension == ".tgz" || strings.HasSuffix(file.Address, ".tar.gz"):
			c.packedShards = append(c.packedShards, file)
		case slices.Contains(table.Extensions, extension):
			c.tables = append(c.tables, file)
		}
		return nil
	})
	if errors.Is(err, syscall.ENOTDIR) {
		return c, fmt.Errorf("%s is a file, not a folder. Give a table with --table", folder)
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		return c, fmt.Errorf("cannot read the folder %s: %w", folder, fault.Err)
	}
	byAddress := func(a, b files.File) int { return strings.Compare(a.Address, b.Address) }
	slices.SortFunc(c.tables, byAddress)
	slices.SortFunc(c.shards, byAddress)
	return c, err
}

// named gives the tables with a name, in the order in which their formats are preferred.
func (c contents) named(name string) (tables []files.File) {
	for _, extension := range table.Extensions {
		for _, file := range c.tables {
			if strings.EqualFold(file.Name(), name+extension) {
				tables = append(tables, file)
			}
		}
	}
	return tables
}

// survey finds the layout.
func (s *Source) survey(ctx context.Context) (l layout, err error) {
	if s.settings.Table != "" {
		file, err := s.files.Stat(ctx, s.settings.Table)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("there is no file %s. Check the path, or give a folder with --folder", s.settings.Table)
		}
		return layout{tables: []files.File{file}}, err
	}
	err = files.Walk(s.settings.Folder, func(folder string) ([]string, error) {
		if folder == s.settings.Portraits && folder != s.settings.Folder {
			return nil, nil
		}
		return s.surveyFolder(ctx, folder, &l)
	})
	if err != nil || len(l.tables)+len(l.shards)+len(l.photoFolders) > 0 {
		return l, err
	}
	if l.unusable != nil {
		return l, l.unusable
	}
	fault := s.settings.Folder + " has no photos, metadata table, .tar shards or Parquet files"
	return l, errors.New(strings.Join(append([]string{fault}, l.passedOver...), ". "))
}

// surveyFolder adds one folder to a layout, and gives the subfolders that are left to survey. A table that lists files
// stands for its folder and all below it.
func (s *Source) surveyFolder(ctx context.Context, folder string, l *layout) ([]string, error) {
	c, err := s.contents(ctx, folder)
	if err != nil {
		return nil, err
	}
	if metadata := c.named("metadata"); len(metadata) > 0 {
		l.tables = append(l.tables, metadata[0])
		reason := "since " + s.name(metadata[0].Address) + " is read"
		l.passOver(s.names(slices.Concat(metadata[1:], c.shards)), reason)
		if c.captionFiles > 0 {
			l.passOver("the .txt and .xmp files", reason)
		}
		return nil, nil
	}
	listsFiles := false
	var others []files.File
	for _, file := range c.tables {
		if s.isPortraitsTable(file) || c.isDownloadLog(file) {
			continue
		}
		if file.Extension() != ".parquet" {
			others = append(others, file)
			continue
		}
		first, err := s.firstRow(ctx, file)
		if _, missing := errors.AsType[*table.MissingColumn](err); missing {
			others, l.unusable = append(others, file), err
			continue
		}
		if err != nil {
			return nil, err
		}
		l.tables = append(l.tables, file)
		listsFiles = listsFiles || first.Line > 0 && !first.HoldsImage
	}
	l.passOver(s.names(others), "which --table can read")
	l.passOver(s.names(c.packedShards), "until decompressed")
	l.shards = append(l.shards, c.shards...)
	if listsFiles {
		return nil, nil
	}
	if c.photos > 0 {
		l.photoFolders = append(l.photoFolders, folder)
	}
	return c.subfolders, nil
}

// isDownloadLog knows the Parquet file that img2dataset writes beside each shard or folder, with the same captions.
func (c contents) isDownloadLog(file files.File) bool {
	if file.Extension() != ".parquet" {
		return false
	}
	name := stem(file.Address)
	_, hasShard := slices.BinarySearchFunc(c.shards, name+".tar", func(shard files.File, address string) int {
		return strings.Compare(shard.Address, address)
	})
	numbered := strings.Trim(stem(file.Name()), "0123456789") == ""
	return hasShard || numbered && slices.Contains(c.subfolders, name)
}

func (s *Source) isPortraitsTable(file files.File) bool {
	return file.Address == s.settings.Portraits || strings.EqualFold(stem(file.Name()), "portraits")
}

func (l *layout) passOver(what, reason string) {
	if what != "" {
		l.passedOver = append(l.passedOver, "Passing over "+what+", "+reason)
	}
}

// name is what users call a file: its path from the source's folder.
func (s *Source) name(address string) string {
	if relative, inside := files.Inside(s.settings.root(), address); inside {
		return relative
	}
	return address
}

func (s *Source) names(some []files.File) string {
	var names []string
	for _, file := range some {
		names = append(names, s.name(file.Address))
	}
	return firstFew(names)
}

func firstFew(names []string) string {
	const mostShown = 3
	if len(names) > mostShown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostShown], ", "), len(names)-mostShown)
	}
	return strings.Join(names, ", ")
}
