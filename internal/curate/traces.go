package curate

import (
	"context"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/identity/forget"
	"waldo/internal/store/catalog"
)

// findTraces fills an erasure with the portraits and files of its person.
func (c Curator) findTraces(ctx context.Context, e Erasure) (Erasure, error) {
	known := map[int64]map[string]caption.Known{}
	for collection := range e.subjects {
		people, err := c.knownByIdentity(ctx, collection)
		if err != nil {
			return e, err
		}
		known[collection] = people
	}
	portraits, err := c.Catalog.PortraitTraces(ctx)
	if err != nil {
		return e, err
	}
	for _, p := range portraits {
		// Someone else's portrait may be a photo of the two of them.
		evidence := forget.Evidence{Fields: []string{p.Name}, Candidates: []string{p.Identity}}
		subject := e.subjects[p.CollectionID]
		if subject.Is(p.Identity) || subject.Judge(evidence, known[p.CollectionID]) == forget.Certain {
			e.Portraits = append(e.Portraits, p)
		}
	}

	var files []catalog.Trace
	certainty := map[int64]forget.Certainty{}
	err = c.Catalog.EachEvidence(ctx, func(f catalog.Trace, evidence forget.Evidence) error {
		subject := e.subjects[f.CollectionID]
		files = append(files, f)
		certainty[f.ID] = subject.Judge(evidence, known[f.CollectionID])
		if certainty[f.ID] == forget.Certain {
			return nil
		}
		if subject.Names().Recognises(evidence) {
			e.spared = append(e.spared, f)
		}
		if people, changed := subject.Unname(evidence.Text, evidence.People); changed {
			e.unnamed = append(e.unnamed, catalog.NamedPeople{FileRef: f.FileRef, People: people})
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	if err := c.judgeEditedSamples(ctx, e, certainty); err != nil {
		return e, err
	}
	return c.complete(ctx, e, files, certainty)
}

func (c Curator) knownByIdentity(ctx context.Context, collection int64) (map[string]caption.Known, error) {
	people, err := c.Catalog.KnownPeople(ctx, collection)
	known := map[string]caption.Known{}
	for _, person := range people {
		known[person.Identity] = person.Known
	}
	return known, err
}

// judgeEditedSamples looks for the person in what versions still have of files that have changed since, such as a
// credit.
func (c Curator) judgeEditedSamples(ctx context.Context, e Erasure, certainty map[int64]forget.Certainty) error {
	members, err := c.Catalog.EditedMembers(ctx)
	if err != nil {
		return err
	}
	var version catalog.Version
	var shard []dataset.Sample
	for i, m := range members {
		if m.VersionID != version.ID {
			version, err = c.Catalog.VersionByID(ctx, m.VersionID)
			if err != nil {
				return err
			}
		}
		if i == 0 || !sameShard(m, members[i-1]) {
			shard, err = c.Source(version).Shard(ctx, m.Split, m.Shard)
			if err != nil {
				return err
			}
		}
		if at := slices.IndexFunc(shard, func(s dataset.Sample) bool { return s.ID == m.Sample }); at >= 0 {
			evidence := forget.Evidence{Fields: catalog.TextFields("", shard[at].Caption, shard[at].Attribution)}
			certainty[*m.FileID] = max(certainty[*m.FileID], e.subjects[version.CollectionID].Judge(evidence, nil))
		}
	}
	return nil
}

func sameShard(a, b catalog.Member) bool {
	return a.VersionID == b.VersionID && a.Split == b.Split && a.Shard == b.Shard
}
