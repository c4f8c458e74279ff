package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"waldo/worker/doctor"
)

func printFinding(state, subject, finding string) {
	fmt.Printf("%-6s %-10s %s\n", state, subject, strings.ReplaceAll(finding, "\n", "\n"+strings.Repeat(" ", 18)))
}

func (a *app) doctorCommand() *cobra.Command {
	var prune bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the machine, the weights, the servers and what they hold",
		Long: `Doctor checks the device, the disks, the weights, the servers and their workers, and that
every object which a row names is in storage. It exits with 1 if it finds a fault.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			printFinding("ok", "waldo", version())
			options := doctor.Options{Servers: a.servers, Hub: a.hub, Prune: prune, Print: printFinding}
			return doctor.Check(command.Context(), options)
		},
	}
	command.Flags().BoolVar(&prune, "prune", false,
		"delete the objects that are over a day old and that no collection names")
	return command
}
