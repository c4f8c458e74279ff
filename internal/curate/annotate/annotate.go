// Package annotate takes stored photos through the photo models, and links their names to their faces.
package annotate

import (
	"context"
	"log/slog"

	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/servers/heartbeat"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// Models are the part of [analysis.Models] that annotating needs.
type Models interface {
	ChooseFaces(ctx context.Context) (analysis.FaceChoice, error)
	LoadForPhotos(ctx context.Context, model link.Model) error
	Annotate(ctx context.Context, file []byte, model link.Model) (analysis.Photo, error)
	EmbedFaces(ctx context.Context, image *photo.Image, faces []*geom.Face, model link.Model) error
	Portrait(ctx context.Context, file []byte, model link.Model) (embedding []float32, err error)
}

// A Job is the work on one batch of a mine.
type Job struct {
	Catalog *catalog.Catalog
	Blobs   *blob.Store
	Models  Models
	Mine    catalog.Mine
	Batch   catalog.Batch
	// Retried says that an earlier attempt at the batch did not finish, perhaps because an image crashed its worker.
	Retried bool

	faceModel link.Model
	decoded   map[int64]*photo.Image // by file id
}

// Requeue sends back a source's files that failed, and those whose results were made by other models or rules.
func Requeue(ctx context.Context, rows *catalog.Catalog, mine catalog.Mine, captionVersion string) error {
	model, err := rows.FaceModel(ctx, mine.CollectionID)
	if err != nil {
		return err
	}
	if err := rows.ForgetFailedAttempts(ctx, mine.CollectionID); err != nil {
		return err
	}
	return rows.Requeue(ctx, mine.SourceID, captionVersion, analysis.PhotoVersion(model))
}

// Annotate finds the people and faces in the batch's photos, and links them with the references known so far.
func (j *Job) Annotate(ctx context.Context) error {
	files, err := j.Catalog.ToAnnotate(ctx, j.Mine, j.Batch)
	if err != nil {
		return err
	}
	if err := j.readFaceModel(ctx); err != nil {
		return err
	}
	j.decoded = map[int64]*photo.Image{}
	for _, file := range files {
		heartbeat.Report(ctx, file.ID)
		if err := j.annotate(ctx, file); err != nil {
			return err
		}
	}
	return j.link(ctx, true)
}

// readFaceModel finds the collection's model. If it has none, the first worker to get here chooses for all.
func (j *Job) readFaceModel(ctx context.Context) (err error) {
	j.faceModel, err = j.Catalog.FaceModel(ctx, j.Mine.CollectionID)
	if err != nil || j.faceModel != "" {
		return err
	}
	choice, err := j.Models.ChooseFaces(ctx)
	if err != nil {
		return err
	}
	first, err := j.Catalog.ProposeFaceModel(ctx, j.Mine.CollectionID, choice.Model)
	if err != nil {
		return err
	}
	if first && choice.Obstacle != nil {
		slog.Warn(FallbackNotice, "cause", choice.Obstacle)
	}
	j.faceModel, err = j.Catalog.FaceModel(ctx, j.Mine.CollectionID)
	return err
}

// FallbackNotice tells the user that a collection did not get the better model.
const FallbackNotice = "FaceNet is not available, so this collection uses dlib, which links fewer names; " +
	"mine with --faces facenet to change that"

func (j *Job) annotate(ctx context.Context, file catalog.PhotoInput) error {
	writer := objects.NewWriter(j.Catalog, j.Blobs)
	defer writer.Close(ctx)
	version := analysis.PhotoVersion(j.faceModel)
	var dropped drop.Reason
	if catalog.WithoutPrecision(file.PhotoVersion) != version || file.Signature == nil {
		var found analysis.Photo
		trouble, err := j.tryImage(ctx, file.Image, func(content []byte) (err error) {
			found, err = j.Models.Annotate(ctx, content, j.faceModel)
			return err
		})
		if err != nil {
			return err
		}
		dropped = photo.DropReason(trouble)
		if trouble != nil && dropped == "" {
			return j.Catalog.SaveAnnotationFailure(ctx, file.FileRef, trouble)
		}
		file.Detections = catalog.Detections{
			PhotoVersion: catalog.WithPrecision(version, analysis.PhotoPrecision()),
			Width:        file.Width,
			Height:       file.Height,
			Boxes:        found.Boxes,
			Faces:        found.Faces,
			Signature:    found.Signature,
		}
		if len(found.Boxes) > 0 {
			j.decoded[file.ID] = found.Image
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
	return j.Catalog.SavePhoto(ctx, file.FileRef, file.Detections, dropped)
}
