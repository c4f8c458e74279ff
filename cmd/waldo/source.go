package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/link"
	"waldo/internal/source"
	"waldo/internal/source/commons"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/folder"
	"waldo/internal/source/table"
	"waldo/internal/store/catalog"
)

// sourceFlags say what to mine.
type sourceFlags struct {
	folder, people string
	categories     []string
	all, noLimits  bool
	site           wikimedia.Site
	depth, limit   int
	link           link.Settings
}

func (f *sourceFlags) add(command *cobra.Command) {
	flags, limits := command.Flags(), &f.site.Limits
	flags.StringVar(&f.folder, "folder", "", "a folder with metadata.jsonl or .csv, and portraits.jsonl or .csv")
	flags.StringArrayVar(&f.categories, "category", nil, "a Commons category of a person, or of people; repeatable")
	flags.StringVar(&f.people, "people", "", "a file of names, categories or Q-ids")
	flags.BoolVar(&f.all, "all", false, `everyone in "People by name"`)
	command.MarkFlagsOneRequired("folder", "category", "people", "all")
	for _, other := range []string{"category", "people", "all"} {
		command.MarkFlagsMutuallyExclusive("folder", other)
	}
	flags.IntVar(&f.limit, "limit", 0, "take only the first N files")
	flags.Float64Var(&f.link.Threshold, "threshold", link.Defaults.Threshold, "greatest face distance for a link")
	flags.Float64Var(&f.link.Margin, "margin", link.Defaults.Margin,
		"least lead of a link over the next-best face and name")

	flags.StringVar(&f.site.Contact, "contact", "", "your email address or web page; Commons requires it")
	flags.StringVar(&f.site.CommonsURL, "commons-url", wikimedia.CommonsURL, "the api.php of Commons")
	flags.StringVar(&f.site.WikidataURL, "wikidata-url", wikimedia.WikidataURL, "the api.php of Wikidata")
	flags.IntVar(&f.depth, "depth", 4, "levels of subcategories below a person's own")
	flags.IntVar(&limits.RequestsPerMinute, "requests-per-minute", wikimedia.Published.RequestsPerMinute,
		"API requests, for all workers together")
	flags.IntVar(&limits.APIConnections, "api-connections", wikimedia.Published.APIConnections, "API requests at once")
	flags.IntVar(&limits.MediaConnections, "media-connections", wikimedia.Published.MediaConnections,
		"downloads at once")
	flags.Float64Var(&limits.MediaMegabits, "media-megabits", wikimedia.Published.MediaMegabits,
		"download speed, in Mbit/s")
	flags.BoolVar(&f.noLimits, "no-limits", false, "lift those four limits; only for a site other than Wikimedia's")
}

// addCrawlerFlags adds what belongs to the process that makes the requests, and is never stored.
func (a *app) addCrawlerFlags(flags *pflag.FlagSet) {
	a.crawl.Retry = wikimedia.DefaultRetryPolicy
	flags.StringVar(&a.crawl.Token, "token", "", "an OAuth 2 access token, sent to the two APIs only")
	flags.DurationVar(&a.crawl.Retry.Stall, "stall-timeout", a.crawl.Retry.Stall,
		"the longest silence in a site's answer")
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

	typed := f.categories
	if f.all {
		typed = append(typed, wikimedia.Everyone)
	}
	if f.people != "" {
		listed, err := table.ReadList(f.people, "qid", "q_id", "wikidata", "item", "category", "person", "people",
			"names", "name")
		if err != nil {
			return spec, err
		}
		if len(listed) == 0 {
			return spec, fmt.Errorf("%s lists nobody", f.people)
		}
		typed = append(typed, listed...)
	}
	for _, entry := range typed {
		spec.Seeds = append(spec.Seeds, wikimedia.ParseSeed(entry))
	}
	spec.Seeds = slices.Compact(slices.Sorted(slices.Values(spec.Seeds)))
	if len(spec.Seeds) == 0 || spec.Seeds[0] == "" {
		return spec, usage("the folder, category or person to mine is empty")
	}
	if f.noLimits {
		f.site.Limits = wikimedia.Limits{}
	}
	spec.source = commons.Settings{Site: f.site, Depth: f.depth}
	if err := f.site.Check(hasToken); err != nil {
		return spec, usageError{err}
	}
	return spec, nil
}
