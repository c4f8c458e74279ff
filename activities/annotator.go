package activities

import (
	"context"
	"errors"
	"io/fs"

	"waldo/internal/dataset/drop"
	"waldo/internal/model/analysis"
	"waldo/internal/photo"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// An Annotator has the activities that run the mining models.
type Annotator struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Models  *analysis.Models
}

// Annotate finds the people and faces in a batch's photos, and links them with the references known so far.
func (a *Annotator) Annotate(ctx context.Context, work Work) error {
	mine, err := a.Catalog.Mine(ctx, work.Mine)
	if err != nil {
		return err
	}
	files, err := a.Catalog.ToAnnotate(ctx, mine, work.Batch)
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

func (a *Annotator) annotate(ctx context.Context, file catalog.PhotoInput) error {
	writer := objects.NewWriter(a.Catalog, a.Blobs)
	defer writer.Close(ctx)
	var dropped drop.Reason
	if file.PhotoVersion != analysis.PhotoVersion || file.Signature == nil {
		content, err := a.Blobs.Get(ctx, file.Image)
		if errors.Is(err, fs.ErrNotExist) {
			return a.Catalog.SaveFailure(ctx, file.FileRef, err)
		} else if err != nil {
			return err
		}
		found, err := a.Models.Photo(ctx, content)
		if errors.Is(err, analysis.ErrNotLoaded) {
			return err
		}
		dropped = photo.DropReason(err)
		if err != nil && dropped == "" {
			return a.Catalog.SaveFailure(ctx, file.FileRef, err)
		}
		file.Detections = catalog.Detections{
			PhotoVersion: analysis.PhotoVersion, Width: file.Width, Height: file.Height,
			Boxes: found.Boxes, Faces: found.Faces, Signature: found.Signature,
		}
		if len(found.Boxes) > 0 {
			file.Width, file.Height = found.Image.Width, found.Image.Height
			file.Features, err = writer.Put(ctx, "features", found.Features)
			if err != nil {
				return err
			}
		}
	}
	if len(file.Boxes) == 0 && dropped == "" {
		dropped = drop.NoPeople
	}
	return a.Catalog.SavePhoto(ctx, file.FileRef, file.Detections, dropped)
}
