// Package analysis puts the models to work on captions and photos, loading each when it is first needed.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"waldo/internal/caption"
	"waldo/internal/model/detect"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
	"waldo/internal/model/ner"
	"waldo/internal/model/siglip"
	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/photo/geom"
	"waldo/internal/servers/metrics"
)

// Each version changes whenever the same input could give another result.
var (
	CaptionVersion = hub.NameTagger.Version() + " " + caption.Rules
	PhotoVersion   = detect.Version + " " + face.Version
)

// ErrNotLoaded marks a failure of a model itself, as opposed to its failure on one input.
var ErrNotLoaded = errors.New("a model did not load")

// Models are safe for concurrent use. Each call computes on one core, and waits if none is free.
type Models struct {
	Hub       hub.Hub
	tagger    lazy[ner.Tagger]
	detector  lazy[detect.Detector]
	faces     lazy[face.Finder]
	warmFaces sync.Once
	cores     chan struct{}

	appearance lazy[siglip.Model]
}

// NewModels loads nothing yet.
func NewModels(from hub.Hub) *Models {
	return &Models{Hub: from, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// lazy is a model that is loaded once, or again after a failure.
type lazy[T any] struct {
	mutex sync.Mutex
	model *T
}

func (l *lazy[T]) get(ctx context.Context, from hub.Hub, load func(context.Context, hub.Hub) (*T, error)) (*T, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.model == nil {
		model, err := load(ctx, from)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotLoaded, err)
		}
		l.model = model
	}
	return l.model, nil
}

func (m *Models) takeCore(stage string) (release func()) {
	m.cores <- struct{}{}
	timer := prometheus.NewTimer(metrics.ModelSeconds.WithLabelValues(stage))
	return func() {
		timer.ObserveDuration()
		<-m.cores
	}
}

// Captions reads descriptions together.
func (m *Models) Captions(ctx context.Context, inputs []caption.Input) ([]caption.Caption, error) {
	if len(inputs) == 0 {
		return nil, nil
	}
	tagger, err := m.tagger.get(ctx, m.Hub, ner.Load)
	if err != nil {
		return nil, err
	}
	defer m.takeCore("captions")()
	return caption.Read(tagger, inputs)
}

// People finds the people in an image file.
func (m *Models) People(ctx context.Context, file []byte) (*photo.Image, detect.People, error) {
	detector, err := m.detector.get(ctx, m.Hub, detect.Load)
	if err != nil {
		return nil, detect.People{}, err
	}
	defer m.takeCore("people")()
	image, err := photo.Decode(file)
	if err != nil {
		return nil, detect.People{}, err
	}
	people, err := detector.Detect(image)
	return image, people, err
}

// Features describes boxes that were found some other way.
func (m *Models) Features(ctx context.Context, image *photo.Image, boxes []geom.Box) ([]byte, error) {
	detector, err := m.detector.get(ctx, m.Hub, detect.Load)
	if err != nil {
		return nil, err
	}
	defer m.takeCore("features")()
	return detector.Features(image, boxes)
}

func (m *Models) finder(ctx context.Context) (*face.Finder, error) {
	return m.faces.get(ctx, m.Hub, func(context.Context, hub.Hub) (*face.Finder, error) { return face.Load() })
}

// A Photo is all that the models find in an image.
type Photo struct {
	Image *photo.Image
	detect.People
	Faces     []*geom.Face // one or nil for each box
	Signature []byte
}

// Photo finds the people in an image file, and their faces.
func (m *Models) Photo(ctx context.Context, file []byte) (p Photo, err error) {
	// The first photo would otherwise wait for one model after the other.
	m.warmFaces.Do(func() {
		go m.finder(ctx) //nolint:errcheck // The call below gets the error.
	})
	p.Image, p.People, err = m.People(ctx, file)
	if err != nil {
		return p, err
	}
	finder, err := m.finder(ctx)
	if err != nil {
		return p, err
	}
	defer m.takeCore("faces")()
	p.Faces, err = finder.InBoxes(p.Image, p.Boxes)
	if err != nil {
		return p, err
	}
	p.Signature, err = duplicate.Sign(p.Image)
	return p, err
}

// Portrait finds the main face of an image file, or nil.
func (m *Models) Portrait(ctx context.Context, file []byte) (*geom.Face, error) {
	finder, err := m.finder(ctx)
	if err != nil {
		return nil, err
	}
	defer m.takeCore("portraits")()
	image, err := photo.Decode(file)
	if err != nil {
		return nil, err
	}
	return finder.InPortrait(image)
}
