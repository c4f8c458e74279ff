package curate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/identity"
	"waldo/internal/link"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// A plan says which files a version takes.
type plan struct {
	splits  map[string][]plannedFile // each in a shuffled order
	leftOut []catalog.LeftOutFile
	genders map[string]int
}

type plannedFile struct {
	id         int64
	mentions   []identity.Mention
	firstGroup string // that of the first person whom it names
}

// plan splits the kept files, and records who is held out.
func (b builder) plan(ctx context.Context) (plan, error) {
	files, candidates, err := b.candidates(ctx)
	if err != nil {
		return plan{}, err
	}
	known, err := b.rows.KnownPeople(ctx, b.collection)
	if err != nil {
		return plan{}, err
	}
	earlier, err := b.rows.HeldOut(ctx, b.collection)
	if err != nil {
		return plan{}, err
	}
	var mentions []identity.Mention
	for _, file := range files {
		mentions = append(mentions, file.mentions...)
	}
	groups := identity.NewGroups(known, mentions, slices.Collect(maps.Keys(earlier)))
	for i, file := range files {
		for _, mention := range file.mentions {
			candidates[i].Identities = append(candidates[i].Identities, groups.Of(mention))
			files[i].firstGroup = candidates[i].Identities[0]
		}
	}

	choice := b.selection.Choose(candidates, earlier.ByGroup(groups.OfIdentity))
	if len(choice.Splits) == 0 {
		return plan{}, catalog.Conflict(
			"the collection has no kept file to build from, among %d; mine some, or select more", len(files))
	}
	heldOut := dataset.Sides{}
	for group, side := range choice.HeldOut {
		for _, member := range groups.Members(group) {
			heldOut[member] = side
		}
	}
	return newPlan(files, choice), b.rows.HoldOut(ctx, b.collection, heldOut)
}

func newPlan(files []plannedFile, choice dataset.Choice) plan {
	p := plan{splits: map[string][]plannedFile{}, genders: choice.Genders}
	for split, chosen := range choice.Splits {
		for _, i := range chosen {
			p.splits[split] = append(p.splits[split], files[i])
		}
	}
	for i, omission := range choice.LeftOut {
		p.leftOut = append(p.leftOut, catalog.LeftOutFile{FileID: files[i].id, Omission: omission})
	}
	return p
}

// candidates reads the kept files. Their identities are left for the caller, since they depend on all the others'.
func (b builder) candidates(ctx context.Context) (files []plannedFile, candidates []dataset.Candidate, err error) {
	genders, err := b.rows.Genders(ctx, b.collection)
	if err != nil {
		return nil, nil, err
	}
	unrated := func(l link.Link) bool { return l.Probability == 0 }
	err = b.rows.EachKept(ctx, b.collection, func(f catalog.SplitInput) error {
		if b.selection.MinProbability > 0 && slices.ContainsFunc(f.Links, unrated) {
			return catalog.Conflict("some links were made before links had probabilities; mine again to give them one")
		}
		labeller := newLabeller(f.KeptFile, b.selection, b.reviews)
		// Who is held out depends on every link that stands, and so is the same for every selection.
		f.KeptFile = labeller.reviewed()
		sample := masked(f.KeptFile)
		candidate := dataset.Candidate{
			Rank:     dataset.Rank(b.selection.Seed, f.Key),
			Scorable: len(f.Links) > 0 && !sample.Trivial(),
			Excluded: cmp.Or(labeller.doubt(), b.selection.Excludes(&sample)),
			Unscored: labeller.unscored(),
		}
		for _, named := range labeller.trusted(false).Identities() {
			candidate.Genders = append(candidate.Genders, wikimedia.GenderLabel(genders[named]))
		}
		linked := map[int]string{}
		for _, l := range f.Links {
			linked[l.Person] = f.Linked(l)
		}
		mentions := slices.Concat(identity.Mentions(f.Text, f.People, linked), identity.Mentions("", f.InCopies, nil))
		files = append(files, plannedFile{id: f.ID, mentions: mentions})
		candidates = append(candidates, candidate)
		return nil
	})
	return files, candidates, err
}
