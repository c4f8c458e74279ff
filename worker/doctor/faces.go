package doctor

import (
	"context"
	"errors"
	"io/fs"

	"waldo/internal/link"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
)

// checkFaceModels loads those that are on disk. Lacking FaceNet is no fault, since dlib can stand in.
func (c *checkup) checkFaceModels(ctx context.Context) {
	load := func(model link.Model) error {
		_, noFinder := face.LoadFinder(ctx, c.Hub, model)
		_, noEmbedder := face.LoadEmbedder(ctx, c.Hub, model)
		return errors.Join(noFinder, noEmbedder)
	}
	c.report("weights", face.EmbeddingVersion(link.Dlib), load(link.Dlib))

	const both = "YuNet and FaceNet"
	err := errors.Join(c.Hub.Verify(hub.YuNet, hub.YuNetFile), c.Hub.Verify(hub.FaceNet, hub.FaceNetFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.Hub.Folder == "":
		c.note("weights", both+" will be downloaded when they are first needed")
	case errors.Is(err, fs.ErrNotExist):
		c.note("weights", both+" are not in the folder of models, so new collections will use dlib")
	case err != nil:
		c.report("weights", both, err)
	default:
		c.report("weights", both, load(link.FaceNet))
	}
}
