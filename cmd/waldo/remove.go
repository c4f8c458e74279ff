package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/worker/control"
)

func (a *app) removeCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "remove NAME | NAME@v2 | NAME/RUN",
		Short: "Delete a collection, a version or a model, and free its space",
		Long: `Remove shows what will go, and asks. Photos that another version or collection uses stay,
and so do your own folders and exports. Whoever has been forgotten stays forgotten.`,
		Args: cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, arguments []string) error {
			removal, err := planRemoval(ctx, s, arguments[0])
			if err != nil {
				return err
			}
			if err := control.CheckRemovable(ctx, s, removal); err != nil {
				return err
			}
			printRemoval(removal)
			if !yes && !confirmed() {
				return errors.New("nothing was removed; add --yes to remove it")
			}
			if err := control.Remove(ctx, s, removal); err != nil {
				return err
			}
			fmt.Printf("Removed %s.\n", arguments[0])
			if !a.servers.External() {
				fmt.Println("The space comes back within 15 minutes.")
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return command
}

func planRemoval(ctx context.Context, s *servers.Clients, reference string) (curate.Removal, error) {
	versioned, run, isRun := strings.Cut(reference, "/")
	name, number, err := curate.SplitVersion(versioned)
	if err != nil {
		return curate.Removal{}, err
	}
	if isRun && (number != 0 || run == "") {
		return curate.Removal{}, usage("%q is not a model; write it like %s/RUN", reference, name)
	}
	collection, err := s.Catalog.Collection(ctx, name)
	switch {
	case err != nil:
		return curate.Removal{}, err
	case isRun:
		return s.PlanRunRemoval(ctx, collection, run)
	case number != 0:
		return s.PlanVersionRemoval(ctx, collection, number)
	}
	return s.PlanCollectionRemoval(ctx, collection)
}

func printRemoval(r curate.Removal) {
	fmt.Println("To remove:")
	if r.Whole {
		fmt.Println("  the collection", r.Collection.Name)
	}
	if r.Files > 0 {
		fmt.Printf("  its %d files, with their people, reviews and schedule\n", r.Files)
	}
	for _, version := range r.Versions {
		fmt.Printf("  the version %s, of %d samples\n", version, version.Manifest.Samples())
	}
	for _, run := range r.Runs {
		fmt.Printf("  the model %s\n", run)
	}
	fmt.Printf("That frees %s.\n", size(r.Freed))
	if r.Shared > 0 {
		fmt.Printf("Another %s stays, since a collection or another version uses it.\n", size(r.Shared))
	}
	if len(r.Exports) > 0 {
		fmt.Println("These exports stay, and `waldo forget` will no longer list them:")
	}
	for _, location := range r.Exports {
		fmt.Println(" ", printable(location))
	}
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
