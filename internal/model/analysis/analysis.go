// Package analysis puts the models to work on captions and photos, loading each when it is first needed.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"waldo/internal/caption"
	"waldo/internal/link"
	"waldo/internal/model/detect"
	"waldo/internal/model/hub"
	"waldo/internal/model/ner"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/internal/servers/heartbeat"
	"waldo/internal/servers/metrics"
	"waldo/internal/servers/parallel"
)

// CaptionVersion changes whenever the same description could give another caption.
var CaptionVersion = hub.NameTagger.Version() + " " + caption.Rules

// CaptionPrecision names the numbers that this process tags captions in.
func CaptionPrecision() string { return torch.LinearPrecision() }

// ErrNotLoaded marks a failure of a model itself, as opposed to its failure on one input.
var ErrNotLoaded = errors.New("a model did not load")

// IsWorkerFault reports whether an error says nothing about the input: a model did not load, or the GPU failed.
func IsWorkerFault(err error) bool {
	return errors.Is(err, ErrNotLoaded) || errors.Is(err, torch.ErrGPU) || errors.Is(err, torch.ErrNoGPU)
}

// Models are safe for concurrent use. Each call computes on one core, and waits if none is free.
type Models struct {
	Hub      hub.Hub
	tagger   lazy[ner.Tagger]
	detector lazy[detect.Detector]
	faces    map[link.Model]*faceModels
	cores    chan struct{}

	appearance lazy[siglip.Model]

	// Each photo leaves megabytes of garbage beside a small heap, so Go would collect several times a photo. This
	// ballast makes that rarer. It is never touched, and takes no memory itself.
	ballast    []byte
	addBallast sync.Once
}

// NewModels loads nothing yet.
func NewModels(from hub.Hub) *Models {
	return &Models{
		Hub: from, cores: make(chan struct{}, parallel.Cores()),
		faces: map[link.Model]*faceModels{link.FaceNet: {}, link.Dlib: {}},
	}
}

// lazy is a model that is loaded once, or again after a failure.
type lazy[T any] struct {
	mutex sync.Mutex
	model *T
}

func (l *lazy[T]) get(ctx context.Context, from hub.Hub, load func(context.Context, hub.Hub) (*T, error)) (*T, error) {
	done := heartbeat.Waiting(ctx)
	l.mutex.Lock()
	done()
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

func (m *Models) takeCore(ctx context.Context, stage string) (release func()) {
	done := heartbeat.Waiting(ctx)
	m.cores <- struct{}{}
	done()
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
	defer m.takeCore(ctx, "captions")()
	return caption.Read(tagger, inputs)
}
