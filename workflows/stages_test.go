package workflows

import (
	"context"
	"maps"
	"sync"

	"waldo/activities"
	"waldo/internal/store/catalog"
)

// stages stands in for the activities, under their names. Files are numbered from 1, and a batch is one file.
type stages struct {
	files int64
	until catalog.Stage
	// before is called as each activity starts, with its file or else zero. An error is the activity's.
	before func(activity string, file int64) error

	mutex    sync.Mutex
	listed   int64
	finished map[int64]bool
	calls    map[string]int
}

func newStages(files int64) *stages {
	return &stages{
		files: files, until: catalog.Annotated, before: func(string, int64) error { return nil },
		finished: map[int64]bool{}, calls: map[string]int{},
	}
}

// step counts an activity, and makes its change unless it is to fail.
func (s *stages) step(activity string, file int64, change func()) error {
	err := s.before(activity, file)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.calls[activity]++
	if err == nil && change != nil {
		change()
	}
	return err
}

// counts gives how often each activity has run, leaving out the count that a timer starts.
func (s *stages) counts() map[string]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts := maps.Clone(s.calls)
	delete(counts, "Survey")
	return counts
}

func (s *stages) work(activity string, work activities.Work, reached catalog.Stage) error {
	file := work.Batch.First
	return s.step(activity, file, func() { s.finished[file] = reached == s.until })
}

func (s *stages) funnel() (f catalog.Funnel) {
	f.Files = int(s.listed)
	for _, finished := range s.finished {
		if finished {
			f.Kept++
		}
	}
	return f
}

func (s *stages) Begin(_ context.Context, _ int64, walk bool) (activities.Outline, error) {
	return activities.Outline{Until: s.until, BatchSize: 1}, s.step("Begin", 0, func() {
		if !walk {
			s.listed = s.files
		}
	})
}

func (s *stages) Discover(context.Context, int64) (done bool, err error) {
	const page = 10
	err = s.step("Discover", 0, func() {
		s.listed = min(s.listed+page, s.files)
		done = s.listed == s.files
	})
	return done, err
}

func (s *stages) NextBatch(_ context.Context, _, after int64, _ int) (batch catalog.Batch, err error) {
	err = s.step("NextBatch", 0, func() {
		for file := s.listed; file > after; file-- {
			if !s.finished[file] {
				batch = catalog.Batch{First: file, Last: file}
			}
		}
	})
	return batch, err
}

func (s *stages) Caption(_ context.Context, work activities.Work) error {
	return s.work("Caption", work, catalog.Captioned)
}

func (s *stages) Download(_ context.Context, work activities.Work) ([]catalog.Batch, error) {
	return []catalog.Batch{work.Batch}, s.work("Download", work, catalog.Stored)
}

func (s *stages) Annotate(_ context.Context, work activities.Work) error {
	return s.work("Annotate", work, catalog.Annotated)
}

func (s *stages) Prune(context.Context, int64, int64) (int64, error) {
	return 0, s.step("Prune", 0, nil)
}

func (s *stages) Collate(context.Context, int64) (bool, error) {
	return false, s.step("Collate", 0, nil)
}

func (s *stages) NextToLink(_ context.Context, _, after int64) (batch catalog.Batch, err error) {
	if after == 0 {
		batch = catalog.Batch{First: 1, Last: s.files}
	}
	return batch, s.step("NextToLink", 0, nil)
}

func (s *stages) Link(context.Context, activities.Work) error { return s.step("Link", 0, nil) }

func (s *stages) Finish(context.Context, int64) (funnel catalog.Funnel, err error) {
	err = s.step("Finish", 0, func() { funnel = s.funnel() })
	return funnel, err
}

func (s *stages) Survey(context.Context, int64) (survey activities.Survey, err error) {
	err = s.step("Survey", 0, func() { survey.Funnel = s.funnel() })
	return survey, err
}

func (s *stages) PrepareRun(context.Context, int64, int64) (activities.Plan, error) {
	return activities.Plan{Run: 7, Name: "first"}, s.step("Prepare", 0, nil)
}

func (s *stages) Train(_ context.Context, run int64) error { return s.step("Train", run, nil) }

func (s *stages) Score(_ context.Context, run int64) error { return s.step("Score", run, nil) }
