package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// printJSON writes one object on one line.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// buffered runs write with a buffer before standard output.
func buffered(write func(io.Writer) error) error {
	out := bufio.NewWriter(os.Stdout)
	err := write(out)
	// What was written before a failure is still worth having.
	return errors.Join(err, out.Flush())
}

func printTable(rows ...[]string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	_ = table.Flush()
}

// printable keeps a stranger's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '\ufffd'
		}
		return r
	}, text)
}

func printFunnel(name string, f catalog.Funnel) {
	fmt.Printf("%s: %d files, %d kept, with %d links\n", name, f.Files, f.Kept, f.Links)
	var rows [][]string
	for _, e := range drop.Explanations {
		if count := f.Dropped[e.Reason]; count > 0 {
			rows = append(rows, []string{fmt.Sprint(count, " dropped"), e.Stage, string(e.Reason), e.Meaning})
		}
	}
	for _, next := range []struct {
		completed catalog.Stage
		stage     string
	}{
		{catalog.Found, "metadata"}, {catalog.Described, "captions"},
		{catalog.Captioned, "download"}, {catalog.Stored, "photos"},
	} {
		if count := f.Waiting[next.completed]; count > 0 {
			rows = append(rows, []string{fmt.Sprint(count, " waiting"), next.stage})
		}
	}
	if f.HeldBack > 0 {
		rows = append(
			rows,
			[]string{fmt.Sprint(f.HeldBack, " held back"), "", "", "forgotten, or about someone who is"},
		)
	}
	if f.Failed > 0 {
		advice := "`waldo retry " + name + "` tries them again"
		rows = append(rows, []string{fmt.Sprint(f.Failed, " failed"), "", "", advice})
	}
	printTable(rows...)
}

const tooFewPeople = "too few people for held-out splits, or too few links that are verified or probable enough"

func printVersion(v catalog.Version) {
	fmt.Printf("%s:\n", v)
	var rows [][]string
	for _, name := range dataset.Splits {
		split := v.Manifest.Splits[name]
		rows = append(rows, []string{name, fmt.Sprint(split.Samples, " samples"), fmt.Sprint(split.Links, " links")})
	}
	for _, reason := range slices.Sorted(maps.Keys(v.Manifest.LeftOut)) {
		samples := fmt.Sprint(v.Manifest.LeftOut[reason], " samples")
		rows = append(rows, []string{"left out", samples, strings.ReplaceAll(reason, "_", " ")})
	}
	printTable(rows...)
	printVersionNotes(v.Manifest)
}

func printScores(split string, r trainer.Report) {
	fmt.Printf("Accuracy on %d %s links, with 95%% intervals:\n", r.Links, split)
	var rows [][]string
	for _, method := range trainer.Methods {
		if score, ok := r.Methods[method]; ok {
			interval := percent(score.Low) + " to " + percent(score.High)
			rows = append(rows, []string{method, percent(score.Accuracy), interval})
		}
	}
	printTable(rows...)
}

func printSubsets(r trainer.Report) {
	methods := slices.DeleteFunc(slices.Clone(trainer.Methods), func(method string) bool {
		_, scored := r.Methods[method]
		return !scored
	})
	rows := [][]string{append([]string{"subset", "links"}, methods...)}
	for _, name := range slices.Sorted(maps.Keys(r.Subsets)) {
		row := []string{printable(name), fmt.Sprint(r.Subsets[name].Links)}
		for _, method := range methods {
			row = append(row, percent(r.Subsets[name].Methods[method].Accuracy))
		}
		rows = append(rows, row)
	}
	fmt.Println("By subset:")
	printTable(rows...)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// printModel says where a model is, and how it did if it could be scored.
func printModel(name, address string, record trainer.Record, reports map[string]trainer.Report) {
	fmt.Printf("Model %s: step %d of %d, at %s\n", name, record.BestStep, record.Step, address)
	if test := reports[dataset.Test]; test.Links > 0 {
		printScores(dataset.Test, test)
	} else {
		fmt.Printf("No score: the data has %s.\n", tooFewPeople)
		fmt.Println("A score needs about 30 linked photos, each with several names or people, " +
			"and different people from photo to photo.")
	}
}
