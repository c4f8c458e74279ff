package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.temporal.io/api/serviceerror"

	"waldo/internal/servers"
	"waldo/workflows"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.signalCommand(
		"pause",
		"Stop a mine from taking on more work",
		true,
		"%s pauses once the batches under way are done.\n",
	)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.signalCommand("resume", "Let a paused mine go on", false, "%s goes on.\n")
}

func (a *app) signalCommand(name, short string, paused bool, outcome string) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			id := workflows.MineID(arguments[0])
			sent, err := found(s.Temporal.SignalWorkflow(ctx, id, "", workflows.PauseSignal, paused))
			if err == nil && !sent {
				return fmt.Errorf(
					"%s is not being mined; running its `waldo mine` command again resumes it",
					arguments[0],
				)
			}
			if err == nil {
				fmt.Printf(outcome, id)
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
			runs, err := s.Runs(ctx, collection.ID)
			if err != nil {
				return err
			}
			stoppedAny, err := unschedule(ctx, s, collection.Name)
			if err != nil {
				return err
			}
			// All progress is in Postgres and S3, so there is nothing to wind down, and terminating needs no worker.
			for _, id := range append([]string{workflows.RunID(collection.Name)}, stageWorkflows(collection.Name, runs)...) {
				stopped, err := found(s.Temporal.TerminateWorkflow(ctx, id, "", "waldo cancel"))
				if err != nil {
					return err
				}
				stoppedAny = stoppedAny || stopped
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

func unschedule(ctx context.Context, s *servers.Clients, collection string) (existed bool, err error) {
	return found(s.Temporal.ScheduleClient().GetHandle(ctx, workflows.RefreshID(collection)).Delete(ctx))
}

// found tells Temporal's "there is no such thing" from its failures.
func found(err error) (bool, error) {
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return false, nil
	}
	return err == nil, err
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
			return a.mine(
				ctx,
				s,
				collection,
				workflows.MineInput{Collection: collection.Name, Mine: mine.ID, RetryOnly: true},
				mine.Spec.Until,
				launch,
			)
		}),
	}
	launch.add(command.Flags())
	a.addCrawlerFlags(command.Flags())
	return command
}
