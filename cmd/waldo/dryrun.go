package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"waldo/internal/servers"
	"waldo/internal/source/commons"
	"waldo/internal/source/commons/estimate"
	"waldo/internal/store/catalog"
)

func (a *app) dryRun(ctx context.Context, s *servers.Clients, crawl commons.Settings, spec catalog.Spec) error {
	client, err := a.crawl.Client(s.Catalog, crawl.Site, spec.Keep)
	if err != nil {
		return err
	}
	scope := estimate.Scope{Seeds: spec.Seeds, Depth: crawl.Depth, Limit: spec.Limit}
	e, err := estimate.Crawl(ctx, client, a.models.Captions, scope)
	if err != nil {
		return err
	}
	var seeds []catalog.ResolvedSeed
	for _, title := range slices.Sorted(maps.Keys(e.Notes)) {
		seeds = append(seeds, catalog.ResolvedSeed{Title: title, Note: e.Notes[title]})
	}
	printSeedNotes(os.Stderr, seeds)
	count := func(value float64) string { return humanize.Comma(int64(value + 0.5)) }
	duration := "no limit"
	if length := e.Time(crawl.Site); length > 48*time.Hour {
		duration = fmt.Sprintf("%.1f days", length.Hours()/24)
	} else if length > 0 {
		duration = length.Round(time.Second).String()
	}
	fmt.Printf("Estimated from %d categories and %d files; nothing was downloaded or stored:\n",
		e.SampledCategories, e.SampledFiles)
	printTable(
		[]string{"people", count(e.People)},
		[]string{"files", count(e.Files)},
		[]string{"API requests", count(e.Requests)},
		[]string{"downloads", count(e.Downloads)},
		[]string{"bytes", humanize.Bytes(uint64(e.Bytes))},
		[]string{"time at the limits", duration},
	)
	return nil
}
