package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"waldo/internal/source/commons"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/table"
	"waldo/internal/store/catalog"
)

// crawlFlags say what to crawl on Commons, and on what terms.
type crawlFlags struct {
	people        string
	categories    []string
	all, noLimits bool
	site          wikimedia.Site
	depth         int
	given         func(flag string) bool
}

func (f *crawlFlags) addTo(flags *pflag.FlagSet) {
	f.given = flags.Changed
	flags.StringArrayVar(&f.categories, "category", nil, "a Commons category of a person, or of people; repeatable")
	flags.StringVar(&f.people, "people", "", "a file of names, categories or Q-ids")
	flags.BoolVar(&f.all, "all", false, `everyone in "People by name"`)
	flags.StringVar(&f.site.Contact, "contact", "", "your email address or web page; Commons requires it")
	flags.StringVar(&f.site.CommonsURL, "commons-url", wikimedia.CommonsURL, "the api.php of Commons")
	flags.StringVar(&f.site.WikidataURL, "wikidata-url", wikimedia.WikidataURL, "the api.php of Wikidata")
	flags.IntVar(&f.depth, "depth", 4, "levels of subcategories below a person's own")

	limits, published := &f.site.Limits, wikimedia.Published
	flags.IntVar(&limits.RequestsPerMinute, "requests-per-minute", published.RequestsPerMinute,
		"API requests, and as many downloads, for all workers together")
	flags.IntVar(&limits.APIConnections, "api-connections", published.APIConnections, "API requests at once")
	flags.IntVar(&limits.MediaConnections, "media-connections", published.MediaConnections, "downloads at once")
	flags.Float64Var(&limits.MediaMegabits, "media-megabits", published.MediaMegabits, "download speed, in Mbit/s")
	flags.BoolVar(&f.noLimits, "no-limits", false,
		"lift those of the four limits that are not given; only for a site other than Wikimedia's")
}

// addCrawlerFlags adds what belongs to the process that makes the requests, and is never stored.
func (a *app) addCrawlerFlags(flags *pflag.FlagSet) {
	a.crawl.Retry = wikimedia.DefaultRetryPolicy
	flags.StringVar(&a.crawl.Token, "token", "", "an OAuth 2 access token, sent to the two APIs only")
	flags.DurationVar(&a.crawl.Retry.Stall, "stall-timeout", a.crawl.Retry.Stall,
		"the longest silence in a site's answer")
}

// seeds are sorted, and none is repeated.
func (f *crawlFlags) seeds() ([]string, error) {
	typed := slices.Clone(f.categories)
	if f.all {
		typed = append(typed, wikimedia.Everyone)
	}
	if f.people != "" {
		listed, err := table.ReadList(f.people, "qid", "q_id", "wikidata", "item", "category", "person", "people",
			"names", "name")
		if err != nil {
			return nil, err
		}
		if len(listed) == 0 {
			return nil, fmt.Errorf("%s lists nobody", f.people)
		}
		typed = append(typed, listed...)
	}
	var seeds []string
	for _, entry := range typed {
		seeds = append(seeds, wikimedia.ParseSeed(entry))
	}
	seeds = slices.Compact(slices.Sorted(slices.Values(seeds)))
	if len(seeds) == 0 || seeds[0] == "" {
		return nil, usage("the folder, category or person to mine is empty")
	}
	return seeds, nil
}

func (f *crawlFlags) crawlSettings(hasToken bool) (commons.Settings, error) {
	site := f.site
	for flag, lift := range map[string]func(){
		"requests-per-minute": func() { site.Limits.RequestsPerMinute = 0 },
		"api-connections":     func() { site.Limits.APIConnections = 0 },
		"media-connections":   func() { site.Limits.MediaConnections = 0 },
		"media-megabits":      func() { site.Limits.MediaMegabits = 0 },
	} {
		if f.noLimits && !f.given(flag) {
			lift()
		}
	}
	if err := site.Check(hasToken); err != nil {
		return commons.Settings{}, usageError{err}
	}
	return commons.Settings{Site: site, Depth: f.depth}, nil
}

// The most seeds that a message lists.
const mostSeedsShown = 20

// reportSeeds tells the user where a mine's seeds led, since a workflow must leave names out. It gives the mine's
// failure, if any, with the seeds that are not on the site.
func reportSeeds(ctx context.Context, rows *catalog.Catalog, id int64, failure error) error {
	mine, err := rows.Mine(ctx, id)
	if err != nil || len(mine.Spec.Seeds) == 0 {
		return failure
	}
	if seeds, err := rows.SeedNotes(ctx, mine.CollectionID); err == nil {
		printSeedNotes(os.Stderr, seeds)
	}
	unknown, err := rows.Categories(ctx, mine, catalog.Unknown, mostSeedsShown)
	if failure == nil || err != nil || len(unknown) == 0 {
		return failure
	}
	titles := make([]string, len(unknown))
	for i, category := range unknown {
		titles[i] = fmt.Sprintf("%q", category.Title)
	}
	return fmt.Errorf("%w: %s. Check the spelling, or give the Commons category", failure, strings.Join(titles, ", "))
}

func printSeedNotes(out io.Writer, seeds []catalog.ResolvedSeed) {
	for i, seed := range seeds {
		if i == mostSeedsShown {
			fmt.Fprintf(out, "%d more names and categories are not shown.\n", len(seeds)-i)
			return
		}
		fmt.Fprintf(out, "%q %s.\n", seed.Title, seed.Note)
	}
}
