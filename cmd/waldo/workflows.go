package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"waldo/internal/servers/state"
	"waldo/internal/servers/waits"
)

// printWork says what a collection's workflows and schedule are doing. Unless the servers are lasting, they and their
// workers stop with the command, so that a queue with no worker is nothing to report.
func printWork(out io.Writer, name string, work state.Collection, lasting bool) {
	var told []string
	for _, w := range work.Workflows {
		fmt.Fprintf(out, "Workflow %s %s\n", w.ID, describeWorkflow(w))
		for _, wait := range w.Waits {
			fmt.Fprintln(out, "  Waiting:", oneLine(wait))
		}
		told = append(told, w.Waits...)
		switch {
		case w.State == state.Failed:
			fmt.Fprintln(out, "  Error:", oneLine(w.Error))
		case w.Open() && !lasting && len(w.Waits) > 0:
			fmt.Fprintln(out, "  If its command is no longer running, run it again, or start `waldo up`.")
		}
	}
	if s := work.Schedule; s != nil {
		fmt.Fprintf(out, "Schedule: mines every %s, next at %s; `waldo cancel %s` ends it\n",
			seconds(s.EverySeconds), clockTime(s.NextStart), name)
		if !lasting {
			fmt.Fprintln(out, "  Waiting: it starts only while `waldo up` is running")
		}
	}
	for _, queue := range work.NoWorkers {
		if reason := waits.NoWorker(queue); lasting && !slices.Contains(told, reason) {
			fmt.Fprintln(out, "Note:", reason)
		}
	}
}

func describeWorkflow(w state.Workflow) string {
	switch p := w.Training; {
	case w.State == state.Done:
		return "finished at " + clockTime(w.Ended)
	case w.State == state.Failed:
		return "failed at " + clockTime(w.Ended)
	case w.State == state.Cancelled:
		return "was cancelled at " + clockTime(w.Ended) + "; running its command again resumes it"
	case w.State == state.Paused:
		return "is paused"
	case p != nil && p.Stage != "":
		return fmt.Sprintf("is at its %s stage, %d of %d samples%s", p.Stage, p.Done, p.Total, describeLeft(*p))
	case p != nil:
		return fmt.Sprintf("is at step %d of %d, loss %.3f%s", p.Step, p.Steps, p.Loss, describeRate(w, "steps"))
	case w.Stage == state.Building || w.Stage == state.Scoring:
		return "is " + string(w.Stage)
	}
	return "is running" + describeRate(w, "files")
}

func describeRate(w state.Workflow, unit string) (text string) {
	switch {
	case w.PerSecond >= 1:
		text = fmt.Sprintf(", %.1f %s a second", w.PerSecond, unit)
	case w.PerSecond > 0:
		text = fmt.Sprintf(", %.1f %s a minute", 60*w.PerSecond, unit)
	}
	if w.SecondsLeft > 0 {
		text += ", about " + seconds(w.SecondsLeft).String() + " left"
	}
	return text
}

func oneLine(message string) string { return printable(strings.Join(strings.Fields(message), " ")) }

func seconds(count float64) time.Duration { return time.Duration(count) * time.Second }

func clockTime(at time.Time) string { return at.Local().Format("2006-01-02 15:04 MST") }
