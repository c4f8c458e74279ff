// Package activities holds the steps that workflows run. Each takes ids, loads what they name, calls the package that
// has the rule, and stores the result. Running one again changes nothing.
package activities

import (
	"errors"
	"io/fs"
	"slices"

	"waldo/internal/dataset/drop"
	"waldo/internal/model/analysis"
	"waldo/internal/model/hub"
	"waldo/internal/photo"
	"waldo/internal/source/commons/wikimedia"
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

var errBadSource = errors.New("the source cannot be read")

var permanentErrors = []error{
	errBadSource, catalog.ErrConflict, catalog.ErrNotFound, hub.ErrUnavailable, wikimedia.ErrRefused, trainer.ErrUntrainable,
}

func isPermanent(err error) bool {
	return slices.ContainsFunc(permanentErrors, func(permanent error) bool { return errors.Is(err, permanent) })
}

// verdict is the reason for which an error drops a file. It is empty for an error that says nothing of the file.
func verdict(err error) drop.Reason {
	switch {
	case errors.Is(err, analysis.ErrNotLoaded):
		return ""
	case errors.Is(err, fs.ErrNotExist):
		return drop.MissingImage
	case errors.Is(err, wikimedia.ErrForeignHost):
		return drop.ForbiddenPath
	case errors.Is(err, photo.ErrTooLarge):
		return drop.OversizedImage
	case errors.Is(err, photo.ErrUnreadable):
		return drop.BrokenImage
	default:
		return ""
	}
}
