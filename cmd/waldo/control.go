package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"waldo/internal/servers"
	"waldo/worker/control"
	"waldo/workflows"
)

func (a *app) pauseCommand() *cobra.Command {
	const outcome = "%s pauses once the batches under way are done.\n"
	return a.signalCommand("pause", "Stop a mine from taking on more work", true, outcome)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.signalCommand("resume", "Let a paused mine go on", false, "%s goes on.\n")
}

func (a *app) signalCommand(name, short string, paused bool, outcome string) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			err := control.SetPaused(ctx, s, arguments[0], paused)
			if err == nil {
				fmt.Printf(outcome, workflows.MineID(arguments[0]))
			}
			return err
		}),
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel NAME",
		Short: "Stop a collection's mine, schedule and training; what is done stays",
		Args:  cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			collection, err := s.Catalog.Collection(ctx, arguments[0])
			if err != nil {
				return err
			}
			stoppedAny, err := control.Cancel(ctx, s, collection)
			if err != nil {
				return err
			}
			if stoppedAny {
				fmt.Printf("Stopped %s. Running the same command again resumes it.\n", collection.Name)
			} else {
				fmt.Printf("Nothing is running for %s.\n", collection.Name)
			}
			return nil
		}),
	}
}

func (a *app) retryCommand() *cobra.Command {
	var launch launchFlags
	command := &cobra.Command{
		Use:   "retry NAME",
		Short: "Try the files that failed again, without listing the source",
		Args:  cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			if err := a.needLasting("--detach", launch.detach); err != nil {
				return err
			}
			collection, err := s.Catalog.Collection(ctx, arguments[0])
			if err != nil {
				return err
			}
			mine, err := s.Catalog.LatestMine(ctx, collection)
			if err != nil {
				return err
			}
			input := workflows.MineInput{Collection: collection.Name, Mine: mine.ID, RetryOnly: true}
			all, err := s.Catalog.LatestMines(ctx, collection.Name)
			if err != nil {
				return err
			}
			for _, other := range all {
				if other.SourceID != mine.SourceID {
					input.Next = append(input.Next, other.ID)
				}
			}
			return a.mine(ctx, s, collection, input, mine.Spec.Until, launch)
		}),
	}
	launch.add(command.Flags())
	a.addCrawlerFlags(command.Flags())
	return command
}
