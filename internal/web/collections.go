package web

import (
	"net/url"

	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/store/catalog"
)

func (s site) home(r *request) error {
	collections, err := s.Catalog.Collections(r.Context())
	if err != nil {
		return err
	}
	return r.show("home", fields{"Collections": collections})
}

type funnelRow struct {
	bar
	Stage, Meaning, Link string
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
	return r.show(
		"overview",
		fields{
			"Funnel":   funnel,
			"Rows":     funnelRows(r.base(), funnel),
			"Versions": versions,
			"Runs":     runs,
			"Splits":   dataset.Splits,
		},
	)
}

func funnelRows(base string, f catalog.Funnel) []funnelRow {
	var rows []funnelRow
	add := func(label string, count int, stage, meaning, link string) {
		if count > 0 {
			rows = append(rows, funnelRow{bar{label, count, f.Files}, stage, meaning, link})
		}
	}
	for _, e := range drop.Explanations {
		add(
			string(e.Reason),
			f.Dropped[e.Reason],
			e.Stage,
			e.Meaning,
			base+"/gallery?show="+url.QueryEscape(string(e.Reason)),
		)
	}
	add("failed", f.Failed, "", "trouble that could pass; waldo retry tries again", base+"/gallery?show=failed")
	add("waiting", f.Surviving()-f.Kept, "", "not through every stage yet", "")
	add("kept", f.Kept, "", "", base+"/gallery")
	return rows
}
