package activities

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/model/analysis"
	"waldo/internal/store/catalog"
)

// Caption reads a batch's descriptions.
func (a *Annotator) Caption(ctx context.Context, work Work) error {
	mine, err := a.Catalog.Mine(ctx, work.Mine)
	if err != nil {
		return err
	}
	files, err := a.Catalog.ToCaption(ctx, mine, work.Batch)
	if err != nil {
		return err
	}
	var candidates []string
	for _, file := range files {
		candidates = append(candidates, file.Candidates...)
	}
	people, err := a.Catalog.People(ctx, mine.CollectionID, candidates)
	if err != nil {
		return err
	}
	inputs := make([]caption.Input, len(files))
	for i, file := range files {
		inputs[i] = caption.Input{Description: file.Description, Artist: file.Artist}
		for _, identity := range file.Candidates {
			inputs[i].Known = append(inputs[i].Known, people[identity].Known)
		}
	}
	captions, err := a.Models.Captions(ctx, inputs)
	if err != nil {
		return err
	}
	results := make([]catalog.CaptionResult, len(files))
	for i, c := range captions {
		results[i] = catalog.CaptionResult{
			FileRef: files[i].FileRef, Dropped: mine.Spec.Keep.First(c.Dropped),
			Text: c.Text, People: c.People, Verbs: c.Verbs,
		}
	}
	return a.Catalog.SaveCaptions(
		ctx,
		results,
		catalog.WithPrecision(captionVersion(mine), analysis.CaptionPrecision()),
	)
}

// captionVersion also changes with the one filter of captions that can be lifted.
func captionVersion(mine catalog.Mine) string {
	return analysis.CaptionVersion + mine.Spec.Keep.Suffix(drop.Insubstantial)
}
