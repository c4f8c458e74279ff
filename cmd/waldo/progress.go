package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"waldo/internal/servers"
	"waldo/internal/servers/waits"
	"waldo/internal/store/catalog"
	"waldo/trainer"
	"waldo/workflows"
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
	if onTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	return os.Stderr.Write(line)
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

// A standing is what a running workflow and its children are doing.
type standing struct {
	Workflow string            `json:"workflow"`
	Paused   bool              `json:"paused"`
	Mining   bool              `json:"mining"`
	Training *trainer.Progress `json:"training,omitempty"`
	Waits    []string          `json:"waits"` // why it is held up
}

// inspectWorkflow is nil for a workflow that is not running.
func inspectWorkflow(ctx context.Context, s *servers.Clients, id string) (*standing, error) {
	d, err := describe(ctx, s, id)
	if d == nil {
		return nil, err
	}
	if children := d.GetPendingChildren(); len(children) > 0 {
		return inspectWorkflow(ctx, s, children[0].GetWorkflowId())
	}
	now := &standing{
		Workflow: id,
		Paused:   memo[bool](d, workflows.PausedMemo),
		Mining:   waits.IsMine(d),
		Waits:    waits.Of(ctx, s.Temporal, s.Catalog, d),
	}
	for _, pending := range d.GetPendingActivities() {
		if details := pending.GetHeartbeatDetails().GetPayloads(); len(details) > 0 &&
			pending.GetActivityType().GetName() == "Train" {
			now.Training = decode[*trainer.Progress](details[0])
		}
	}
	return now, nil
}

// watch shows a job's progress until stop is called.
func watch(ctx context.Context, s *servers.Clients, j job) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		var m meter
		defer m.close()
		told := map[string]bool{}
		for pause := time.Second; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			started := time.Now()
			// Progress that cannot be read now is read next time.
			if now, _ := inspectWorkflow(ctx, s, j.id); now != nil {
				for _, wait := range now.Waits {
					if !told[wait] {
						told[wait] = true
						note("Waiting: " + wait)
					}
				}
				m.showStanding(ctx, s, j, now)
			}
			// Counting millions of files takes a while, and must not become the load.
			pause = max(time.Second, 30*time.Since(started))
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func (m *meter) showStanding(ctx context.Context, s *servers.Clients, j job, now *standing) {
	if now.Training != nil {
		m.showTraining(*now.Training)
	}
	if !now.Mining {
		return
	}
	f, err := s.Catalog.Funnel(ctx, j.collection.ID)
	if err != nil {
		return
	}
	waiting := f.Ahead(cmp.Or(j.until, catalog.Annotated))
	detail := fmt.Sprintf("files; %d kept, %d links", f.Kept, f.Links)
	if now.Paused {
		detail += " (paused)"
	}
	m.show("mining", f.Files-waiting, f.Files, detail)
}
