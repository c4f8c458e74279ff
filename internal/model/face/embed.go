package face

import (
	"context"
	"image"
	"math"

	"waldo/internal/link"
	"waldo/internal/model/dlib"
	"waldo/internal/model/facenet"
	"waldo/internal/model/hub"
	"waldo/internal/model/resample"
	"waldo/internal/model/torch"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// EmbeddingVersion changes whenever new embeddings could not be compared with stored ones.
func EmbeddingVersion(model link.Model) string {
	return map[link.Model]string{link.FaceNet: "facenet-vggface2 crop=1", link.Dlib: "dlib-resnet-v1 search=2"}[model]
}

// EmbeddingPrecision names the numbers that this process computes embeddings in. They can be compared whatever it is.
func EmbeddingPrecision(model link.Model) string {
	if model == link.FaceNet {
		return torch.ConvolutionPrecision()
	}
	return "float32"
}

// An Embedder is safe for concurrent use. Each call computes on one thread.
type Embedder struct {
	crop  func(*photo.Image, *geom.Face) ([]byte, error)
	embed func(crops [][]byte) ([][]float32, error)
}

// LoadEmbedder reads a model's embedder, downloading it if need be.
func LoadEmbedder(ctx context.Context, from hub.Hub, model link.Model) (*Embedder, error) {
	if model == link.FaceNet {
		network, err := facenet.Load(ctx, from)
		return &Embedder{faceNetCrop, network.Embed}, err
	}
	network, err := dlib.LoadEmbedder()
	return &Embedder{dlibChip, network.Embed}, err
}

// Embed sets the embeddings of a photo's faces, some of which may be nil. One that is too small gets none.
func (e *Embedder) Embed(m *photo.Image, faces []*geom.Face) error {
	var present []*geom.Face
	var crops [][]byte
	upright := map[int]*photo.Image{}
	for _, face := range faces {
		if face == nil {
			continue
		}
		if upright[face.Turns] == nil {
			upright[face.Turns] = m.Turn(face.Turns)
		}
		crop, err := e.crop(upright[face.Turns], face.Turned(face.Turns))
		if err != nil {
			return err
		}
		if crop != nil {
			present, crops = append(present, face), append(crops, crop)
		}
	}
	embeddings, err := e.embed(crops)
	for i, embedding := range embeddings {
		present[i].Embedding = embedding
	}
	return err
}

func dlibChip(m *photo.Image, face *geom.Face) ([]byte, error) {
	v, err := closeUp(m, face.Box)
	if err != nil {
		return nil, err
	}
	var points dlib.Landmarks
	for i, point := range face.Landmarks {
		points[i] = v.fromPhoto(float64(point[0]), float64(point[1]))
	}
	return points.Chip(v.Image), nil
}

// faceNetCrop takes as much around the face as FaceNet's training photos had. It gives nil for a face that is too
// small to be recognised.
func faceNetCrop(m *photo.Image, face *geom.Face) ([]byte, error) {
	const widths, heights = 1.3, 1.2
	if face.Box.Width()*float64(m.Width) < smallestFace {
		return nil, nil
	}
	x, y := face.Box.Center()
	w, h := widths*face.Box.Width(), heights*face.Box.Height()
	pixel := func(x, y float64) image.Point {
		return image.Pt(int(math.Round(x*float64(m.Width))), int(math.Round(y*float64(m.Height))))
	}
	region := image.Rectangle{pixel(x-w/2, y-h/2), pixel(x+w/2, y+h/2)}
	cut := m.Extend(region.Union(image.Rectangle{region.Min, region.Min.Add(image.Pt(1, 1))}))
	crop, err := resample.Resize(cut, cut.Bounds(), facenet.Side, facenet.Side)
	if err != nil {
		return nil, err
	}
	return crop.Pixels, nil
}
