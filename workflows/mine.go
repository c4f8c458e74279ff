package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"waldo/activities"
	"waldo/internal/store/catalog"
)

// PauseSignal carries true to pause a mine, and false to resume it.
const PauseSignal = "pause"

// MineInput starts a mine.
type MineInput struct {
	Collection string
	Mine       int64
	// Next are the mines of other sources, which follow this one in the same workflow.
	Next []int64 `json:",omitzero"`
	// RetryOnly works on the files that are known already, and lists no more.
	RetryOnly bool `json:",omitzero"`
	// State is what a mine hands to its next run. The zero value starts it.
	State MineState `json:",omitzero"`
}

// Settings tells mines apart.
func (in MineInput) Settings() string {
	if len(in.Next) > 0 {
		return fmt.Sprint("mine ", in.Mine, " then ", in.Next)
	}
	return fmt.Sprint("mine ", in.Mine)
}

// MineState is all that a mine remembers outside Postgres.
type MineState struct {
	Outline *activities.Outline
	Phase   Phase
	Listed  bool  // the source has no more files
	Cursor  int64 // the last file id that the phase has handed out
	Paused  bool
	Survey  activities.Survey
	Pace    Pace
}

// A Phase is a part of a mine.
type Phase int

// The phases, in order.
const (
	Gathering Phase = iota
	Pruning
	Collating
	Linking
	finishing
)

const (
	batchesAtOnce = 16
	// A run stops taking on work at this many events, and what it has under way adds at most a few thousand.
	historyLength = 3000
)

type miner struct {
	MineInput
	running  int // batches under way
	listings int // how often new files have arrived
	err      error
}

// Mine takes a source's files through every stage that its spec asks for.
func Mine(ctx workflow.Context, in MineInput) (funnel catalog.Funnel, err error) {
	m := &miner{MineInput: in}
	m.fail(workflow.SetQueryHandler(ctx, RateQuery, m.rate))
	pauses := workflow.GetSignalChannel(ctx, PauseSignal)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for pauses.Receive(ctx, &m.State.Paused) {
			m.fail(workflow.UpsertMemo(ctx, map[string]any{PausedMemo: m.State.Paused}))
			m.show(ctx)
		}
	})
	if m.State.Outline == nil {
		m.State.Listed = in.RetryOnly
		m.do(ctx, CrawlQueue, "Check the source", &m.State.Outline, crawler.Begin, m.Mine, !in.RetryOnly)
	}
	workflow.Go(ctx, m.survey)
	for m.State.Phase < finishing && m.goesOn(ctx) {
		m.show(ctx)
		m.advance(ctx)
	}
	if m.err == nil && m.State.Phase == finishing {
		m.do(ctx, CrawlQueue, "Count what was kept", &funnel, crawler.Finish, m.Mine)
		m.takeNext()
	}
	if m.err != nil {
		return funnel, m.err
	}
	if m.State.Phase < finishing {
		// A signal that has come and not been read would be lost with this run.
		for pauses.ReceiveAsync(&m.State.Paused) {
		}
		return funnel, workflow.NewContinueAsNewError(ctx, Mine, m.MineInput)
	}
	return funnel, announce(ctx, doneStage, outcome(funnel))
}

// takeNext goes on to the next source, if there is one. That nothing has been kept so far is then no failure.
func (m *miner) takeNext() {
	_, keptNothing := errors.AsType[*temporal.ApplicationError](m.err)
	if len(m.Next) > 0 && (m.err == nil || keptNothing) {
		m.Mine, m.Next, m.State, m.err = m.Next[0], m.Next[1:], MineState{Paused: m.State.Paused}, nil
	}
}

func (m *miner) advance(ctx workflow.Context) {
	s := &m.State
	switch s.Phase {
	case Gathering:
		done := m.gather(ctx)
		if done {
			s.Phase, s.Cursor = Pruning, 0
		}
	case Pruning:
		if !m.RetryOnly {
			m.do(ctx, CrawlQueue, "Remove deleted files", &s.Cursor, crawler.Prune, m.Mine, s.Cursor)
		}
		if s.Cursor == 0 {
			s.Phase = Collating
		}
	case Collating:
		more := false
		s.Phase = finishing
		if s.Outline.Until == catalog.Annotated {
			s.Phase = Linking
			m.do(ctx, CrawlQueue, "Collate duplicates", &more, crawler.Collate, m.Mine)
		}
		if more {
			s.Phase = Gathering
		}
	default:
		// Links are made again once every photo is in, so that they do not depend on the order of arrival.
		var batch catalog.Batch
		m.do(ctx, CrawlQueue, "Fetch missing portraits", &batch, crawler.NextToLink, m.Mine, s.Cursor)
		s.Cursor = batch.Last
		if batch.Last == 0 {
			s.Phase = finishing
		} else {
			m.onBatch(ctx, AnnotateQueue, "Link", nil, annotator.Link, batch)
		}
	}
}

// gather lists the source and works on its files side by side. It reports whether nothing is left.
func (m *miner) gather(ctx workflow.Context) (done bool) {
	s := &m.State
	listing := !s.Listed
	workflow.Go(ctx, func(ctx workflow.Context) {
		for !s.Listed && m.goesOn(ctx) {
			m.do(ctx, CrawlQueue, "List and describe files", &s.Listed, crawler.Discover, m.Mine)
			m.listings++
		}
		listing = false
	})
	for !done && m.goesOn(ctx) {
		m.await(ctx, func() bool { return m.running < batchesAtOnce })
		listed, listings, after, idle := s.Listed, m.listings, s.Cursor, m.running == 0
		var batch catalog.Batch
		m.do(ctx, CrawlQueue, "Choose a batch", &batch, crawler.NextBatch, m.Mine, after, s.Outline.BatchSize)
		switch {
		case batch.Last > 0:
			s.Cursor = batch.Last
			m.running++
			workflow.Go(ctx, func(ctx workflow.Context) {
				m.process(ctx, batch)
				m.running--
			})
		case after > 0 && idle:
			// Files can fall due behind the cursor. It goes back only when idle, so that no two batches overlap.
			s.Cursor = 0
		case after == 0 && listed:
			done = true
		default:
			m.await(ctx, func() bool { return m.listings != listings || !idle && m.running == 0 || idle && !listing })
		}
	}
	m.await(ctx, func() bool { return m.running == 0 && !listing })
	return done
}

// process takes one batch as far as the mine goes.
func (m *miner) process(ctx workflow.Context, batch catalog.Batch) {
	until := m.State.Outline.Until
	m.onBatch(ctx, AnnotateQueue, "Read captions", nil, annotator.Caption, batch)
	if until == catalog.Captioned {
		return
	}
	var parts []catalog.Batch
	m.onBatch(ctx, CrawlQueue, "Download", &parts, crawler.Download, batch)
	if until == catalog.Stored {
		return
	}
	left := len(parts)
	for _, part := range parts {
		workflow.Go(ctx, func(ctx workflow.Context) {
			m.onBatch(ctx, AnnotateQueue, "Find people and faces", nil, annotator.Annotate, part)
			left--
		})
	}
	m.await(ctx, func() bool { return left == 0 })
}

func (m *miner) onBatch(ctx workflow.Context, queue, action string, result, activity any, batch catalog.Batch) {
	summary := fmt.Sprintf("%s: files %d to %d", action, batch.First, batch.Last)
	m.do(ctx, queue, summary, result, activity, activities.Work{Mine: m.Mine, Batch: batch})
}

// do runs an activity once the mine is not paused. After any failure it does nothing.
func (m *miner) do(ctx workflow.Context, queue, summary string, result, activity any, arguments ...any) {
	m.await(ctx, func() bool { return !m.State.Paused })
	if m.err == nil {
		m.fail(workflow.ExecuteActivity(on(ctx, queue, summary), activity, arguments...).Get(ctx, result))
	}
}

func (m *miner) await(ctx workflow.Context, condition func() bool) {
	m.fail(workflow.Await(ctx, func() bool { return m.err != nil || condition() }))
}

func (m *miner) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *miner) goesOn(ctx workflow.Context) bool {
	return m.err == nil && workflow.GetInfo(ctx).GetCurrentHistoryLength() < historyLength
}
