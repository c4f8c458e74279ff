package curate

import (
	"slices"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

// A labeller decides which of one file's links and absences a version may state.
type labeller struct {
	file      catalog.KeptFile // as it is stored
	selection dataset.Selection
	reviews   review.Reviews
	labels    review.Labels
}

func newLabeller(file catalog.KeptFile, selection dataset.Selection, reviews review.Reviews) labeller {
	return labeller{file, selection, reviews, reviews.Labels(file.Photo(), file.Absent)}
}

// reviewed is the file with the links and absences that stand after review.
func (l labeller) reviewed() catalog.KeptFile {
	file := l.file
	file.Links, file.Absent = l.labels.Links, l.labels.Absent
	return file
}

// trusted is the file with only the links that the selection trusts, and the absences that those prove.
func (l labeller) trusted(heldOut bool) catalog.KeptFile {
	file := l.reviewed()
	file.Links = slices.DeleteFunc(slices.Clone(file.Links), func(made link.Link) bool {
		untrusted := l.selection.Verified && heldOut || made.Probability < l.selection.MinProbability
		return untrusted && !l.labels.ByReviewers(made.Person)
	})
	if len(file.Links) < len(l.labels.Links) || !link.Accounted(file.Boxes, file.Links) {
		byFaces := func(person int) bool { return !l.labels.ByReviewers(person) }
		file.Absent = slices.DeleteFunc(slices.Clone(file.Absent), byFaces)
	}
	return file
}

// doubt says why a file with one name and one box cannot be a sample, or nothing if it can. Training takes such a
// sample for a link, even where it has none.
func (l labeller) doubt() string {
	if len(l.file.People) != 1 || len(l.file.Boxes) != 1 {
		return ""
	}
	trusted := l.trusted(false)
	switch {
	case l.reviews.Disputes(review.Question{Photo: l.file.Photo()}, 0) || len(trusted.Absent) > 0:
		return dataset.Contradicted
	case len(trusted.Links) < len(l.file.Links):
		return dataset.Improbable
	default:
		return ""
	}
}

// unscored says why the selection leaves a held-out file no link to score, or nothing if it leaves one.
func (l labeller) unscored() string {
	switch {
	case len(l.trusted(true).Links) > 0:
		return ""
	case l.selection.Verified:
		return dataset.Unconfirmed
	default:
		return dataset.Improbable
	}
}
