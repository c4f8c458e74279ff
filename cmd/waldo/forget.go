package main

import (
	"bufio"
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
)

func (a *app) forgetCommand() *cobra.Command {
	var person, file string
	var yes bool
	command := &cobra.Command{
		Use:   "forget (--person NAME | --file FILE)",
		Short: "Remove a person or a file from every collection and version, for good",
		Long: `Forget deletes the rows, images and embeddings of a file, or of every file that names a person,
and keeps later mines from bringing them back. It shows first what will go.`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, s *servers.Clients, _ []string) (err error) {
			var erasure curate.Erasure
			if person != "" {
				erasure, err = s.FindPerson(ctx, wikimedia.ParseSeed(person))
			} else {
				erasure, err = s.FindFile(ctx, file)
			}
			if err != nil {
				return err
			}
			printErasure(erasure)
			if !yes && !confirmed() {
				return errors.New("nothing was removed; add --yes to remove it")
			}
			if err := s.Erase(ctx, erasure); err != nil {
				return err
			}
			fmt.Println("Forgotten.")
			return nil
		}),
	}
	command.Flags().StringVar(&person, "person", "", "a full name, an alias or a Q-id")
	command.Flags().StringVar(&file, "file", "", "a file_name, a Commons title or a page id")
	command.Flags().BoolVar(&yes, "yes", false, "do not ask")
	command.MarkFlagsOneRequired("person", "file")
	command.MarkFlagsMutuallyExclusive("person", "file")
	return command
}

func printErasure(e curate.Erasure) {
	var names, files []string
	for _, person := range e.People {
		names = append(names, person.Name)
	}
	for _, f := range e.Files {
		files = append(files, f.Collection+": "+f.Name)
	}
	for _, part := range []struct {
		heading string
		items   []string
	}{
		{"People to forget", slices.Compact(slices.Sorted(slices.Values(names)))},
		{"Files to remove", files},
		{"Portraits to remove", e.Portraits},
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
