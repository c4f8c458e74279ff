package web

import (
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

func (s site) model(r *request) error {
	run, err := s.FinishedRun(r.Context(), r.collection, r.PathValue("run"), 0)
	if err != nil {
		return err
	}
	version, err := s.Catalog.VersionByID(r.Context(), run.VersionID)
	if err != nil {
		return err
	}
	report := run.Reports[dataset.Test]
	mistakes, err := s.mistakes(r, version, report.Mistakes)
	if err != nil {
		return err
	}
	return r.show(
		"model",
		fields{
			"Run":      run,
			"Version":  version,
			"Curves":   curves(run.Record),
			"Report":   report,
			"Methods":  trainer.Methods,
			"Mistakes": mistakes,
		},
	)
}

func (s site) mistakes(r *request, version catalog.Version, mistakes []trainer.Mistake) ([]figure, error) {
	if len(mistakes) == 0 {
		return nil, nil
	}
	shard, err := s.Source(version).Shard(r.Context(), dataset.Test, 0)
	var figures []figure
	for _, m := range mistakes {
		// The sample may since have been forgotten.
		at := slices.IndexFunc(shard, func(sample dataset.Sample) bool { return sample.ID == m.Sample })
		if at < 0 {
			continue
		}
		sample := shard[at]
		f := newFigure(sample.ImageKey, sample.Width, sample.Height, sample.Caption, sample.People, sample.Boxes,
			func(person int) string { return map[bool]string{true: colour(0), false: "named"}[person == m.Person] },
			map[int]string{sample.Links[m.Person]: colour(0), m.Box: colour(1) + " wrong"})
		f.Title = "Sample " + sample.ID
		figures = append(figures, f)
	}
	return figures, err
}
