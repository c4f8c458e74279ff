package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/servers"
	"waldo/internal/source/commons"
	"waldo/internal/source/folder"
	"waldo/internal/source/plan"
	"waldo/internal/store/catalog"
)

// sourceFlags say what to mine. Only those that are given replace what a collection remembers.
type sourceFlags struct {
	crawlFlags
	folder folder.Settings
	spec   catalog.Spec
	keep   []string
	faces  facesFlag
	set    *pflag.FlagSet
}

func (f *sourceFlags) add(command *cobra.Command) {
	f.define(command.Flags())
	command.MarkFlagsMutuallyExclusive("folder", "table")
	for _, crawl := range []string{"category", "people", "all"} {
		for _, own := range []string{"folder", "table", "portraits"} {
			command.MarkFlagsMutuallyExclusive(own, crawl)
		}
	}
}

func (f *sourceFlags) define(flags *pflag.FlagSet) {
	f.set = flags
	defineFolderFlags(flags, &f.folder)
	f.addTo(flags)
	flags.IntVar(&f.spec.Limit, "limit", 0, "take only N files, or all with 0; a crawl shares them among its people")
	flags.StringSliceVar(&f.keep, "keep", nil, "lift these filters: before_1990, cropped, insubstantial; or none")
	flags.BoolVar(&f.spec.AllowShrink, "allow-shrink", false, "go on even if over a fifth of a folder's files are gone")
	f.faces.add(flags)
	flags.Float64Var(&f.spec.Link.Threshold, "threshold", link.Defaults.Threshold,
		"greatest face distance for a link; 0 goes by each link's probability")
	flags.Float64Var(&f.spec.Link.Margin, "margin", link.Defaults.Margin,
		"least lead of a link over the next-best face and name")
}

func (f *sourceFlags) namesCrawl() bool {
	return f.given("category") || f.given("people") || f.given("all")
}

// request is what the flags ask of a collection.
func (f *sourceFlags) request(collection string, until catalog.Stage, hasToken bool) (plan.Request, error) {
	request := plan.Request{
		Collection: collection, Crawl: f.namesCrawl(),
		Defaults: plan.Settings{Spec: f.spec, Folder: f.folder, Crawl: commons.Settings{Site: f.site, Depth: f.depth}},
		Apply:    func(s plan.Settings) (plan.Settings, error) { return f.apply(s, hasToken) },
	}
	request.Defaults.Spec.Until = until
	if f.given("commons-url") {
		request.CommonsURL = f.site.CommonsURL
	}
	if (f.given("folder") || f.given("table")) && f.folder.Origin() == "" {
		return request, usage("the folder or table to mine is empty")
	}
	if err := request.Defaults.Folder.Resolve(); err != nil {
		return request, usageError{err}
	}
	return request, nil
}

// apply sets the flags that were given once more, on top of some settings, and checks the result.
func (f *sourceFlags) apply(s plan.Settings, hasToken bool) (_ plan.Settings, err error) {
	var over sourceFlags
	over.define(pflag.NewFlagSet("", pflag.ContinueOnError))
	over.spec, over.folder, over.site, over.depth = s.Spec, s.Folder, s.Crawl.Site, s.Crawl.Depth
	if err := copyGiven(f.set, over.set); err != nil {
		return s, err
	}
	s.Spec, s.Folder = over.spec, over.folder
	if s.Spec.Limit < 0 || over.depth < 0 {
		return s, usage("--limit and --depth cannot be negative")
	}
	var keepErr error
	if f.given("keep") {
		s.Spec.Keep, keepErr = drop.ParseKeep(f.keep)
	}
	if f.given("contact") {
		s.Folder.Contact = f.site.Contact
	}
	faults := errors.Join(keepErr, s.Spec.Link.Check())
	if !s.IsCrawl() {
		faults = errors.Join(faults, s.Folder.Resolve())
	}
	if faults != nil {
		return s, usageError{faults}
	}
	if !s.IsCrawl() {
		return s, nil
	}
	if f.namesCrawl() {
		s.Spec.Seeds, err = over.seeds()
		if err != nil {
			return s, err
		}
	}
	s.Crawl, err = over.crawlSettings(hasToken)
	return s, err
}

func copyGiven(from, to *pflag.FlagSet) (err error) {
	from.Visit(func(given *pflag.Flag) {
		target := to.Lookup(given.Name)
		list, isList := given.Value.(pflag.SliceValue)
		switch {
		case target == nil:
		case isList:
			target.Changed = true
			err = errors.Join(err, target.Value.(pflag.SliceValue).Replace(slices.Clone(list.GetSlice())))
		default:
			err = errors.Join(err, to.Set(given.Name, given.Value.String()))
		}
	})
	return err
}

// withPlan connects to the servers, and plans a request. Where nothing can be remembered yet it plans first, so that
// a faulty command starts no servers.
func (a *app) withPlan(
	ctx context.Context, request plan.Request, action func(context.Context, *servers.Clients, plan.Plan) error,
) (err error) {
	var planned plan.Plan
	_, statErr := os.Stat(a.servers.Home)
	if statErr != nil && !a.servers.External() && !request.Defaults.Folder.InBucket() {
		planned, err = a.plan(ctx, nil, nil, request)
		if err != nil {
			return err
		}
	}
	return a.withServices(ctx, func(ctx context.Context, s *servers.Clients) error {
		if planned.Mines == nil {
			planned, err = a.plan(ctx, s, s.Catalog, request)
			if err != nil {
				return err
			}
		}
		return action(ctx, s, planned)
	})
}

func (a *app) plan(
	ctx context.Context, s *servers.Clients, rows *catalog.Catalog, request plan.Request,
) (plan.Plan, error) {
	planner := plan.Planner{Catalog: rows, Folders: folder.NewOpener(rows, a.servers.Buckets(s))}
	planned, err := planner.Plan(ctx, request)
	if errors.Is(err, plan.ErrNoSource) {
		return planned, usageError{err}
	}
	if err == nil {
		printNotes(planned.Notes)
	}
	return planned, err
}

func printNotes(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, printable(note)+".")
	}
}
