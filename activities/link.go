package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/face"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/store/catalog"
)

// Link matches the people named in a batch's kept photos to their faces.
func (a *Annotator) Link(ctx context.Context, work Work) error { return a.link(ctx, work, false) }

func (a *Annotator) link(ctx context.Context, work Work, early bool) error {
	mine, err := a.Catalog.Mine(ctx, work.Mine)
	if err != nil {
		return err
	}
	files, err := a.Catalog.ToLink(ctx, mine.CollectionID, work.Batch)
	if err != nil {
		return err
	}
	var named []string
	for _, file := range files {
		named = append(named, file.Named...)
	}
	named = slices.Compact(slices.Sorted(slices.Values(named)))
	if err := a.embedPortraits(ctx, mine.CollectionID, named); err != nil {
		return err
	}
	portraits, err := a.Catalog.References(ctx, mine.CollectionID, named)
	if err != nil {
		return err
	}
	unportrayed := slices.DeleteFunc(named, func(identity string) bool { return len(portraits[identity]) > 0 })
	sightings, err := a.Catalog.Sightings(ctx, mine.CollectionID, unportrayed)
	if err != nil {
		return err
	}

	settings := mine.Spec.Link
	references := link.NewReferences(portraits, sightings, settings)
	results := make([]catalog.LinkResult, len(files))
	for i, file := range files {
		people := references.For(file.ID, file.Named)
		links := link.Match(people, file.Faces, settings)
		absent := link.Absent(people, file.Faces, links, settings)
		results[i] = catalog.LinkResult{FileRef: file.FileRef, Links: links, Absent: absent}
	}
	version := fmt.Sprintf("threshold=%g margin=%g", settings.Threshold, settings.Margin)
	return a.Catalog.SaveLinks(ctx, results, version, early)
}

func (a *Annotator) embedPortraits(ctx context.Context, collection int64, identities []string) error {
	portraits, err := a.Catalog.PortraitsToEmbed(ctx, collection, identities, face.Version)
	if err != nil {
		return err
	}
	for _, stored := range portraits {
		portrait := catalog.PortraitResult{StoredPortrait: stored}
		var main *geom.Face
		content, err := a.Blobs.Get(ctx, portrait.Image)
		if err == nil {
			main, err = a.Models.Portrait(ctx, content)
			portrait.Dropped = photo.DropReason(err)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		switch {
		case errors.Is(err, analysis.ErrNotLoaded):
			return err
		case portrait.Dropped != "":
		case err != nil:
			// It stays unseen, so the next mine tries it again.
			slog.Warn("a portrait could not be read", "portrait", portrait.ID, "error", err)
			continue
		case main == nil:
			portrait.Dropped = drop.NoMainFace
		default:
			portrait.Embedding = main.Embedding
		}
		if err := a.Catalog.SaveEmbedding(ctx, portrait, face.Version); err != nil {
			return err
		}
	}
	return nil
}
