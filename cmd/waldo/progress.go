package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"waldo/internal/dataset"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
	"waldo/trainer"
	"waldo/worker/control"
)

// A meter shows progress on standard error: a bar on a terminal, and a line now and then in a log.
type meter struct {
	title   string
	bar     *progressbar.ProgressBar
	printed time.Time
}

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// overBar is standard error for log lines. On a terminal each first wipes the bar, which is then drawn again below it.
type overBar struct{}

func (overBar) Write(line []byte) (int, error) {
	wipeBar()
	return os.Stderr.Write(line)
}

func wipeBar() {
	if onTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func (m *meter) show(title string, done, total int, detail string) {
	if title != m.title {
		m.close()
		m.title = title
	}
	if !onTerminal() {
		if time.Since(m.printed) > 10*time.Second {
			fmt.Fprintf(os.Stderr, "%s %d/%d %s\n", title, done, total, detail)
			m.printed = time.Now()
		}
		return
	}
	if m.bar == nil {
		m.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowDescriptionAtLineEnd())
	}
	// A full bar would finish, and the total can still grow.
	m.bar.ChangeMax(100*total + 1)
	m.bar.Describe(fmt.Sprintf("%s %d/%d %s", title, done, total, detail))
	_ = m.bar.Set(100 * done)
}

// note prints a line that stays.
func note(text string) { fmt.Fprintln(overBar{}, text) }

func (m *meter) close() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	*m = meter{}
}

func (m *meter) showTraining(p trainer.Progress) {
	// Small datasets are read at once.
	if p.Stage == trainer.ReadingStage && p.Total <= dataset.ShardSize {
		return
	}
	if p.Stage != "" {
		m.show(p.Stage, p.Done, p.Total, "samples"+describeLeft(p))
		return
	}
	// The first steps are slowed by loading.
	const settled = 3
	if p.Step < min(settled, p.Steps) {
		return
	}
	left := p.Left()
	if m.title != "training" {
		note(fmt.Sprintf("Training for %d steps; about %s to go.", p.Steps, left))
	}
	m.show("training", p.Step, p.Steps, fmt.Sprintf("loss %.3f, %s left", p.Loss, left))
}

func describeLeft(p trainer.Progress) string {
	if p.Left() == 0 {
		return ""
	}
	return fmt.Sprintf(", about %s left", p.Left())
}

// showProgress follows a job until the context ends.
func showProgress(ctx context.Context, s *servers.Clients, job control.Started) {
	var m meter
	defer m.close()
	told := map[string]bool{}
	job.Watch(ctx, func(now state.Workflow) {
		for _, wait := range now.Waits {
			if !told[wait] {
				told[wait] = true
				note("Waiting: " + wait)
			}
		}
		if now.Training != nil {
			m.showTraining(*now.Training)
		}
		if !now.Mining {
			return
		}
		f, err := s.Catalog.Funnel(ctx, job.Collection.ID)
		if err != nil {
			return
		}
		waiting := f.Ahead(cmp.Or(job.Until, catalog.Annotated))
		detail := fmt.Sprintf("files; %d kept, %d links", f.Kept, f.Links)
		if now.Paused {
			detail += " (paused)"
		}
		m.show("mining", f.Files-waiting, f.Files, detail)
	})
}
