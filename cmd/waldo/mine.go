package main

import (
	"cmp"
	"context"
	"fmt"

	"time"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/internal/source/commons"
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
		Use:   "mine NAME (--folder DIR | --category C | --people FILE | --all)",
		Short: "Find people and names in captioned photos, and link them",
		Long: `Mine lists a source's files, reads their captions, downloads those that name someone,
finds people and faces, and links names to faces by the people's portraits.
Every file ends as kept, or as dropped with a reason. Mining again takes only what has changed.`,
		Example: `  waldo mine album --folder ./photos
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
			spec, err := source.request(a.crawl.Token != "", last)
			crawl, isCrawl := spec.source.(commons.Settings)
			switch {
			case err != nil:
				return err
			case every != 0 && every < time.Minute:
				return usage("--every %s is under a minute", every)
			case estimate && !isCrawl:
				return usage("--dry-run estimates a crawl; a folder needs no requests")
			}
			err = cmp.Or(catalog.CheckName(arguments[0]),
				a.needLasting("--detach", launch.detach), a.needLasting("--every", every > 0))
			if err != nil {
				return err
			}
			return a.withServices(command.Context(), func(ctx context.Context, s *servers.Clients) error {
				if estimate {
					return a.dryRun(ctx, s, crawl, spec.Spec)
				}
				collection, input, err := addMine(ctx, s, arguments[0], spec)
				if err != nil {
					return err
				}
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

func addMine(
	ctx context.Context, s *servers.Clients, name string, request mineRequest,
) (catalog.Collection, workflows.MineInput, error) {
	collection, err := s.Catalog.AddCollection(ctx, name)
	if err != nil {
		return collection, workflows.MineInput{}, err
	}
	mine, err := s.Catalog.AddMine(ctx, collection.ID, request.source, request.Spec)
	return collection, workflows.MineInput{Collection: name, Mine: mine.ID}, err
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
	if err := reportSeeds(ctx, s.Catalog, input.Mine, err); err != nil {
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
