package main

import (
	"github.com/spf13/cobra"

	"waldo/internal/link"
	"waldo/internal/source"
	"waldo/internal/source/folder"
	"waldo/internal/store/catalog"
)

// sourceFlags say what to mine.
type sourceFlags struct {
	crawlFlags
	folder string
	limit  int
	link   link.Settings
}

func (f *sourceFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.folder, "folder", "", "a folder with metadata.jsonl or .csv, and portraits.jsonl or .csv")
	f.addTo(flags)
	command.MarkFlagsOneRequired("folder", "category", "people", "all")
	for _, other := range []string{"category", "people", "all"} {
		command.MarkFlagsMutuallyExclusive("folder", other)
	}
	flags.IntVar(&f.limit, "limit", 0, "take only N files; a crawl shares them among its people")
	flags.Float64Var(&f.link.Threshold, "threshold", link.Defaults.Threshold, "greatest face distance for a link")
	flags.Float64Var(&f.link.Margin, "margin", link.Defaults.Margin,
		"least lead of a link over the next-best face and name")
}

// A mineRequest is a source, and what to do with it.
type mineRequest struct {
	catalog.Spec
	source source.Settings
}

// request checks all that can be checked without a server.
func (f *sourceFlags) request(hasToken bool, until catalog.Stage) (mineRequest, error) {
	spec := mineRequest{Spec: catalog.Spec{Limit: f.limit, Until: until, Link: f.link}}
	if f.limit < 0 || f.depth < 0 {
		return spec, usage("--limit and --depth cannot be negative")
	}
	if err := f.link.Check(); err != nil {
		return spec, usageError{err}
	}
	if f.folder != "" {
		photos, err := folder.Open(f.folder)
		if err != nil {
			return spec, err
		}
		spec.source = folder.Source{Path: photos.Path}
		return spec, photos.Check()
	}

	seeds, err := f.seeds()
	if err != nil {
		return spec, err
	}
	crawl, err := f.crawlSettings(hasToken)
	spec.Seeds, spec.source = seeds, crawl
	return spec, err
}
