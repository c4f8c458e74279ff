package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"waldo/internal/link"
	"waldo/internal/model/detect"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/photo/geom"
)

// PhotoVersion changes whenever the same photo could get other boxes, features or faces.
func PhotoVersion(model link.Model) string {
	return detect.Version + " " + detect.BoxVersion + " " + face.FinderVersion(model)
}

// PhotoPrecision names the numbers that this process finds people and faces in: those of the quantized networks, then
// those of the others.
func PhotoPrecision() string { return torch.ConvolutionPrecision() + "," + torch.LinearPrecision() }

// A Photo is all that the models find in an image.
type Photo struct {
	Image     *photo.Image
	Boxes     []geom.Box   // from left to right
	Faces     []*geom.Face // one or nil for each box, without embeddings
	Features  []byte       // detect.FeatureWidth little-endian float16 values a box
	Signature []byte
}

// Photo finds the people in an image file, and their faces. It downloads no face model: it finds faces with YuNet if
// that is on disk, and otherwise with dlib.
func (m *Models) Photo(ctx context.Context, file []byte) (Photo, error) {
	model := link.Dlib
	if m.Hub.Verify(hub.YuNet, hub.YuNetFile) == nil {
		model = link.FaceNet
	}
	return m.People(ctx, file, model)
}

// Annotate is People, with the signature by which copies of the photo are found.
func (m *Models) Annotate(ctx context.Context, file []byte, model link.Model) (Photo, error) {
	found, err := m.People(ctx, file, model)
	if err != nil {
		return found, err
	}
	defer m.takeCore(ctx, "signatures")()
	found.Signature, err = duplicate.Sign(found.Image)
	return found, err
}

// People finds the people in an image file, and their faces. A photo that lies on its side is read upright, and its
// boxes are given as it lies.
func (m *Models) People(ctx context.Context, file []byte, model link.Model) (Photo, error) {
	m.addBallast.Do(func() { m.ballast = make([]byte, 96<<20) })
	// The first photo would otherwise wait for one model after the other.
	go m.finder(ctx, model) //nolint:errcheck // The call below gets the error.
	detector, err := m.detector.get(ctx, m.Hub, detect.Load)
	if err != nil {
		return Photo{}, err
	}
	finder, err := m.finder(ctx, model)
	if err != nil {
		return Photo{}, err
	}
	release := m.takeCore(ctx, "decoding")
	image, err := photo.Decode(file)
	release()
	if err != nil {
		return Photo{}, err
	}
	found, turns, err := m.find(ctx, detector, finder, image)
	if err != nil || turns == 0 {
		return found, err
	}
	upright, _, err := m.find(ctx, detector, finder, image.Turn(turns))
	// Someone who lies down in an upright photo has a face on its side too, but turning that photo loses the others.
	if err != nil || len(upright.Boxes) < (len(found.Boxes)+1)/2 {
		return found, err
	}
	return upright.turnedBack(image, turns), nil
}

// find also gives the quarter turns after which the photo would show clearer faces.
func (m *Models) find(
	ctx context.Context, detector *detect.Detector, finder *face.Finder, image *photo.Image,
) (found Photo, turns int, err error) {
	release := m.takeCore(ctx, "people")
	detection, err := detector.Detect(image)
	release()
	if err != nil {
		return found, 0, err
	}
	defer m.takeCore(ctx, "faces")()
	people, err := finder.InPhoto(image, detection.Boxes)
	if err != nil {
		return found, 0, err
	}
	found = Photo{Image: image, Boxes: people.Boxes, Faces: people.Faces}
	found.Features, err = detection.Features(people.Boxes)
	return found, people.Turns, err
}

// turnedBack moves what was found in a turned image to the original.
func (p Photo) turnedBack(original *photo.Image, turns int) Photo {
	const featureBytes = 2 * detect.FeatureWidth
	order := make([]int, len(p.Boxes))
	for i := range order {
		order[i] = i
		p.Boxes[i] = p.Boxes[i].Turned(4 - turns).Clipped()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Boxes[a].X1, p.Boxes[b].X1) })
	back := Photo{Image: original}
	for _, i := range order {
		if p.Faces[i] != nil {
			p.Faces[i] = p.Faces[i].Turned(4 - turns)
		}
		back.Boxes, back.Faces = append(back.Boxes, p.Boxes[i]), append(back.Faces, p.Faces[i])
		back.Features = append(back.Features, p.Features[i*featureBytes:][:featureBytes]...)
	}
	return back
}

// Features describes boxes that were found some other way.
func (m *Models) Features(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error) {
	detector, err := m.detector.get(ctx, m.Hub, detect.Load)
	if err != nil {
		return nil, err
	}
	defer m.takeCore(ctx, "features")()
	return detector.Features(image, boxes)
}

// LoadForPhotos loads every model that annotating a photo may need.
func (m *Models) LoadForPhotos(ctx context.Context, model link.Model) error {
	_, noDetector := m.detector.get(ctx, m.Hub, detect.Load)
	_, noFinder := m.finder(ctx, model)
	_, noEmbedder := m.embedder(ctx, model)
	return errors.Join(noDetector, noFinder, noEmbedder)
}
