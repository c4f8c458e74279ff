package trainer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"waldo/internal/model/torch"
)

// The files of a run.
const (
	// ModelFile holds the weights that did best on validation.
	ModelFile = "model.safetensors"
	// ResumeFile holds the latest weights, and all else that is needed to go on from them. Once the run has
	// finished, it holds only the record.
	ResumeFile = "resume.safetensors"
	// StartFile is a copy of the model that a run goes on from, where a worker can read it.
	StartFile = "start.safetensors"
)

// checkpointFormat 2 added the correction head.
const checkpointFormat = 2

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
	Asked    *Request      `json:"asked,omitempty"`   // before the preset filled it in; nil in format 1
	Earlier  []string      `json:"earlier,omitempty"` // the datasets of the models that the run went on from
	Content  string        `json:"content,omitempty"` // a digest of the data, where its name does not fix it
	Features string        `json:"features"`
	Step     int           `json:"step"`
	Cursors  [tasks]cursor `json:"cursors"`
	LossSum  float64       `json:"loss_sum"` // since the last validation
	BestStep int           `json:"best_step"`
	Curve    []Point       `json:"curve"`
	// Precisions are those that its steps have had, in order of first use. An earlier waldo recorded none.
	Precisions []Precision `json:"precisions,omitempty"`

	// These belong to the correction head.
	Builtin        int     `json:"builtin,omitempty"`         // the version of the model that it corrects
	Trust          float64 `json:"trust,omitempty"`           // the share of the correction that the best model uses
	InheritedTrust float64 `json:"inherited_trust,omitempty"` // that of the model which the run started from
}

// Datasets names all the data that the model has been trained on.
func (r Record) Datasets() []string { return append(slices.Clone(r.Earlier), r.Dataset) }

// A Point is how a run stood at one step.
type Point struct {
	Step     int      `json:"step"`
	Loss     float64  `json:"loss"`     // the mean since the one before
	Accuracy *float64 `json:"accuracy"` // nil where there was no validation
	// ValidationLoss is the mean negative log-likelihood of a link, for the correction head.
	ValidationLoss *float64 `json:"validation_loss,omitempty"`
	Trust          float64  `json:"trust,omitempty"` // the share of the correction that gave it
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
	return readCheckpointFile(path, name, use)
}

func readCheckpointFile(path, name string, use func(Record, torch.Source) error) error {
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

// ReadRecord gives the record in a model's file.
func ReadRecord(path string) (record Record, err error) {
	err = readCheckpointFile(path, path, func(found Record, _ torch.Source) error {
		record = found
		return nil
	})
	return record, err
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
