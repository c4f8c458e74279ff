package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/internal/source/plan"
	"waldo/internal/store/catalog"
	"waldo/worker/control"
	"waldo/workflows"
)

func (a *app) runCommand() *cobra.Command {
	var (
		source sourceFlags
		train  trainFlags
		launch launchFlags
	)
	command := &cobra.Command{
		Use:     "run NAME [--folder DIR | --table FILE | --category C | --people FILE | --all]",
		Short:   "Mine, build, train and evaluate, as one workflow",
		Example: "  waldo run album --folder ./photos --portraits ./people --preset small",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			request, err := source.request(arguments[0], catalog.Annotated, a.crawl.Token != "")
			err = cmp.Or(err, train.check(), catalog.CheckName(arguments[0]), a.needLasting("--detach", launch.detach))
			if err != nil {
				return err
			}
			ctx := command.Context()
			return a.withPlan(ctx, request, func(ctx context.Context, s *servers.Clients, p plan.Plan) error {
				collection, mine, err := a.recordPlan(ctx, s, p, source.faces)
				if err != nil {
					return err
				}
				defer a.watchFaceModel(ctx, s.Catalog, collection.ID)()
				var run int64
				input := workflows.RunInput{Mine: mine, Label: train.name + " " + train.request.Label()}
				input.Training, err = s.Catalog.AddRunRequest(ctx, collection.ID, train.name, train.request)
				if err != nil {
					return err
				}
				err = a.launch(ctx, s, control.RunJob(collection, input), launch, &run)
				if launch.detach {
					return err
				}
				if err := reportMines(ctx, s.Catalog, collection.ID, mine, err); err != nil {
					return err
				}
				return summarise(ctx, s, collection, run)
			})
		},
	}
	source.add(command)
	train.add(command.Flags())
	launch.add(command.Flags())
	a.addCrawlerFlags(command.Flags())
	return command
}

func summarise(ctx context.Context, s *servers.Clients, collection catalog.Collection, id int64) error {
	err := withRetry(ctx, func() error {
		funnel, err := s.Catalog.Funnel(ctx, collection.ID)
		if err != nil {
			return err
		}
		return printRun(ctx, s, id, &funnel)
	})
	if err != nil {
		return err
	}
	fmt.Println("Next:")
	printTable(
		[]string{os.Args[0] + " samples " + collection.Name, "every file, with its names, links and split"},
		[]string{os.Args[0] + " link PHOTO CAPTION --model " + collection.Name, "try the model"},
		[]string{os.Args[0] + " serve", "the same in a browser"},
		[]string{os.Args[0] + " up", "keep the servers and the Temporal UI running"},
	)
	return nil
}
