package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
	"waldo/worker/control"
)

// A collectionStatus is all that is known of one collection.
type collectionStatus struct {
	Name     string                 `json:"name"`
	Funnel   catalog.Funnel         `json:"funnel"`
	Versions []catalog.Version      `json:"versions"`
	Models   []curate.Run           `json:"models"`
	Space    *curate.Space          `json:"space"` // null if it could not be measured
	Seeds    []catalog.ResolvedSeed `json:"seeds"` // those of a crawl that have notes
	linkStatus
	state.Collection
	Running []state.Workflow `json:"running"` // those of Workflows that have not ended
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what each collection holds, and what is running",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			collections, err := s.Catalog.Collections(ctx)
			if len(arguments) > 0 {
				collections = make([]catalog.Collection, 1)
				collections[0], err = s.Catalog.Collection(ctx, arguments[0])
			}
			if err != nil {
				return err
			}
			if len(collections) == 0 && !asJSON {
				fmt.Println("There are no collections. `waldo mine` makes one.")
			}
			for _, collection := range collections {
				status, err := readStatus(ctx, s, collection)
				if err != nil {
					return err
				}
				if !asJSON {
					status.print(a.servers.Lasting())
				} else if err := printJSON(os.Stdout, status); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a collection")
	return command
}

func readStatus(ctx context.Context, s *servers.Clients, of catalog.Collection) (status collectionStatus, err error) {
	status.Name = of.Name
	if status.Funnel, err = s.Catalog.Funnel(ctx, of.ID); err != nil {
		return status, err
	}
	if status.Versions, err = s.Catalog.Versions(ctx, of.ID); err != nil {
		return status, err
	}
	if status.Models, err = s.Runs(ctx, of.ID); err != nil {
		return status, err
	}
	if status.Seeds, err = s.Catalog.SeedNotes(ctx, of.ID); err != nil {
		return status, err
	}
	status.Space = readSpace(ctx, s, of)
	status.linkStatus, err = readLinkStatus(ctx, s.Catalog, of.ID)
	if err != nil {
		return status, err
	}
	if status.Collection, err = control.Reader(s)(ctx, of); err != nil {
		return status, err
	}
	status.Running = slices.DeleteFunc(slices.Clone(status.Workflows), func(w state.Workflow) bool { return !w.Open() })
	return status, nil
}

func (c collectionStatus) print(lasting bool) {
	if c.Funnel.Files > 0 || len(c.Versions) == 0 {
		printFunnel(c.Name, c.Funnel)
		c.printTo(os.Stdout)
	}
	printSeedNotes(os.Stdout, c.Seeds)
	for _, version := range c.Versions {
		printVersion(version)
	}
	printRuns(c.Models)
	printSpace(c.Name, c.Space)
	printWork(os.Stdout, c.Name, c.Collection, lasting)
}
