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

// unrejected leaves out the links that a reviewer has rejected.
func (l labeller) unrejected(file catalog.Annotation) []link.Link {
	return slices.DeleteFunc(slices.Clone(file.Links), func(made link.Link) bool {
		return l.reviews.Of(file.Claim(made)).Rejected()
	})
}

// label leaves a file only the links that the selection trusts, and the absences that those prove.
func (l labeller) label(file catalog.KeptFile, heldOut bool) catalog.KeptFile {
	file.Links = slices.DeleteFunc(l.unrejected(file.Annotation), func(made link.Link) bool {
		if l.reviews.Of(file.Claim(made)).Confirmed() {
			return false
		}
		return l.selection.Verified && heldOut || made.Probability < l.selection.MinProbability
	})
	if !link.Accounted(file.Boxes, file.Links) {
		file.Absent = nil
	}
	return file
}

// doubt says why a file with one name and one box cannot be a sample, or nothing if it can. Training takes such a
// sample for a link, even where it has none.
func (l labeller) doubt(file catalog.KeptFile) string {
	if len(file.People) != 1 || len(file.Boxes) != 1 {
		return ""
	}
	claim := review.Claim{Image: file.Image, Identity: file.Identities()[0], Box: file.Boxes[0]}
	labelled := l.label(file, false)
	switch {
	case l.reviews.Of(claim).Rejected() || len(labelled.Absent) > 0:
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
