// Package activities holds the steps that workflows run. Each takes ids, loads what they name, calls the package that
// has the rule, and stores the result. Running one again changes nothing.
package activities

import (
	"errors"
	"slices"

	"waldo/internal/model/hub"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// Work is a batch of one mine's files.
type Work struct {
	Mine  int64
	Batch catalog.Batch
}

// Permanent is the type of the application errors that are not retried.
const Permanent = "Permanent"

var permanentErrors = []error{catalog.ErrConflict, catalog.ErrNotFound, hub.ErrUnavailable, trainer.ErrUntrainable}

func isPermanent(err error) bool {
	_, ofSource := errors.AsType[source.PermanentError](err)
	return ofSource || slices.ContainsFunc(permanentErrors, func(target error) bool { return errors.Is(err, target) })
}
