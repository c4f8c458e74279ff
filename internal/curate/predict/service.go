package predict

import (
	"context"
	"sync"

	"waldo/internal/curate"
	"waldo/internal/model/analysis"
	"waldo/trainer"
	"waldo/trainer/builtin"
)

// A Service links photos for a server. It takes the built-in model and the collections' own, and never a path or an
// address. It is safe for concurrent use, and keeps the trained model that was used last in memory.
type Service struct {
	Curator curate.Curator
	Models  *analysis.Models

	mutex  sync.Mutex
	prefix string // of the run whose model is loaded
	linker *trainer.Linker
}

// Link is [Predictor.Link] with a model by name: empty or "builtin", NAME, NAME@v2 or NAME/RUN. A name that is no
// model's gives catalog.ErrNotFound or a [curate.BadReference].
func (s *Service) Link(ctx context.Context, model, source string, file []byte, text string) (Result, error) {
	linker := trainer.Builtin()
	if model != "" && model != builtin.Name {
		run, err := s.Curator.FindRun(ctx, model)
		if err != nil {
			return Result{}, err
		}
		// Trained models take turns, so that none is freed while it is in use.
		s.mutex.Lock()
		defer s.mutex.Unlock()
		linker, err = s.load(ctx, run)
		if err != nil {
			return Result{}, err
		}
	}
	loaded := func() (*trainer.Linker, error) { return linker, nil }
	return Predictor{Models: s.Models, Linker: loaded}.Link(ctx, Photo{Source: source, File: file, Caption: text})
}

func (s *Service) load(ctx context.Context, run curate.Run) (*trainer.Linker, error) {
	if s.prefix == run.Prefix {
		return s.linker, nil
	}
	folder, err := s.Curator.ModelFolder(ctx, run)
	if err != nil {
		return nil, err
	}
	linker, err := trainer.Open(ctx, folder, s.Models.Hub)
	if err != nil {
		return nil, err
	}
	if s.linker != nil {
		s.linker.Close()
	}
	s.prefix, s.linker = run.Prefix, linker
	return linker, nil
}
