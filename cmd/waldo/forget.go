package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

func (a *app) forgetCommand() *cobra.Command {
	var request curate.Request
	var unmined, lift, yes bool
	command := &cobra.Command{
		Use:   "forget (--person NAME | --file FILE)",
		Short: "Remove a person or a file from every collection and version, for good",
		Long: `Forget deletes the rows, images and embeddings of a file, or of every file that is about a person,
and keeps later mines from bringing them back. It shows first what will go, and apart from that,
the files that only may be about the person.`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if lift && !unmined {
				return errors.New("--lift undoes only a block made with --unmined; give both")
			}
			request.Person = wikimedia.ParseSeed(request.Person)
			return nil
		},
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) error {
			switch {
			case lift:
				return sayIfDone(s.Lift(ctx, request.Person), "Lifted. The next mine takes their files.")
			case unmined:
				return sayIfDone(
					s.Block(ctx, request.Person),
					"Blocked. Later mines hold back the files that name them.",
				)
			}
			erasure, err := s.PlanErasure(ctx, request)
			if err != nil {
				return err
			}
			printErasure(erasure, request.Possible)
			if !yes && !confirmed() {
				return errors.New("nothing was removed; add --yes to remove it")
			}
			return sayIfDone(s.Erase(ctx, erasure), "Forgotten.")
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Person, "person", "", "a full name, an alias or a Q-id")
	flags.StringVar(&request.File, "file", "", "a file_name, a Commons title or a page id")
	flags.StringVar(&request.Collection, "collection", "", "the collection whose person or file is meant")
	flags.BoolVar(&request.Possible, "possible", false, "also take the files that only may be about the person")
	flags.BoolVar(&unmined, "unmined", false, "keep out a person who has not been mined yet")
	flags.BoolVar(&lift, "lift", false, "with --unmined, undo such a block")
	flags.BoolVar(&yes, "yes", false, "do not ask")
	command.MarkFlagsOneRequired("person", "file")
	command.MarkFlagsMutuallyExclusive("person", "file")
	command.MarkFlagsMutuallyExclusive("unmined", "file")
	command.MarkFlagsMutuallyExclusive("unmined", "collection")
	return command
}

func sayIfDone(err error, message string) error {
	if err == nil {
		fmt.Println(message)
	}
	return err
}

func printErasure(e curate.Erasure, withPossible bool) {
	var names, portraits []string
	for _, known := range e.Person {
		names = append(names, cmp.Or(known.Name, known.Identity))
	}
	for _, p := range e.Portraits {
		portraits = append(portraits, p.Collection+": "+p.Name)
	}
	list := func(files []catalog.Trace) (lines []string) {
		for _, f := range files {
			lines = append(lines, f.Collection+": "+f.Name)
		}
		return lines
	}
	possible := "Files that are only possible, and stay unless you add --possible"
	if withPossible {
		possible = "Files that are only possible, to remove too"
	}
	for _, part := range []struct {
		heading string
		items   []string
	}{
		{"Names of the person to forget", slices.Compact(slices.Sorted(slices.Values(names)))},
		{"Files to remove, for certain", list(e.Files)},
		{"Portraits to remove", portraits},
		{possible, list(e.Possible)},
		{"Versions that lose samples", e.Versions},
		{"Exports that still hold them, for you to delete", e.Exports},
		{"Models made from those versions, for you to train again", e.Models},
	} {
		if len(part.items) > 0 {
			fmt.Printf("%s (%d):\n", part.heading, len(part.items))
		}
		for _, item := range part.items {
			fmt.Println(" ", printable(item))
		}
	}
}

func confirmed() bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprint(os.Stderr, "This cannot be undone. Type yes to go on: ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return strings.TrimSpace(answer) == "yes"
}
