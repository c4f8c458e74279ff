package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"waldo/internal/link"
	"waldo/internal/servers"
	"waldo/internal/source/plan"
	"waldo/internal/store/catalog"
	"waldo/worker/control"
	"waldo/workflows"
)

func (a *app) mineCommand() *cobra.Command {
	var (
		source   sourceFlags
		launch   launchFlags
		until    string
		every    time.Duration
		estimate bool
	)
	command := &cobra.Command{
		Use:   "mine NAME [--folder DIR | --table FILE | --category C | --people FILE | --all]",
		Short: "Find people and names in captioned photos, and link them",
		Long: `Mine lists a source's files, reads their captions, downloads those that name someone,
finds people and faces, and links names to faces by the people's portraits.
Every file ends as kept, or as dropped with a reason.
A collection remembers its sources and settings: NAME alone takes what has changed in all of them.`,
		Example: `  waldo mine album --folder ./photos --portraits ./people
  waldo mine album
  waldo mine crew --category "Sally Ride" --contact you@example.org`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			last, ok := map[string]catalog.Stage{
				"metadata": catalog.Described, "captions": catalog.Captioned,
				"download": catalog.Stored, "links": catalog.Annotated,
			}[until]
			if !ok {
				return usage("--until %q is not one of metadata, captions, download, links", until)
			}
			switch {
			case every != 0 && every < time.Minute:
				return usage("--every %s is under a minute", every)
			case every != 0 && source.spec.AllowShrink:
				return usage("--allow-shrink is for one mine, and cannot be scheduled with --every")
			}
			request, err := source.request(arguments[0], last, a.crawl.Token != "")
			err = cmp.Or(err, catalog.CheckName(arguments[0]),
				a.needLasting("--detach", launch.detach), a.needLasting("--every", every > 0))
			if err != nil {
				return err
			}
			ctx := command.Context()
			return a.withPlan(ctx, request, func(ctx context.Context, s *servers.Clients, p plan.Plan) error {
				if estimate {
					return a.estimate(ctx, s, p)
				}
				collection, input, err := a.recordPlan(ctx, s, p, source.faces)
				if err != nil {
					return err
				}
				defer a.watchFaceModel(ctx, s.Catalog, collection.ID)()
				if every > 0 {
					return schedule(ctx, s, input, every)
				}
				return a.mine(ctx, s, collection, input, last, launch)
			})
		},
	}
	source.add(command)
	launch.add(command.Flags())
	a.addCrawlerFlags(command.Flags())
	command.Flags().StringVar(&until, "until", "links", "stop after this stage: metadata, captions, download or links")
	command.Flags().DurationVar(&every, "every", 0,
		"mine now and again at this interval, such as 168h, until cancelled")
	command.Flags().BoolVar(&estimate, "dry-run", false,
		"estimate requests, bytes and time from a sample, and store nothing")
	return command
}

func (a *app) estimate(ctx context.Context, s *servers.Clients, p plan.Plan) error {
	i := slices.IndexFunc(p.Mines, plan.Settings.IsCrawl)
	if i < 0 {
		return usage("--dry-run estimates a crawl; a folder needs no requests")
	}
	return a.dryRun(ctx, s, p.Mines[i].Crawl, p.Mines[i].Spec)
}

func (a *app) recordPlan(
	ctx context.Context, s *servers.Clients, p plan.Plan, faces facesFlag,
) (catalog.Collection, workflows.MineInput, error) {
	if err := a.checkFaceModel(ctx, faces); err != nil {
		return catalog.Collection{}, workflows.MineInput{}, err
	}
	collection, mines, err := p.Record(ctx, s.Catalog)
	if err == nil && faces != "" {
		err = s.Catalog.SetFaceModel(ctx, collection.ID, link.Model(faces))
	}
	if err != nil {
		return collection, workflows.MineInput{}, err
	}
	return collection, workflows.MineInput{Collection: collection.Name, Mine: mines[0], Next: mines[1:]}, nil
}

// reportMines says what a workflow must leave out, since it has names. It gives the workflow's failure, if any.
func reportMines(
	ctx context.Context, rows *catalog.Catalog, collection int64, input workflows.MineInput, failure error,
) error {
	for _, id := range append([]int64{input.Mine}, input.Next...) {
		failure = reportSeeds(ctx, rows, id, failure)
	}
	reportPortraits(ctx, rows, collection)
	return failure
}

func (a *app) mine(
	ctx context.Context, s *servers.Clients, collection catalog.Collection, input workflows.MineInput,
	until catalog.Stage, flags launchFlags,
) error {
	var funnel catalog.Funnel
	err := a.launch(ctx, s, control.MineJob(collection, input, until), flags, &funnel)
	if flags.detach {
		return err
	}
	if err := reportMines(ctx, s.Catalog, collection.ID, input, err); err != nil {
		return err
	}
	printFunnel(collection.Name, funnel)
	return nil
}

func schedule(ctx context.Context, s *servers.Clients, input workflows.MineInput, every time.Duration) error {
	err := control.Schedule(ctx, s, input, every)
	if err == nil {
		fmt.Printf("%s is mined now and every %s, until `waldo cancel %[1]s`.\n", input.Collection, every)
	}
	return err
}
