package curate

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/identity"
	"waldo/internal/store/catalog"
)

// Resolve decides who is who across a collection, and records it in the files and the verdicts that it changes.
func (c Curator) Resolve(ctx context.Context, collection int64) error {
	return c.Catalog.Exclusively(ctx, collection, func(rows *catalog.Catalog) error {
		// Past this many changes, reading every name is as quick as picking some.
		const mostChanges = 500
		changed, everything, err := rows.ChangedMentions(ctx, collection, mostChanges)
		if err != nil || len(changed) == 0 && !everything {
			return err
		}
		r := resolver{rows: rows, collection: collection}
		r.known, err = rows.KnownPeople(ctx, collection)
		if err != nil {
			return err
		}
		if !everything {
			r.surnames = map[string]bool{}
			r.widen(changed)
		}
		if err := r.run(ctx); err != nil {
			return err
		}
		return rows.MarkResolved(ctx, collection)
	})
}

// A resolver works on the names that have some surnames. Who a name is depends on no caption with another.
type resolver struct {
	rows       *catalog.Catalog
	collection int64
	known      []identity.Person
	surnames   map[string]bool // nil is all
}

func (r *resolver) run(ctx context.Context) error {
	directory, outdated, err := r.findOutdated(ctx)
	if err != nil {
		return err
	}
	// A caption's people are resolved together, so the others in those files are needed too.
	if r.surnames != nil && len(outdated) > 0 {
		files, err := r.rows.PeopleOfFiles(ctx, outdated)
		if err != nil {
			return err
		}
		before := len(r.surnames)
		for _, file := range files {
			r.widen(file.People)
		}
		if len(r.surnames) > before {
			directory, _, err = r.findOutdated(ctx)
		}
		if err != nil {
			return err
		}
	}
	const filesAtOnce = 2000
	for ids := range slices.Chunk(outdated, filesAtOnce) {
		if err := r.update(ctx, directory, ids); err != nil {
			return err
		}
	}
	return r.moveVerdicts(ctx, directory)
}

func (r *resolver) widen(people []caption.Person) {
	for _, person := range people {
		r.surnames[identity.Surname(person.Reading())] = true
	}
}

func (r *resolver) words() []string { return slices.Collect(maps.Keys(r.surnames)) }

// findOutdated gives the files with a person whom the directory now takes for someone else.
func (r *resolver) findOutdated(ctx context.Context) (*identity.Directory, []int64, error) {
	mentions, err := r.rows.Mentions(ctx, r.collection, r.words())
	if err != nil {
		return nil, nil, err
	}
	if r.surnames != nil {
		mentions = slices.DeleteFunc(mentions, func(m catalog.Mention) bool {
			return !r.surnames[identity.Surname(m.Person.Reading())]
		})
	}
	readings := make([]caption.Reading, len(mentions))
	for i, m := range mentions {
		readings[i] = m.Person.Reading()
	}
	directory := identity.NewDirectory(r.known, readings)
	var outdated []int64
	for i, m := range mentions {
		if !reflect.DeepEqual(directory.Resolve(readings[i]), m.Person) {
			outdated = append(outdated, m.Files...)
		}
	}
	slices.Sort(outdated)
	return directory, slices.Compact(outdated), nil
}

func (r *resolver) update(ctx context.Context, directory *identity.Directory, ids []int64) error {
	files, err := r.rows.PeopleOfFiles(ctx, ids)
	if err != nil {
		return err
	}
	var changed []catalog.NamedPeople
	for _, file := range files {
		if resolved := directory.ResolveCaption(file.People); !reflect.DeepEqual(resolved, file.People) {
			file.People = resolved
			changed = append(changed, file)
		}
	}
	return r.rows.SaveIdentities(ctx, changed)
}

// moveVerdicts keeps each claim with its person, where that person now has another identity.
func (r *resolver) moveVerdicts(ctx context.Context, directory *identity.Directory) error {
	files, err := r.rows.ReviewedFiles(ctx, r.collection, r.words())
	if err != nil || len(files) == 0 {
		return err
	}
	// Copies of a photo share its claims. The kept one comes first.
	people := map[string][]caption.Person{}
	for _, file := range slices.Backward(files) {
		people[file.Image] = file.People
	}
	reviews, err := r.rows.Reviews(ctx, r.collection, slices.Collect(maps.Keys(people)))
	if err != nil {
		return err
	}
	moved := map[int64]string{}
	for image, claims := range reviews {
		for _, claim := range claims {
			if heir := directory.Successor(claim.Identity, people[image]); heir != "" && heir != claim.Identity {
				moved[claim.ID] = heir
			}
		}
	}
	return r.rows.RenameClaims(ctx, moved)
}
