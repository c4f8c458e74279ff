// Waldo mines captioned photos of people into a linked, name-masked dataset, and trains the model that links names
// to people from context.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"waldo/internal/curate"
	"waldo/internal/servers/local"
	"waldo/trainer"
	"waldo/worker/control"
)

// Exit codes. Success is 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	local.SuperviseIfAsked()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{}
	command, err := a.rootCommand().ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	left, isLeft := errors.AsType[control.LeftRunningError](err)
	_, misnamed := errors.AsType[curate.BadReference](err)
	switch {
	case err == nil:
		return 0
	case isLeft:
		fmt.Fprintln(os.Stderr, "waldo: interrupted, but", left)
		return exitInterrupted
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "waldo: interrupted; running the same command again resumes it")
		return exitInterrupted
	case misused || misnamed || !a.parsed:
		fmt.Fprintf(os.Stderr, "waldo: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitUsage
	default:
		fmt.Fprintln(os.Stderr, "waldo:", err)
		return exitFailure
	}
}

// A usageError is a fault in the command line.
type usageError struct{ error }

func usage(format string, arguments ...any) error {
	return usageError{fmt.Errorf(format, arguments...)}
}

func among(flag string, choices []string, values ...string) error {
	if err := trainer.CheckChoice(flag, choices, values...); err != nil {
		return usageError{err}
	}
	return nil
}
