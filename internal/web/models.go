package web

import (
	"slices"

	"waldo/internal/curate"
	"waldo/internal/dataset"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// A runRow is a model among its collection's others.
type runRow struct {
	curate.Run
	Version int
	State   string
	// The scores are empty where there are none.
	Validation, Test, BuiltinTest string
}

func newRunRow(run curate.Run, versions []catalog.Version, work state.Collection) runRow {
	score := func(split, method string) string {
		if result, ok := run.Reports[split].Methods[method]; ok && run.Reports[split].Links > 0 {
			return percent(result.Accuracy)
		}
		return ""
	}
	row := runRow{
		Run: run, State: runState(run, work), Validation: score(dataset.Validation, "model"),
		Test: score(dataset.Test, "model"), BuiltinTest: score(dataset.Test, "builtin"),
	}
	if at := slices.IndexFunc(versions, func(v catalog.Version) bool { return v.ID == run.VersionID }); at >= 0 {
		row.Version = versions[at].Number
	}
	return row
}

func runState(run curate.Run, work state.Collection) string {
	at := slices.IndexFunc(work.Workflows, func(w state.Workflow) bool { return w.Model == run.Name })
	switch {
	case run.Reports != nil && run.Reports[dataset.Test].Links == 0:
		return "finished, no score"
	case run.Reports != nil:
		return "finished"
	case at < 0:
		return "unfinished"
	case !work.Workflows[at].Open():
		return string(work.Workflows[at].State)
	case run.Record != nil:
		return "scoring"
	default:
		return "training"
	}
}

func (s site) model(r *request) error {
	runs, err := s.Runs(r.Context(), r.collection.ID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(runs, func(run curate.Run) bool { return run.Name == r.PathValue("run") })
	if at < 0 {
		return catalog.ErrNotFound
	}
	run := runs[at]
	version, err := s.Catalog.VersionByID(r.Context(), run.VersionID)
	if err != nil {
		return err
	}
	var work state.Collection
	if run.Reports == nil {
		// Without Temporal, the run reads as unfinished, which is all that is known.
		work, _ = s.State(r.Context(), r.collection)
	}
	report := run.Reports[dataset.Test]
	mistakes, err := s.mistakes(r, version, report.Mistakes)
	if err != nil {
		return err
	}
	// A model of an earlier release was scored by fewer methods.
	methods := slices.DeleteFunc(slices.Clone(trainer.Methods), func(method string) bool {
		_, scored := report.Methods[method]
		return !scored
	})
	return r.show("model", fields{
		"Run": run, "State": runState(run, work), "Version": version, "Curves": curves(run.Record),
		"Report": report, "Methods": methods, "Mistakes": mistakes,
	})
}

func (s site) mistakes(r *request, version catalog.Version, mistakes []trainer.Mistake) ([]figure, error) {
	if len(mistakes) == 0 {
		return nil, nil
	}
	shard, err := s.Source(version).Shard(r.Context(), dataset.Test, 0)
	var figures []figure
	for _, mistake := range mistakes {
		// The sample may since have been forgotten.
		at := slices.IndexFunc(shard, func(sample dataset.Sample) bool { return sample.ID == mistake.Sample })
		if at < 0 {
			continue
		}
		sample, m := shard[at], newMarks()
		m.join(mistake.Person, sample.Links[mistake.Person], mark{Class: linkedMark(0).Class})
		m.boxes[mistake.Box] = mark{Class: linkedMark(1).Class + " wrong"}
		f := figure{
			Title: "Sample " + sample.ID, Image: picture{sample.ImageKey, smallSide}.address(),
			Width: sample.Width, Height: sample.Height,
		}
		figures = append(figures, f.draw(sample.Caption, sample.People, sample.Boxes, m))
	}
	return figures, err
}
