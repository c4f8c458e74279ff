// Package plan decides which mines a command asks for, from its flags and from what the collection remembers.
package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"waldo/internal/source"
	"waldo/internal/source/commons"
	"waldo/internal/source/folder"
	"waldo/internal/store/catalog"
)

// ErrNoSource is the error of a request that names no source, for a collection that remembers none.
var ErrNoSource = errors.New("name a source with at least one of the flags " +
	"--folder, --table, --category, --people and --all")

// Settings are all that can be asked of one mine. It is a crawl unless it has a folder or a table.
type Settings struct {
	Spec   catalog.Spec
	Folder folder.Settings
	Crawl  commons.Settings
}

// IsCrawl tells the two apart.
func (s Settings) IsCrawl() bool { return s.Folder.Origin() == "" }

func (s Settings) source() source.Settings {
	if s.IsCrawl() {
		return s.Crawl
	}
	return s.Folder
}

// A Request is a command line. If it names no source, it is for all that the collection remembers.
type Request struct {
	Collection string
	// Defaults are for a source that is new to the collection. They have the folder or table, if one was named.
	Defaults Settings
	// Crawl is set if people or categories were named, and CommonsURL if their site was too.
	Crawl      bool
	CommonsURL string
	// Apply overrides some settings with the flags that were given, and checks the result.
	Apply func(Settings) (Settings, error)
}

// A Plan is what a request comes to.
type Plan struct {
	Mines []Settings
	// Notes are sentences for the user.
	Notes []string

	collection string
	moved      int64   // the source that is now at the one mine's origin
	retired    []int64 // sources that are gone
}

// A Planner changes nothing.
type Planner struct {
	// Catalog is nil if there is none yet, so that nothing can be remembered.
	Catalog *catalog.Catalog
	Folders folder.Opener
}

type planning struct {
	Planner
	Request
	plan       Plan
	remembered []catalog.Mine
}

// Plan also finds the faults in a folder or a table.
func (planner Planner) Plan(ctx context.Context, request Request) (_ Plan, err error) {
	p := &planning{Planner: planner, Request: request, plan: Plan{collection: request.Collection}}
	if p.Catalog != nil {
		p.remembered, err = p.Catalog.LatestMines(ctx, request.Collection)
		if err != nil {
			return Plan{}, err
		}
	}
	switch {
	case request.Crawl:
		err = p.planCrawl(ctx)
	case !request.Defaults.IsCrawl():
		err = p.planFolder(ctx)
	default:
		err = p.planAll(ctx)
	}
	return p.plan, err
}

// recall gives a source's settings. Those for linking and filtering are the whole collection's.
func (p *planning) recall(mine catalog.Mine) (s Settings, err error) {
	s = p.Defaults
	s.Spec, s.Folder = mine.Spec, folder.Settings{}
	err = json.Unmarshal(mine.Settings, &s.Folder)
	if s.IsCrawl() {
		s.Crawl = commons.Settings{}
		err = errors.Join(err, json.Unmarshal(mine.Settings, &s.Crawl))
	}
	s.Spec.Until, s.Spec.AllowShrink = p.Defaults.Spec.Until, false
	return p.withShared(s), err
}

func (p *planning) withShared(s Settings) Settings {
	if len(p.remembered) > 0 {
		latest := p.remembered[len(p.remembered)-1].Spec
		s.Spec.Link, s.Spec.Keep = latest.Link, latest.Keep
	}
	return s
}

// latest gives the settings of the most recent source that a test picks, or else those for a new one.
func (p *planning) latest(picks func(Settings) bool) (s Settings, found bool, err error) {
	for _, mine := range slices.Backward(p.remembered) {
		s, err := p.recall(mine)
		if err != nil || picks(s) {
			return s, true, err
		}
	}
	return p.withShared(p.Defaults), false, nil
}

func (p *planning) planCrawl(ctx context.Context) error {
	s, _, err := p.latest(func(s Settings) bool {
		return s.IsCrawl() && (p.CommonsURL == "" || p.CommonsURL == s.Crawl.Origin())
	})
	if err != nil {
		return err
	}
	return p.add(ctx, s)
}

func (p *planning) planFolder(ctx context.Context) error {
	s, found, err := p.latest(func(s Settings) bool { return s.Folder.Origin() == p.Defaults.Folder.Origin() })
	if err != nil {
		return err
	}
	if found {
		return p.add(ctx, s)
	}
	for _, mine := range p.remembered {
		moved, ok, err := p.asMoved(ctx, mine)
		if err != nil {
			return err
		}
		if ok {
			p.plan.moved = mine.SourceID
			p.note("%s has moved to %s", mine.Origin, moved.Folder.Origin())
			return p.add(ctx, moved)
		}
	}
	if len(p.remembered) > 0 {
		p.note("Adding %s to the sources of %s", s.Folder.Origin(), p.Collection)
	}
	return p.add(ctx, s)
}

// asMoved reports whether the new folder is a recorded one whose path is gone, and gives its settings if so.
func (p *planning) asMoved(ctx context.Context, mine catalog.Mine) (s Settings, moved bool, err error) {
	s, err = p.recall(mine)
	if err != nil || !p.gone(ctx, s) || s.Folder.Kind() != p.Defaults.Folder.Kind() {
		return s, false, err
	}
	s.Folder = s.Folder.MovedTo(p.Defaults.Folder)
	taken, err := p.Catalog.HasSource(ctx, mine.CollectionID, s.Folder.Origin())
	if err != nil || taken {
		return s, false, err
	}
	applied, err := p.Apply(s)
	if err != nil {
		return s, false, err
	}
	moved, err = p.Folders.Source(applied.Folder).Holds(ctx, mine.SourceID)
	// A folder that cannot be read as the other was is not the other.
	if _, unreadable := errors.AsType[source.PermanentError](err); unreadable {
		return s, false, nil
	}
	return s, moved, err
}

func (p *planning) gone(ctx context.Context, s Settings) bool {
	return !s.IsCrawl() && p.Folders.Source(s.Folder).Gone(ctx)
}

func (p *planning) planAll(ctx context.Context) error {
	for _, mine := range p.remembered {
		if err := p.planAgain(ctx, mine); err != nil {
			return err
		}
	}
	switch {
	case len(p.plan.Mines) > 0:
		return nil
	case len(p.plan.retired) > 0:
		return fmt.Errorf("every source of %s is gone. Give another, or delete it with `waldo remove`", p.Collection)
	default:
		return fmt.Errorf("%s remembers no source: %w", p.Collection, ErrNoSource)
	}
}

func (p *planning) planAgain(ctx context.Context, mine catalog.Mine) error {
	s, err := p.recall(mine)
	if err != nil {
		return err
	}
	if s.IsCrawl() {
		s.Spec.Seeds, err = p.Catalog.AllSeeds(ctx, mine)
		if err != nil || len(s.Spec.Seeds) == 0 {
			return err
		}
		slices.Sort(s.Spec.Seeds)
	}
	if !p.gone(ctx, s) {
		return p.add(ctx, s)
	}
	s, err = p.Apply(s)
	if err != nil {
		return err
	}
	if !s.Spec.AllowShrink {
		return fmt.Errorf("%s is gone or empty. Mount it, give its new place with --%s, "+
			"or let its photos go with --allow-shrink", mine.Origin, s.Folder.Kind())
	}
	p.plan.retired = append(p.plan.retired, mine.SourceID)
	p.note("Dropping the photos of %s, which is gone", mine.Origin)
	return nil
}

func (p *planning) add(ctx context.Context, s Settings) error {
	s, err := p.Apply(s)
	if err != nil {
		return err
	}
	p.plan.Mines = append(p.plan.Mines, s)
	if s.IsCrawl() {
		return nil
	}
	notes, err := p.Folders.Source(s.Folder).Inspect(ctx)
	p.plan.Notes = append(p.plan.Notes, notes...)
	return err
}

func (p *planning) note(format string, arguments ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, arguments...))
}

// Record stores a plan, and gives the ids of its mines in the order in which they are to run.
func (p Plan) Record(
	ctx context.Context, rows *catalog.Catalog,
) (collection catalog.Collection, mines []int64, err error) {
	err = rows.Atomically(ctx, func(rows *catalog.Catalog) error {
		collection, err = rows.AddCollection(ctx, p.collection)
		if err != nil {
			return err
		}
		if to := p.Mines[0].Folder; p.moved != 0 {
			if err := rows.MoveSource(ctx, p.moved, to.Kind(), to.Origin()); err != nil {
				return err
			}
		}
		for _, gone := range p.retired {
			if err := rows.RetireSource(ctx, gone); err != nil {
				return err
			}
		}
		for _, s := range p.Mines {
			mine, err := rows.AddMine(ctx, collection.ID, s.source(), s.Spec)
			if err != nil {
				return err
			}
			mines = append(mines, mine.ID)
		}
		return nil
	})
	// The order in which sources were last begun changes as they run, and a repeated command must be the same job.
	slices.Sort(mines)
	return collection, mines, err
}
