package curate

import (
	"slices"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

// A labeller decides which of a file's links and absences a version may state.
type labeller struct {
	selection dataset.Selection
	reviews   review.Reviews
}

// reviewed gives a file the links and absences that stand after review.
func (l labeller) reviewed(file catalog.KeptFile) catalog.KeptFile {
	labels := l.reviews.Labels(file.Photo(), file.Absent)
	file.Links, file.Absent = labels.Links, labels.Absent
	return file
}

// agreed lists the people of a file, as it is stored, whose link or absence is the reviewers'.
func (l labeller) agreed(file catalog.KeptFile) []int {
	return l.reviews.Labels(file.Photo(), file.Absent).Agreed
}

// label leaves a file only the links that the selection trusts, and the absences that those prove.
func (l labeller) label(file catalog.KeptFile, heldOut bool) catalog.KeptFile {
	labels := l.reviews.Labels(file.Photo(), file.Absent)
	file.Absent = labels.Absent
	file.Links = slices.DeleteFunc(slices.Clone(labels.Links), func(made link.Link) bool {
		untrusted := l.selection.Verified && heldOut || made.Probability < l.selection.MinProbability
		return untrusted && !labels.ByReviewers(made.Person)
	})
	if len(file.Links) < len(labels.Links) || !link.Accounted(file.Boxes, file.Links) {
		byFaces := func(person int) bool { return !labels.ByReviewers(person) }
		file.Absent = slices.DeleteFunc(slices.Clone(file.Absent), byFaces)
	}
	return file
}

// doubt says why a file with one name and one box cannot be a sample, or nothing if it can. Training takes such a
// sample for a link, even where it has none.
func (l labeller) doubt(file catalog.KeptFile) string {
	if len(file.People) != 1 || len(file.Boxes) != 1 {
		return ""
	}
	labelled := l.label(file, false)
	switch {
	case l.reviews.Disputes(review.Question{Photo: file.Photo()}, 0) || len(labelled.Absent) > 0:
		return dataset.Contradicted
	case len(labelled.Links) < len(file.Links):
		return dataset.Improbable
	default:
		return ""
	}
}

// unscored says why the selection leaves a held-out file no link to score, or nothing if it leaves one.
func (l labeller) unscored(file catalog.KeptFile) string {
	switch {
	case len(l.label(file, true).Links) > 0:
		return ""
	case l.selection.Verified:
		return dataset.Unconfirmed
	default:
		return dataset.Improbable
	}
}
