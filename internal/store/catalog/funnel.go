package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"waldo/internal/dataset/drop"
)

// A Funnel accounts for every file of a collection.
type Funnel struct {
	Files   int                 `json:"files"`
	Kept    int                 `json:"kept"`
	Links   int                 `json:"links"`
	Failed  int                 `json:"failed"`
	Dropped map[drop.Reason]int `json:"dropped"`
	Waiting map[Stage]int       `json:"waiting"` // by the last stage completed
	// HeldBack are files that the sources offered, which are forgotten or name someone who is.
	HeldBack int `json:"held_back"`
}

// Funnel counts a collection's files by how they stand.
func (c *Catalog) Funnel(ctx context.Context, collection int64) (Funnel, error) {
	type row struct {
		Stage        Stage
		Dropped      drop.Reason
		Failed       bool
		Files, Links int
	}
	f := Funnel{Dropped: map[drop.Reason]int{}, Waiting: map[Stage]int{}}
	err := each(ctx, c, func(r row) error {
		f.Files += r.Files
		switch {
		case r.Dropped != "":
			f.Dropped[r.Dropped] += r.Files
		case r.Failed:
			f.Failed += r.Files
		case r.Stage == Annotated:
			f.Kept, f.Links = f.Kept+r.Files, f.Links+r.Links
		default:
			f.Waiting[r.Stage] += r.Files
		}
		return nil
	}, `
		SELECT stage, dropped, failed, count(*) AS files, sum(link_count) AS links
		FROM files WHERE collection_id = $1 GROUP BY 1, 2, 3`, collection)
	if err != nil {
		return f, err
	}
	f.HeldBack, err = c.heldBack(ctx, collection)
	return f, err
}

// Surviving counts the files that have neither been dropped nor failed.
func (f Funnel) Surviving() int {
	return f.Kept + f.Ahead(Annotated)
}

// Ahead counts the files that have yet to reach a stage.
func (f Funnel) Ahead(until Stage) (count int) {
	for _, stage := range []Stage{Found, Described, Captioned, Stored} {
		if stage == until {
			break
		}
		count += f.Waiting[stage]
	}
	return count
}

// Losses says in one line which stage dropped what.
func (f Funnel) Losses() string {
	var parts []string
	for _, e := range drop.Explanations {
		if slices.Contains(drop.Optional, e.Reason) {
			e.Meaning += ", which --keep " + string(e.Reason) + " allows"
		}
		if count := f.Dropped[e.Reason]; count > 0 {
			parts = append(parts, fmt.Sprintf("%s dropped %d (%s: %s)", e.Stage, count, e.Reason, e.Meaning))
		}
	}
	if f.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d could not be fetched", f.Failed))
	}
	if f.HeldBack > 0 {
		parts = append(parts, fmt.Sprintf("%d were held back by `waldo forget`", f.HeldBack))
	}
	if len(parts) == 0 {
		return "the source has no files"
	}
	return strings.Join(parts, "; ")
}
