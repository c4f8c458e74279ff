package trainer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"waldo/internal/model/torch"
)

// The two checkpoints of a run.
const (
	// ModelFile holds the weights that did best on validation.
	ModelFile = "model.safetensors"
	// ResumeFile holds the latest weights, and all else that is needed to go on from them. Once the run has
	// finished, it holds only the record.
	ResumeFile = "resume.safetensors"
)

const checkpointFormat = 1

// Checkpoints is where one run's files go.
type Checkpoints interface {
	// Save replaces a file whole, or not at all.
	Save(ctx context.Context, name string, write func(io.Writer) error) error
	// Fetch gives a local path to a file, or fs.ErrNotExist.
	Fetch(ctx context.Context, name string) (path string, err error)
}

// A Record is what a checkpoint says of its run.
type Record struct {
	Format   int           `json:"format"`
	Config   Config        `json:"config"`
	Dataset  string        `json:"dataset"`
	Features string        `json:"features"`
	Step     int           `json:"step"`
	Cursors  [tasks]cursor `json:"cursors"`
	LossSum  float64       `json:"loss_sum"` // since the last validation
	BestStep int           `json:"best_step"`
	Curve    []Point       `json:"curve"`
}

// A Point is how a run stood at a validation.
type Point struct {
	Step     int      `json:"step"`
	Loss     float64  `json:"loss"`     // the mean since the one before
	Accuracy *float64 `json:"accuracy"` // nil without a validation split
}

func (r Record) save(
	ctx context.Context, to Checkpoints, name string, options torch.Options, stores ...*torch.Store,
) error {
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return to.Save(ctx, name, func(w io.Writer) (err error) {
		failure := torch.Run(options, func(s *torch.Scope) {
			err = torch.WriteWeights(s, w, map[string]string{"waldo": string(encoded)}, stores...)
		})
		return errors.Join(failure, err)
	})
}

// readCheckpoint calls use with a checkpoint's record and tensors. It gives fs.ErrNotExist if there is none.
func readCheckpoint(ctx context.Context, from Checkpoints, name string, use func(Record, torch.Source) error) error {
	path, err := from.Fetch(ctx, name)
	if err != nil {
		return err
	}
	weights, err := torch.OpenWeights(path)
	if err != nil {
		return err
	}
	defer weights.Close()
	var record Record
	if err := json.Unmarshal([]byte(weights.Metadata["waldo"]), &record); err != nil {
		return fmt.Errorf("%w: %s is not a waldo checkpoint", ErrUntrainable, name)
	}
	if record.Format > checkpointFormat {
		return fmt.Errorf("%w: %s has format %d, and this waldo reads up to %d; upgrade it",
			ErrUntrainable, name, record.Format, checkpointFormat)
	}
	return use(record, weights.Read)
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
