package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
)

func (s site) home(r *request) error {
	collections, err := s.Catalog.Collections(r.Context())
	if err != nil {
		return err
	}
	return r.show("home", fields{"Collections": collections})
}

func (s site) overview(r *request) error {
	funnel, err := s.Catalog.Funnel(r.Context(), r.collection.ID)
	if err != nil {
		return err
	}
	versions, err := s.Catalog.Versions(r.Context(), r.collection.ID)
	if err != nil {
		return err
	}
	runs, err := s.Runs(r.Context(), r.collection.ID)
	if err != nil {
		return err
	}
	work, err := s.State(r.Context(), r.collection)
	notices := mineNotices(work, funnel)
	if err != nil {
		down := cmp.Or(s.serversDown(r), "The servers did not say what is running.")
		notices = []notice{{down + " The counts below may be those of an unfinished mine.", true}}
	}
	var models []runRow
	for _, run := range runs {
		models = append(models, newRunRow(run, versions, work))
	}
	return r.show("overview", fields{
		"Notices": notices, "Funnel": funnel, "Rows": funnelRows(r.base(), funnel),
		"Versions": versions, "Runs": models, "Splits": dataset.Splits,
	})
}

// A notice says how a collection's mine stands.
type notice struct {
	Text    string
	Trouble bool
}

func mineNotices(work state.Collection, funnel catalog.Funnel) (notices []notice) {
	const unfinished = " The counts below are of what it had done; mining again resumes it."
	var mine state.Workflow
	if at := slices.IndexFunc(work.Workflows, func(w state.Workflow) bool { return w.Stage == state.Mining }); at >= 0 {
		mine = work.Workflows[at]
	}
	switch mine.State {
	case state.Running:
		text := "The mine is running."
		if mine.SecondsLeft > 0 {
			text += fmt.Sprintf(" About %s is left.", time.Duration(mine.SecondsLeft+1)*time.Second)
		}
		notices = append(notices, notice{Text: text})
		for _, wait := range mine.Waits {
			notices = append(notices, notice{"It is held up: " + wait, true})
		}
	case state.Paused:
		notices = append(notices, notice{"The mine is paused.", true})
	case state.Cancelled:
		notices = append(notices, notice{"The last mine was cancelled." + unfinished, true})
	case state.Failed:
		notices = append(notices, notice{"The last mine failed: " + mine.Error + "." + unfinished, true})
	case state.Done:
		notices = append(notices, notice{Text: "The last mine finished."})
	default:
		if funnel.Surviving() > funnel.Kept {
			notices = append(notices, notice{"No mine is running, and some files are still waiting.", true})
		}
	}
	if work.Schedule != nil {
		next := work.Schedule.NextStart.Format("2 Jan 2006, 15:04 MST")
		notices = append(notices, notice{Text: "The next mine starts on " + next + "."})
	}
	return notices
}

type funnelRow struct {
	bar
	Stage, Meaning, Link string
}

func funnelRows(base string, f catalog.Funnel) []funnelRow {
	var rows []funnelRow
	add := func(label string, count int, stage, meaning, link string) {
		if count > 0 {
			rows = append(rows, funnelRow{bar{label, count, f.Files}, stage, meaning, link})
		}
	}
	for _, e := range drop.Explanations {
		reason := string(e.Reason)
		add(reason, f.Dropped[e.Reason], e.Stage, e.Meaning, base+"/gallery?show="+url.QueryEscape(reason))
	}
	add("failed", f.Failed, "", "trouble that could pass; waldo retry tries again", base+"/gallery?show=failed")
	add("waiting", f.Surviving()-f.Kept, "", "not through every stage yet", "")
	add("kept", f.Kept, "", "", base+"/gallery")
	return rows
}
