package annotate

import (
	"context"
	"log/slog"
	"slices"

	"waldo/internal/curate/review"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/model/face"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/servers/heartbeat"
	"waldo/internal/servers/parallel"
	"waldo/internal/store/catalog"
)

// NextToLink covers the next files that are due for linking, or none once every link is up to date. The first call of
// a mine also looks for links that other settings made.
func NextToLink(ctx context.Context, rows *catalog.Catalog, mine catalog.Mine, first bool) (catalog.Batch, error) {
	const linkedAtOnce = 1000
	model, err := rows.FaceModel(ctx, mine.CollectionID)
	if err != nil || model == "" {
		return catalog.Batch{}, err
	}
	if first {
		version := model.Calibration().Version(mine.Spec.Link)
		if err := rows.MarkOutdatedLinks(ctx, mine, version, face.EmbeddingVersion(model)); err != nil {
			return catalog.Batch{}, err
		}
	} else {
		// Linking changes references too. Those changes wait until nothing else is due, so that they take one round.
		batch, err := rows.NextToLink(ctx, mine.CollectionID, linkedAtOnce)
		if err != nil || batch.Last > 0 {
			return batch, err
		}
	}
	if err := rows.MarkChangedReferences(ctx, mine.CollectionID); err != nil {
		return catalog.Batch{}, err
	}
	return rows.NextToLink(ctx, mine.CollectionID, linkedAtOnce)
}

// Link matches names to faces in those of the batch's files that are due.
func (j *Job) Link(ctx context.Context) error {
	if err := j.readFaceModel(ctx); err != nil {
		return err
	}
	return j.link(ctx, false)
}

func (j *Job) link(ctx context.Context, early bool) error {
	files, err := j.Catalog.ToLink(ctx, j.Mine.CollectionID, j.Batch)
	if err != nil {
		return err
	}
	linker, err := j.linker(ctx, files)
	if err != nil {
		return err
	}
	results := make([]*catalog.LinkResult, len(files))
	err = parallel.Each(ctx, parallel.Cores(), len(files), func(ctx context.Context, i int) error {
		usable, err := j.embedFaces(ctx, files[i], linker)
		if usable {
			file := files[i]
			results[i] = &catalog.LinkResult{FileRef: file.FileRef, Result: linker.Link(file.Photo)}
			linked := review.Photo{People: file.Mentioned, Boxes: file.Boxes, Links: results[i].Links}
			linked.FlagContradictions(file.Text)
		}
		return err
	})
	if err != nil {
		return err
	}
	var linked []catalog.LinkResult
	for _, result := range results {
		if result != nil {
			linked = append(linked, *result)
		}
	}
	return j.Catalog.SaveLinks(ctx, linked, j.faceModel.Calibration().Version(j.Mine.Spec.Link), early)
}

// linker has the references of the people whom the files name, and of nobody else.
func (j *Job) linker(ctx context.Context, files []catalog.LinkInput) (link.Linker, error) {
	var identities []string
	for _, file := range files {
		for _, person := range file.People {
			identities = append(identities, person.Identities()...)
		}
	}
	identities = slices.Compact(slices.Sorted(slices.Values(identities)))
	version := face.EmbeddingVersion(j.faceModel)
	portraits, err := j.Catalog.PortraitsToEmbed(ctx, j.Mine.CollectionID, identities, version)
	if err != nil {
		return link.Linker{}, err
	}
	err = parallel.Each(ctx, parallel.Cores(), len(portraits), func(ctx context.Context, i int) error {
		return j.embedPortrait(ctx, portraits[i])
	})
	if err != nil {
		return link.Linker{}, err
	}
	references, err := j.Catalog.References(ctx, j.Mine.CollectionID, identities, version)
	return link.NewLinker(j.faceModel.Calibration(), j.Mine.Spec.Link, references), err
}

func (j *Job) embedPortrait(ctx context.Context, stored catalog.StoredPortrait) error {
	portrait := catalog.PortraitResult{StoredPortrait: stored}
	trouble, err := j.tryImage(ctx, stored.Image, func(content []byte) (err error) {
		portrait.Embedding, err = j.Models.Portrait(ctx, content, j.faceModel)
		return err
	})
	switch {
	case err != nil:
		return err
	case photo.DropReason(trouble) != "":
		portrait.Dropped = photo.DropReason(trouble)
	case trouble != nil:
		slog.Warn("a portrait could not be read", "portrait", stored.ID, "error", trouble)
		portrait.Dropped = drop.FailedPortrait
	case portrait.Embedding == nil:
		portrait.Dropped = drop.NoMainFace
	}
	heartbeat.Progress(ctx)
	return j.Catalog.SaveEmbedding(ctx, portrait, j.storedFaceVersion())
}

func (j *Job) storedFaceVersion() string {
	return catalog.WithPrecision(face.EmbeddingVersion(j.faceModel), face.EmbeddingPrecision(j.faceModel))
}

// embedFaces leaves a file's faces with embeddings of the collection's model, or with none if nothing would be compared
// with them. A file that cannot be embedded is set aside.
func (j *Job) embedFaces(ctx context.Context, file catalog.LinkInput, linker link.Linker) (usable bool, err error) {
	if catalog.WithoutPrecision(file.FaceVersion) == face.EmbeddingVersion(j.faceModel) {
		return true, nil
	}
	faces := slices.DeleteFunc(slices.Clone(file.Faces), func(f *geom.Face) bool { return f == nil })
	for _, f := range faces {
		f.Embedding = nil
	}
	isSighting := len(file.People) == 1 && len(faces) == 1
	if len(faces) == 0 || !isSighting && !linker.Compares(file.People) {
		return true, nil
	}

	heartbeat.Report(ctx, file.ID)
	trouble, err := j.embed(ctx, file, faces)
	if err != nil {
		return false, err
	}
	if trouble != nil {
		return false, j.Catalog.SaveAnnotationFailure(ctx, file.FileRef, trouble)
	}
	// Linking reads the embeddings as they are stored, so that doing it again gives the same numbers.
	for _, f := range faces {
		f.Embedding.Round()
	}
	file.FaceVersion = j.storedFaceVersion()
	return true, j.Catalog.SaveFaces(ctx, file)
}

// embed reads a file's image only if this job has not just decoded it.
func (j *Job) embed(ctx context.Context, file catalog.LinkInput, faces []*geom.Face) (trouble, err error) {
	if image := j.decoded[file.ID]; image != nil {
		return j.try(ctx, file.Image, func() error { return j.Models.EmbedFaces(ctx, image, faces, j.faceModel) })
	}
	return j.tryImage(ctx, file.Image, func(content []byte) error {
		image, err := photo.Decode(content)
		if err != nil {
			return err
		}
		return j.Models.EmbedFaces(ctx, image, faces, j.faceModel)
	})
}
