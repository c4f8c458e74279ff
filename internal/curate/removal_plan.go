package curate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"waldo/internal/store/catalog"
)

// A Removal is what removing a collection, a version or a run would take away.
type Removal struct {
	Collection catalog.Collection
	Whole      bool // the collection itself goes, with its files, people and verdicts
	Files      int
	Versions   []catalog.Version
	Runs       []Run
	Exports    []string // made from those versions; they stay, and waldo no longer knows of them
	// Freed is in bytes, and so is Shared: the objects that stay because something else uses them.
	Freed, Shared int64
}

// PlanCollectionRemoval plans to remove a collection with all its versions and runs.
func (c Curator) PlanCollectionRemoval(ctx context.Context, collection catalog.Collection) (r Removal, err error) {
	r = Removal{Collection: collection, Whole: true}
	funnel, err := c.Catalog.Funnel(ctx, collection.ID)
	if err != nil {
		return r, err
	}
	r.Files = funnel.Files
	r.Versions, err = c.Catalog.Versions(ctx, collection.ID)
	if err != nil {
		return r, err
	}
	r.Runs, err = c.Runs(ctx, collection.ID)
	if err != nil {
		return r, err
	}
	return c.measure(ctx, r, 0)
}

// PlanVersionRemoval refuses a version that a run needs.
func (c Curator) PlanVersionRemoval(ctx context.Context, collection catalog.Collection, number int) (Removal, error) {
	version, err := c.Catalog.Version(ctx, collection, number)
	if err != nil {
		return Removal{}, err
	}
	if err := checkUnneeded(ctx, c.Catalog, version); err != nil {
		return Removal{}, err
	}
	return c.measure(ctx, Removal{Collection: collection, Versions: []catalog.Version{version}}, version.ID)
}

func checkUnneeded(ctx context.Context, rows *catalog.Catalog, version catalog.Version) error {
	runs, err := rows.Runs(ctx, version.CollectionID)
	var needing []string
	for _, run := range runs {
		if run.VersionID == version.ID {
			needing = append(needing, run.String())
		}
	}
	if len(needing) > 0 {
		return catalog.Conflict("%s is needed by the models trained on it; first remove %s",
			version, strings.Join(needing, " and "))
	}
	return err
}

// PlanRunRemoval plans to remove a run, finished or not.
func (c Curator) PlanRunRemoval(ctx context.Context, collection catalog.Collection, name string) (Removal, error) {
	runs, err := c.Runs(ctx, collection.ID)
	if err != nil {
		return Removal{}, err
	}
	runs = slices.DeleteFunc(runs, func(run Run) bool { return run.Name != name })
	if len(runs) == 0 {
		return Removal{}, fmt.Errorf("model %s/%s %w; `waldo status %[1]s` lists them",
			collection.Name, name, catalog.ErrNotFound)
	}
	return c.measure(ctx, Removal{Collection: collection, Runs: runs}, 0)
}

// measure fills in the exports and the bytes.
func (c Curator) measure(ctx context.Context, r Removal, version int64) (_ Removal, err error) {
	if r.Whole || version != 0 {
		if _, err := c.usage(ctx, r.Collection.ID); err != nil {
			return r, err
		}
		r.Freed, r.Shared, err = c.Catalog.Share(ctx, r.Collection.ID, version)
		if err != nil {
			return r, err
		}
	}
	for _, run := range r.Runs {
		_, bytes, err := c.runObjects(ctx, run.Run)
		if err != nil {
			return r, err
		}
		r.Freed += bytes
	}
	r.Exports, err = c.Catalog.Exports(ctx, r.Versions)
	return r, err
}

// ApplyRemoval carries out a plan. The rows go at once, and if the sweep is interrupted, any later one finishes it.
// What has been forgotten stays so, and so do the people whom a removed version held out.
func (c Curator) ApplyRemoval(ctx context.Context, r Removal) error {
	err := c.Catalog.Exclusively(ctx, r.Collection.ID, func(rows *catalog.Catalog) error {
		for _, run := range r.Runs {
			keys, _, err := c.runObjects(ctx, run.Run)
			if err != nil {
				return err
			}
			if err := rows.DeleteRun(ctx, run.ID, keys); err != nil {
				return err
			}
		}
		for _, version := range r.Versions {
			if err := checkUnneeded(ctx, rows, version); err != nil {
				return err
			}
			if err := rows.DeleteVersion(ctx, version.ID); err != nil {
				return err
			}
		}
		if r.Whole {
			return rows.DeleteCollection(ctx, r.Collection)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.SweepOrWarn(ctx)
}
