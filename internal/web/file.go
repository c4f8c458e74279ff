package web

import (
	"fmt"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

type explainedPerson struct {
	personLink
	mark
	Outcome  string
	Question string // where a reviewer can put it right
}

func (s site) file(r *request) error {
	version, err := s.newest(r)
	if err != nil {
		return err
	}
	file, err := s.Catalog.File(r.Context(), r.collection.ID, number(r.PathValue("file")), version.ID)
	if err != nil {
		return err
	}
	reviews, err := s.reviewsOf(r, file)
	if err != nil {
		return err
	}
	labels := reviews.Labels(file.Photo(), file.Absent)
	marked := labelMarks(file, labels)
	var people []explainedPerson
	for i, identity := range file.Identities() {
		person := explainedPerson{
			personLink: personLink{file.People[i].Name, personAddress(r, identity)},
			mark:       marked.of(i), Outcome: personOutcome(file, labels, i),
		}
		if file.IsKept() {
			person.Question = questionAddress(r, catalog.QuestionID{FileID: file.ID, Person: i})
		}
		people = append(people, person)
	}
	return r.show("file", fields{
		"File": file, "Figure": fileFigure(r.base(), file, largeSide, marked), "People": people,
		"Outcome": fileOutcome(file, version), "Description": caption.PlainText(file.Description),
	})
}

func fileOutcome(file catalog.File, version catalog.Version) string {
	for _, e := range drop.Explanations {
		if e.Reason == file.Dropped {
			return fmt.Sprintf("Dropped at the %s stage: %s.", e.Stage, e.Meaning)
		}
	}
	const kept = "Kept: the caption names someone and the photo shows someone. "
	switch {
	case file.Failure != "":
		return "Set aside after a failure: " + file.Failure
	case file.Stage != catalog.Annotated:
		return "Waiting: it has been " + string(file.Stage) + "."
	case file.Split != nil:
		return fmt.Sprintf(kept+"It is in the %s split of %s.", *file.Split, version)
	default:
		return kept + "It is in no split of the newest version."
	}
}

func personOutcome(file catalog.File, labels review.Labels, person int) string {
	made, why := file.Outcome(person, labels)
	linked := made != nil
	switch {
	case linked && !slices.Contains(file.Links, *made):
		return "Linked by two reviewers."
	case linked && labels.ByReviewers(person):
		return faceLinkOutcome(*made) + " Two reviewers confirmed it."
	case linked:
		return faceLinkOutcome(*made)
	case why == link.FileDropped:
		return "Not linked: " + why.Meaning() + "."
	case labels.ByReviewers(person):
		return "Not pictured, as two reviewers agree."
	case why == link.Rejected:
		return "Rejected: a reviewer rejected the link, so no later version has it."
	case why == link.NotLinkedYet:
		return "Not linked yet."
	case slices.Contains(labels.Absent, person):
		return "Not pictured: everyone prominent in the photo is linked to another name."
	default:
		return "Not linked: " + why.Meaning() + "."
	}
}

func faceLinkOutcome(l link.Link) string {
	text := fmt.Sprintf("Linked at a distance of %.2f, ahead of the next-best reading by %.2f.", l.Distance, l.Margin)
	if l.Probability > 0 {
		text += " The chance that it is right is " + percent(l.Probability) + "."
	}
	if l.Contradicted {
		text += " The caption states another position."
	}
	return text
}
