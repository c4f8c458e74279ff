package activities

import (
	"context"
	"errors"
	"io/fs"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/model/analysis"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// An Annotator has the activities that run the mining models.
type Annotator struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Models  *analysis.Models
}

func (a *Annotator) waiting(ctx context.Context, work Work, completed catalog.Stage) (catalog.Mine, []catalog.File, error) {
	mine, err := a.Catalog.Mine(ctx, work.Mine)
	if err != nil {
		return mine, nil, err
	}
	files, err := a.Catalog.Waiting(ctx, mine, work.Batch, completed)
	return mine, files, err
}

// Caption reads a batch's descriptions.
func (a *Annotator) Caption(ctx context.Context, work Work) error {
	mine, files, err := a.waiting(ctx, work, catalog.Described)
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
		inputs[i] = caption.Input{Description: file.Description, Artist: file.Attribution.Artist}
		for _, identity := range file.Candidates {
			inputs[i].Known = append(inputs[i].Known, people[identity].Known())
		}
	}
	captions, err := a.Models.Captions(ctx, inputs)
	if err != nil {
		return err
	}
	for i, c := range captions {
		read := catalog.File{ID: files[i].ID, Generation: files[i].Generation, Text: c.Text, People: c.People, Verbs: c.Verbs, Dropped: c.Dropped}
		for _, person := range c.People {
			read.Named = append(read.Named, person.Identity)
		}
		files[i] = read
	}
	return a.Catalog.SaveCaptions(ctx, files, analysis.CaptionVersion)
}

// Annotate finds the people and faces in a batch's photos, and links them with the references known so far.
func (a *Annotator) Annotate(ctx context.Context, work Work) error {
	_, files, err := a.waiting(ctx, work, catalog.Stored)
	if err != nil {
		return err
	}
	for _, file := range files {
		report(ctx, file.ID)
		if err := a.annotate(ctx, file); err != nil {
			return err
		}
	}
	return a.link(ctx, work, true)
}

func (a *Annotator) annotate(ctx context.Context, file catalog.File) error {
	if file.PhotoVersion != analysis.PhotoVersion || file.Signature == nil {
		content, err := a.Blobs.Get(ctx, file.Image)
		if errors.Is(err, fs.ErrNotExist) {
			return a.Catalog.SaveFailure(ctx, file, err)
		} else if err != nil {
			return err
		}
		found, err := a.Models.Photo(ctx, content)
		if errors.Is(err, analysis.ErrNotLoaded) {
			return err
		}
		if file.Dropped = verdict(err); err != nil && file.Dropped == "" {
			return a.Catalog.SaveFailure(ctx, file, err)
		}
		file.PhotoVersion, file.Boxes, file.Faces, file.Signature, file.Features = analysis.PhotoVersion, found.Boxes, found.Faces, found.Signature, ""
		if len(found.Boxes) > 0 {
			file.Width, file.Height = found.Image.Width, found.Image.Height
			if file.Features, err = a.Blobs.Put(ctx, "features", found.Features); err != nil {
				return err
			}
		}
	}
	if len(file.Boxes) == 0 && file.Dropped == "" {
		file.Dropped = drop.NoPeople
	}
	return a.Catalog.SavePhoto(ctx, file)
}
