package workflows

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"waldo/activities"
	"waldo/internal/servers/search"
	"waldo/internal/store/catalog"
)

// announce says in the UI what a workflow is doing. If it was started with search attributes, operators can also search
// by its stage.
func announce(ctx workflow.Context, stage, details string) error {
	workflow.SetCurrentDetails(ctx, details)
	attributes := workflow.GetTypedSearchAttributes(ctx)
	current, _ := attributes.GetKeyword(search.Stage)
	if current == stage || !attributes.ContainsKey(search.Collection) {
		return nil
	}
	return workflow.UpsertTypedSearchAttributes(ctx, search.Stage.ValueSet(stage))
}

// inheritedAttributes are those that a child starts with.
func inheritedAttributes(ctx workflow.Context) temporal.SearchAttributes {
	if collection, ok := workflow.GetTypedSearchAttributes(ctx).GetKeyword(search.Collection); ok {
		return temporal.NewSearchAttributes(search.Collection.ValueSet(collection))
	}
	return temporal.SearchAttributes{}
}

// The stages that are not phases of a mine.
const (
	pausedStage = "paused"
	doneStage   = "done"
)

var phases = [...]struct{ stage, doing string }{
	{"gathering", "Listing, reading captions, downloading and annotating"},
	{"pruning", "Checking for deleted files"},
	{"collating", "Collating duplicates"},
	{"linking", "Linking names to faces"},
	{"finishing", "Counting what was kept"},
}

// A Pace follows how fast a mine's files come through.
type Pace struct {
	At        time.Time
	Through   int
	PerSecond float64
}

func (p *Pace) update(now time.Time, through int) {
	// Files come in batches, so the rate is a mean over the last few minutes.
	const memory = 3 * time.Minute
	if elapsed := now.Sub(p.At); !p.At.IsZero() && elapsed > 0 {
		weight := float64(elapsed) / float64(elapsed+memory)
		if p.PerSecond == 0 {
			weight = 1
		}
		p.PerSecond += weight * (float64(max(through-p.Through, 0))/elapsed.Seconds() - p.PerSecond)
	}
	p.At, p.Through = now, through
}

// RateQuery asks a mine for its [Rate].
const RateQuery = "rate"

// A Rate is how fast a mine's files come through, and how long those listed so far will take. Zero is unknown.
type Rate struct {
	PerSecond float64
	Left      time.Duration
}

func (p *Pace) rate(ahead int) Rate {
	// After a long standstill the mean is all but zero, and says nothing.
	if p.PerSecond < 1e-3 {
		return Rate{}
	}
	return Rate{p.PerSecond, time.Duration(min(float64(ahead)/p.PerSecond, 1e9)) * time.Second}
}

func (m *miner) rate() (Rate, error) {
	if m.State.Outline == nil {
		return Rate{}, nil
	}
	return m.State.Pace.rate(m.State.Survey.Funnel.Ahead(m.State.Outline.Until)), nil
}

// survey keeps the details fresh. It looks less often while nothing moves, so that a long wait adds little history.
func (m *miner) survey(ctx workflow.Context) {
	const soonest, latest = 10 * time.Second, 15 * time.Minute
	// The first count comes early, since a rate takes two.
	wait := time.Second
	for workflow.GetInfo(ctx).GetCurrentHistoryLength() < 3*historyLength {
		timer := workflow.NewTimerWithOptions(ctx, wait, workflow.TimerOptions{Summary: "Until the next count"})
		if err := timer.Get(ctx, nil); err != nil {
			return
		}
		started, before := workflow.Now(ctx), m.State.Pace.Through
		var found activities.Survey
		count := workflow.ExecuteActivity(on(ctx, CrawlQueue, "Count the files"), crawler.Survey, m.Mine)
		if err := count.Get(ctx, &found); err != nil {
			return
		}
		m.State.Survey = found
		m.State.Pace.update(workflow.Now(ctx), found.Funnel.Files-found.Funnel.Ahead(m.State.Outline.Until))
		wait *= 2
		if m.State.Pace.Through != before {
			// Counting millions of files takes a while, and must not become the load.
			wait = 30 * workflow.Now(ctx).Sub(started)
		}
		wait = min(max(wait, soonest), latest)
		m.show(ctx)
	}
}

func (m *miner) show(ctx workflow.Context) {
	s := &m.State
	stage, doing := phases[s.Phase].stage, phases[s.Phase].doing
	if s.Paused {
		stage, doing = pausedStage, "Paused until `waldo resume "+m.Collection+"`"
	}
	lines := []string{"**" + doing + "**"}
	if !s.Pace.At.IsZero() {
		lines = append(lines, describe(s.Survey, s.Outline.Until, s.Pace, s.Listed)...)
	}
	m.fail(announce(ctx, stage, strings.Join(lines, "\n\n")))
}

// A server's message must stay text in the UI, which reads Markdown.
var markup = regexp.MustCompile(`[][\\<>*_~&]`)

func describe(survey activities.Survey, until catalog.Stage, pace Pace, listed bool) []string {
	ahead := survey.Funnel.Ahead(until)
	lines := []string{outcome(survey.Funnel)}
	if rate := pace.rate(ahead); rate.PerSecond > 0 && ahead > 0 {
		line := fmt.Sprintf("%d to go at %.1f files a second: about %s left", ahead, rate.PerSecond, rate.Left)
		if !listed {
			line += " for those listed so far"
		}
		lines = append(lines, line+".")
	}
	for _, wait := range survey.Waits {
		lines = append(lines, "Waiting: "+markup.ReplaceAllString(strings.Join(strings.Fields(wait), " "), `\$0`))
	}
	return append(lines, "Counted at "+pace.At.UTC().Format(time.TimeOnly)+" UTC.")
}

func outcome(f catalog.Funnel) string {
	text := fmt.Sprintf("%d files: %d kept, with %d links", f.Files, f.Kept, f.Links)
	if f.Surviving() < f.Files {
		text += "; " + f.Losses()
	}
	return text + "."
}
